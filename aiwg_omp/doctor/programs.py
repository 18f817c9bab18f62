"""The two programs that a session needs: `omp`, and `aiwg` on its PATH."""

import shutil
from typing import NamedTuple

from aiwg_omp.doctor.environment import failure
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.omp.names import TARGET_VERSION, TESTED_VERSIONS
from aiwg_omp.omp.rpc.errors import OmpError, OmpMissing
from aiwg_omp.omp.rpc.process import find_omp
from aiwg_omp.omp.rpc.version import omp_version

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
        version = omp_version(path, timeout)
    except OmpError as error:
        return Omp(path), [*findings, omp_failure(error)]
    if not _numbers(TARGET_VERSION) <= _numbers(version) <= _numbers(TESTED_VERSIONS[-1]):
        findings.append(Finding("omp-version", version, KNOWN_VERSIONS))
    return Omp(path, version), findings


def omp_failure(error: OmpError) -> Finding:
    return Finding("omp-failed", error.message, error.likely_cause[:200], error.hint)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
