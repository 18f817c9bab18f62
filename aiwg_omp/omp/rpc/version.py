"""Ask an `omp` program for its version, within a time limit."""

import os
import re
from time import monotonic

from aiwg_omp.omp.rpc.errors import OmpExited, OmpTimeout
from aiwg_omp.omp.rpc.process import OmpProcess
from aiwg_omp.omp.rpc.sweep import swept_environment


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
