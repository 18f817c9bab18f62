"""The two programs that a session needs: `omp`, and `aiwg` on its PATH."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple

from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.site import failure
from aiwg_omp.omp.names import TARGET_VERSION, TESTED_VERSIONS
from aiwg_omp.omp.process import OmpProcess, find_omp
from aiwg_omp.omp.rpc_errors import OmpError, OmpExited, OmpMissing, OmpTimeout
from aiwg_omp.omp.sweep import MARKER, new_marker, sweep

KNOWN_VERSIONS = f"target {TARGET_VERSION}; tested {' and '.join(TESTED_VERSIONS)}"


class Omp(NamedTuple):
    path: str | None = None
    version: str | None = None


def check_programs(timeout: float) -> tuple[Omp, list[Finding]]:
    findings = [] if shutil.which("aiwg") else [Finding("aiwg-not-on-path", "aiwg")]
    try:
        path = find_omp()
    except OmpMissing as error:
        return Omp(), [*findings, failure("omp-missing", error)]
    try:
        version = _version(path, timeout)
    except OmpError as error:
        return Omp(path), [*findings, omp_failure(error)]
    if not _numbers(TARGET_VERSION) <= _numbers(version) <= _numbers(TESTED_VERSIONS[-1]):
        findings.append(Finding("omp-version", version, KNOWN_VERSIONS))
    return Omp(path, version), findings


def omp_failure(error: OmpError) -> Finding:
    """With the one line of OMP's stderr that most likely gives the cause."""
    lines = [line.strip() for line in error.stderr.splitlines() if line.strip()]
    causes = [line for line in lines if re.match(r"(?i)\w*error\b", line)] or lines or [""]
    return Finding("omp-failed", error.message, causes[-1][:200], error.hint)


@contextmanager
def swept_environment() -> Iterator[dict[str, str]]:
    """For an OMP of which nothing may outlive the block."""
    marker = new_marker()
    try:
        yield {**os.environ, MARKER: marker}
    finally:
        sweep(marker)


def _version(path: str, timeout: float) -> str:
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


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
