"""The two programs that a session needs: `omp`, and `aiwg` on its PATH."""

import os
import re
import shlex
import shutil
import sysconfig
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.doctor.environment import failure
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.omp.names import TARGET_VERSION, TESTED_VERSIONS
from aiwg_omp.omp.rpc.errors import OmpError, OmpMissing
from aiwg_omp.omp.rpc.process import find_omp
from aiwg_omp.omp.rpc.version import omp_version

KNOWN_VERSIONS = f"target {TARGET_VERSION}; tested {', '.join(TESTED_VERSIONS)}"


class Omp(NamedTuple):
    path: str | None = None
    version: str | None = None

    def is_at_least(self, version: str) -> bool:
        return self.version is not None and _numbers(self.version) >= _numbers(version)


def check_programs(timeout: float) -> tuple[Omp, list[Finding]]:
    findings = _check_aiwg()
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


def _check_aiwg() -> list[Finding]:
    program = shutil.which("aiwg")
    if program is None:
        return [Finding("aiwg-not-on-path", "aiwg")]
    if _is_node_program(program):
        return [Finding("aiwg-is-npm", program, own_fix=_how_to_take_the_name())]
    return []


def _is_node_program(program: str) -> bool:
    """It is read and not run, because the doctor changes nothing."""
    with suppress(OSError), open(program, "rb") as file:
        start = file.read(4096)
        # A script for Node, or the wrapper that npm or pnpm writes for one.
        return bool(re.search(rb"\A#!.*\b(?:node|bun)\b|node_modules[/\\]aiwg[/\\]", start))
    return False


def _how_to_take_the_name() -> str:
    """Uninstalling is no general answer, because the npm package may be the source."""
    scripts = sysconfig.get_path("scripts")
    if os.name == "nt":
        return f"put {scripts} before npm's folder in PATH, then start OMP in a new terminal"
    ours = shutil.which("aiwg-omp") or os.path.join(scripts, "aiwg-omp")
    return (
        "give the name to this program, in a folder of its own:\n"
        f"  mkdir -p ~/.aiwg-omp && ln -sf {shlex.quote(os.path.abspath(ours))} ~/.aiwg-omp/aiwg\n"
        "end ~/.bashrc or ~/.zshrc with this line, then start OMP in a new terminal:\n"
        '  export PATH="$HOME/.aiwg-omp:$PATH"'
    )


def omp_failure(error: OmpError) -> Finding:
    return Finding("omp-failed", error.message, error.likely_cause[:200], error.hint)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
