"""OMP as a child process whose pipes never block us beyond a time limit."""

import os
import queue
import re
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import monotonic
from typing import IO

from aiwg_omp.omp.rpc.errors import OmpExited, OmpMissing, OmpTimeout
from aiwg_omp.omp.rpc.sweep import swept_environment
from aiwg_omp.system.processes import APART, kill_group

STDERR_TAIL_BYTES = 8192
_FIRST_STDERR_BYTES = 1024 * 1024
_CHUNK_BYTES = 65536
# Once this many chunks are unread, OMP has to wait for us rather than fill our memory.
_UNREAD_CHUNKS = 256


def find_omp(env: Mapping[str, str] = os.environ) -> str:
    """The program that `AIWG_OMP_BIN` names, else `omp` on PATH. There is no fallback."""
    chosen = env.get("AIWG_OMP_BIN")
    found = shutil.which(os.path.expanduser(chosen or "omp"), path=env.get("PATH", os.defpath))
    if found:
        return os.path.abspath(found)
    if chosen:
        raise OmpMissing(
            f"AIWG_OMP_BIN: {chosen} is not an executable file",
            "point it at the omp program, or unset it to use PATH",
        )
    raise OmpMissing("omp is not on PATH", "install Oh My Pi, or set AIWG_OMP_BIN to its path")


class OmpProcess:
    """A thread serves each pipe, since pipes have no portable time limit."""

    def __init__(self, command: Sequence[str], cwd: str, env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
                **APART,  # Ctrl-C is ours to handle, and a kill gets the group.
            )
        except OSError as error:
            raise OmpMissing(
                f"{error.filename or command[0]}: cannot start OMP: {error.strerror}",
                f"check that `{command[0]} --version` runs in {cwd}",
            ) from error
        self.pid = self._child.pid
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._output: queue.Queue[bytes] = queue.Queue(_UNREAD_CHUNKS)
        self._stderr = b""
        self._first_stderr = b""
        self._stopping = threading.Event()
        self._stderr_reader = threading.Thread(
            target=self._keep_stderr, args=[self._child.stderr], daemon=True
        )
        self._stderr_reader.start()
        threading.Thread(target=self._feed, args=[self._child.stdin], daemon=True).start()
        threading.Thread(target=self._drain, args=[self._child.stdout], daemon=True).start()

    @property
    def returncode(self) -> int | None:
        return self._child.poll()

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    @property
    def first_stderr(self) -> str:
        """What OMP said at its start, which later output cannot push out."""
        return self._first_stderr.decode(errors="replace")

    def write(self, data: bytes) -> None:
        self._input.put(data)

    def read(self, timeout: float) -> bytes | None:
        """Some output; b"" at its end; None if there was none in time."""
        try:
            return self._output.get(timeout=timeout)
        except queue.Empty:
            pass
        if self.returncode is None:
            return None
        # OMP is gone, but something that it started may hold the pipe open.
        with suppress(queue.Empty):
            return self._output.get(timeout=0.5)
        return b""

    def stop(self, grace: float) -> int:
        """Close stdin, on which OMP ends its shells and exits. Kill it after `grace` seconds."""
        if not self._stopping.is_set():
            self._stopping.set()
            self._input.put(None)
            try:
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(grace)
            finally:
                if self.returncode is None:
                    kill_group(self._child)
            self._stderr_reader.join(1)
        return self._child.wait()

    def _feed(self, stdin: IO[bytes]) -> None:
        # A broken pipe means that OMP is gone, which the reading side reports.
        with suppress(OSError), stdin:
            while data := self._input.get():
                while data:
                    data = data[stdin.write(data) :]

    def _drain(self, stdout: IO[bytes]) -> None:
        with stdout:
            while chunk := stdout.read(_CHUNK_BYTES):
                self._deliver(chunk)
        self._deliver(b"")

    def _deliver(self, chunk: bytes) -> None:
        # Once stopping, discard: OMP cannot exit while its last words wait for a reader.
        while not self._stopping.is_set():
            with suppress(queue.Full):
                return self._output.put(chunk, timeout=0.1)
        return None

    def _keep_stderr(self, stderr: IO[bytes]) -> None:
        with stderr:
            while chunk := stderr.read(_CHUNK_BYTES):
                self._stderr = (self._stderr + chunk)[-STDERR_TAIL_BYTES:]
                if len(self._first_stderr) < _FIRST_STDERR_BYTES:
                    self._first_stderr += chunk


def omp_version(path: str, timeout: float) -> str:
    hint = f"check that `{path} --version` runs"
    deadline, output = monotonic() + timeout, b""
    with swept_environment() as environment:
        # Not in the project, whose `.env` and `bunfig.toml` would be loaded.
        process = OmpProcess([path, "--version"], os.path.dirname(path), environment)
        try:
            while (chunk := process.read(0.1)) != b"":
                output = (output + (chunk or b""))[:4096]
                if monotonic() > deadline:
                    message = f"OMP did not give its version within {timeout:g} s"
                    raise OmpTimeout(message, hint, process.stderr)
            status = process.stop(1)
        finally:
            process.stop(0)
    if status == 0 and (version := re.search(rb"\d{1,6}\.\d{1,6}\.\d{1,6}", output)):
        return version[0].decode()
    raise OmpExited(f"OMP gave no version, and exited with status {status}", hint, process.stderr)


def major_of(version: str) -> int:
    return int(version.partition(".")[0])
