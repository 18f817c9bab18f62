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
from aiwg_omp.doctor.probe import Answer, BadSettings, ask_loaders
from aiwg_omp.omp.names import TARGET_VERSION, TESTED_VERSIONS
from aiwg_omp.omp.rpc.errors import OmpError, OmpMissing
from aiwg_omp.omp.rpc.process import find_omp, major_of, omp_version

KNOWN_VERSIONS = f"target {TARGET_VERSION}; tested {', '.join(TESTED_VERSIONS)}"


class Omp(NamedTuple):
    path: str | None = None
    version: str | None = None

    @property
    def major(self) -> int:
        return major_of(self.version or TESTED_VERSIONS[-1])


def check_programs(start: str, timeout: float) -> tuple[Omp, Answer | None, list[Finding]]:
    """With what OMP loads when it starts in `start`, if it can tell."""
    findings = _check_aiwg()
    try:
        path = find_omp()
    except OmpMissing as error:
        return Omp(), None, [*findings, failure("omp-missing", error)]
    try:
        answer = ask_loaders(path, start, timeout)
        version = answer.version
    except OmpError as silence:
        try:
            answer, version = None, omp_version(path, timeout)
        except OmpError as error:
            return Omp(path), None, [*findings, omp_failure(error)]
        if isinstance(silence, BadSettings):
            findings.append(Finding("settings-damaged", silence.message))
        else:
            findings.append(Finding("not-asked", silence.message, silence.likely_cause[:200]))
    if not _numbers(TARGET_VERSION) <= _numbers(version) <= _numbers(TESTED_VERSIONS[-1]):
        findings.append(Finding("omp-version", version, KNOWN_VERSIONS))
    return Omp(path, version), answer, findings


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
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
