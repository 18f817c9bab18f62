"""Run the user's own `git` on this machine. `git_remote.py` runs it against a server."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING

from aiwg_omp.errors import AiwgError

if TYPE_CHECKING:
    from subprocess import Popen

Variables = Mapping[str, str | None]  # None takes one out of the environment

# In a git hook these point at the project, and would send our commands there.
HOOK_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    | {"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_QUARANTINE_PATH"}
)
# With no protocol allowed, a partial clone cannot start a fetch that nobody watches.
_DEFAULT_VARIABLES = {"GIT_ALLOW_PROTOCOL": "none", "GIT_LITERAL_PATHSPECS": "1"}
# An older git does not list the ignored files in an untracked folder, so we would copy them.
# Before 2.31 it also skips settings in the environment, such as the one that turns hooks off.
OLDEST_GIT = "2.32"
# An older git refuses this option as two words, so the check needs no process of its own.
_VERSION_CHECK = ("--config-env", "aiwg.versionCheck=GIT_LITERAL_PATHSPECS")
_BAD_USAGE = 129


class GitTooOld(AiwgError):
    pass


class GitFailed(Exception):
    def __init__(self, status: int, output: bytes, cause: str) -> None:
        super().__init__(cause)
        self.status = status
        self.output = output
        self.cause = cause


def run_git(
    *arguments: str,
    settings: Mapping[str, str] | None = None,
    variables: Variables | None = None,
    stdin: bytes = b"",
) -> bytes:
    """Its output. Raises GitFailed."""
    with started_git(arguments, settings or {}, variables or {}, stdin) as (process, output):
        _, messages = process.communicate()
        return result_of(process, output, messages)


def committed_versions(path: str, *repository: str) -> Iterator[bytes]:
    """Each version of `path` on any branch, newest first; none outside a repository."""
    try:
        commits = run_git(*repository, "rev-list", "--all", "--full-history", "--", path)
    except GitFailed:
        return
    for commit in commits.decode().split():
        with suppress(GitFailed):  # the commit deleted it
            yield run_git(*repository, "cat-file", "blob", f"{commit}:{path}")


@contextmanager
def started_git(
    arguments: Sequence[str],
    settings: Mapping[str, str],
    variables: Variables,
    stdin: bytes = b"",
) -> Iterator[tuple["Popen[bytes]", IO[bytes]]]:
    """The process, with its messages on a pipe, and the file that takes its output."""
    import subprocess  # a warm run starts no process
    import tempfile

    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                ["git", *_VERSION_CHECK, *arguments],
                stdin=given,
                stdout=output,
                stderr=subprocess.PIPE,
                env=_environment(settings, variables),
                bufsize=0,
            )
        except FileNotFoundError:
            raise AiwgError("git is not on PATH", "install git") from None
        with process:
            yield process, output


def result_of(process: "Popen[bytes]", output: IO[bytes], messages: bytes) -> bytes:
    """The output of a git that has ended. Raises GitFailed with the first error that it gave."""
    output.seek(0)
    if process.returncode == _BAD_USAGE and b"--config-env" in messages.partition(b"\n")[0]:
        raise GitTooOld(
            f"the git on PATH is older than {OLDEST_GIT}", f"install git {OLDEST_GIT} or later"
        )
    if process.returncode:
        lines = messages.decode(errors="replace").splitlines()
        fatal = [line.partition(": ")[2] for line in lines if line.startswith(("fatal", "error"))]
        raise GitFailed(process.returncode, output.read(), (fatal or lines or ["git failed"])[0])
    return output.read()


def _environment(settings: Mapping[str, str], variables: Variables) -> dict[str, str]:
    """Settings travel in the environment, where `ps` does not show them."""
    changed = {**os.environ, **dict.fromkeys(HOOK_VARIABLES), **_DEFAULT_VARIABLES, **variables}
    environment = {name: value for name, value in changed.items() if value is not None}
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for index, (key, value) in enumerate(settings.items(), first):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        environment["GIT_CONFIG_COUNT"] = str(index + 1)
    return environment
