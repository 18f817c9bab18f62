"""Run `git` against a server: with the protocols that the user allows, and never for ever."""

import os
import queue
import re
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from aiwg_omp.system.git import result_of, run_git, started_git
from aiwg_omp.system.progress import WaitingLine

if TYPE_CHECKING:
    from subprocess import Popen

PROTOCOLS = ("file", "git", "http", "https", "ssh")
SILENCE_SECONDS = 30.0
TERMINAL_SILENCE_SECONDS = 120.0  # there git may be waiting for a password
_TICK_SECONDS = 0.2
# Only git's own figures reach the terminal, because a server's text could hold escape codes.
_PROGRESS = re.compile(rb"(?:Receiving objects|Resolving deltas): +\d+%[ (\d/),.]*(?:[KMG]iB)?")


class GitStalled(Exception):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"the server sent nothing for {seconds:g} seconds")


def run_remote_git(
    *arguments: str, awaited: str, settings: Mapping[str, str], stdin: bytes = b""
) -> bytes:
    """Its output. `awaited` names the server to the user. Raises GitFailed and GitStalled."""
    # The figures of progress are read in English.
    variables = {"GIT_ALLOW_PROTOCOL": ":".join(_allowed_protocols()), "LANGUAGE": "en"}
    limit = TERMINAL_SILENCE_SECONDS
    if not sys.stderr.isatty():
        variables["GIT_TERMINAL_PROMPT"] = os.environ.get("GIT_TERMINAL_PROMPT", "0")
        limit = SILENCE_SECONDS
    with started_git(arguments, settings, variables, stdin) as (process, output):
        try:
            with WaitingLine(awaited) as line:
                messages = _watch(process, output, line, limit)
        except BaseException:
            # A process group of its own would be simpler, but git could not ask for a password.
            from aiwg_omp.system.processes import kill_with_children  # it loads subprocess

            kill_with_children(process.pid)
            raise
        return result_of(process, output, messages)


def _allowed_protocols() -> list[str]:
    """GIT_ALLOW_PROTOCOL overrides the user's settings, so they are applied to it here."""
    if (listed := os.environ.get("GIT_ALLOW_PROTOCOL")) is not None:
        return [name for name in PROTOCOLS if name in listed.split(":")]
    # The cached repository is not the project, so the project's own settings do not count.
    lines = os.fsdecode(run_git(f"--git-dir={os.devnull}", "config", "--list", "-z")).split("\0")
    settings = {key: value.lower() for key, _, value in (line.partition("\n") for line in lines)}
    allowing = ["always"]
    if os.environ.get("GIT_PROTOCOL_FROM_USER", "1").lower() in ("1", "true", "yes", "on"):
        allowing.append("user")
    defaults = dict.fromkeys(PROTOCOLS, "always") | {"file": "user"}
    return [
        name
        for name, default in defaults.items()
        if (settings.get(f"protocol.{name}.allow") or settings.get("protocol.allow") or default)
        in allowing
    ]


def _watch(process: "Popen[bytes]", output: IO[bytes], line: WaitingLine, limit: float) -> bytes:
    """Git's messages, once it has ended. While data arrives, it reports every second."""
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_pass_on, args=(process.stderr, chunks), daemon=True).start()
    messages = b""
    silence = 0.0
    written = 0
    while silence < limit:
        try:
            chunk = chunks.get(timeout=_TICK_SECONDS)
        except queue.Empty:
            if process.poll() is not None:  # a shared ssh connection can keep the pipe open
                return messages
            before, written = written, os.fstat(output.fileno()).st_size  # Git LFS reports there
            silence = silence + _TICK_SECONDS if written == before else 0.0
            line.show()
            continue
        if not chunk:
            process.wait()
            return messages
        messages += chunk
        silence = 0.0
        if figures := _PROGRESS.findall(chunk):
            line.show(figures[-1].decode().rstrip(", "))
    raise GitStalled(limit)


def _pass_on(stream: IO[bytes], chunks: "queue.SimpleQueue[bytes]") -> None:
    with suppress(OSError, ValueError):  # the pipe was closed after git had ended
        while chunk := stream.read(4096):
            chunks.put(chunk)
    chunks.put(b"")
