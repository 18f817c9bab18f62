"""Run the user's own `git`."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO

from aiwg_omp.errors import AiwgError

# In a git hook these point at the project, and would send our commands there.
HOOK_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    | {"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_QUARANTINE_PATH"}
)
_PROGRESS = re.compile(rb"(?:Receiving objects|Resolving deltas): +\d+%")


class GitFailed(Exception):
    def __init__(self, status: int, output: bytes, cause: str) -> None:
        super().__init__(cause)
        self.status = status
        self.output = output
        self.cause = cause


def run_git(
    *arguments: str,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    progress: bool = False,
) -> bytes:
    """Its output. `settings` travel in the environment, where `ps` does not show them."""
    # Imported here, so that a command that runs no git does not pay for them.
    import subprocess
    import tempfile

    environment = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}
    environment |= {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_LITERAL_PATHSPECS": "1"}
    environment |= variables or {}
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for index, (key, value) in enumerate((settings or {}).items(), first):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        environment["GIT_CONFIG_COUNT"] = str(index + 1)
    if not sys.stderr.isatty():
        environment.setdefault("GIT_TERMINAL_PROMPT", "0")
        progress = False

    with tempfile.TemporaryFile() as stdout:
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env=environment,
                bufsize=0,
            )
        except FileNotFoundError:
            raise AiwgError("git is not on PATH", "install git") from None
        with process:
            assert process.stderr is not None
            messages = _read_messages(process.stderr, progress)
        stdout.seek(0)
        output = stdout.read()
    if process.returncode:
        lines = messages.decode(errors="replace").splitlines()
        fatal = [line.partition(": ")[2] for line in lines if line.startswith(("fatal", "error"))]
        raise GitFailed(process.returncode, output, (fatal or lines or ["git failed"])[0])
    return output


def committed_versions(path: str, *repository: str) -> Iterator[bytes]:
    """Each version of `path` on any branch, newest first; none outside a repository."""
    try:
        commits = run_git(*repository, "rev-list", "--all", "--full-history", "--", path)
    except GitFailed:
        return
    for commit in commits.decode().split():
        with suppress(GitFailed):  # the commit deleted it
            yield run_git(*repository, "cat-file", "blob", f"{commit}:{path}")


def _read_messages(stream: IO[bytes], progress: bool) -> bytes:
    """Only git's own percentages reach the terminal: a server's text could hold escape codes."""
    messages = b""
    while chunk := stream.read(4096):
        messages += chunk
        if progress and (steps := _PROGRESS.findall(chunk)):
            print(f"\r{steps[-1].decode():<40}", end="", file=sys.stderr, flush=True)
    if progress:
        print(f"\r{'':<40}\r", end="", file=sys.stderr, flush=True)
    return messages
