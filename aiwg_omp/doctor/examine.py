"""One examination: every check that can run, whatever the others find."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.bridge import GUARD_FILES, hooks_path
from aiwg_omp.doctor.context import check_context
from aiwg_omp.doctor.cost import Cost, estimate
from aiwg_omp.doctor.environment import Environment, lists_without_a_value, read_environment
from aiwg_omp.doctor.findings import FINDINGS, Finding
from aiwg_omp.doctor.formatters import check_formatters
from aiwg_omp.doctor.nesting import check_nesting
from aiwg_omp.doctor.probe import ask_session
from aiwg_omp.doctor.programs import Omp, check_programs, omp_failure
from aiwg_omp.doctor.records import check_records
from aiwg_omp.doctor.resources import check_needs, check_resources
from aiwg_omp.omp.rpc.errors import OmpError
from aiwg_omp.omp.scope import Scope

_OBSTACLES = ("omp-missing", "omp-failed", "settings-damaged", "not-asked")
_LOSSES = ("dropped", "ignored", "disabled", "shadowed", "extension-failed", "not-loaded")


class Examination(NamedTuple):
    environment: Environment
    omp: Omp
    findings: list[Finding]  # in the order of FINDINGS
    costs: list[Cost]
    seen: dict[str, int] | None  # what a live OMP loaded; None if none answered

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


def examine(scope: Scope, here: str, *, live: bool, timeout: float) -> Examination:
    """`timeout` limits each start of OMP."""
    start = scope.base if scope.is_project else here
    omp, answer, about_programs = check_programs(start, timeout)
    environment, findings = read_environment(scope, start, omp.major)
    if omp.version and not answer:
        findings += lists_without_a_value(environment)
    if findings:  # OMP's complaint about its settings would say the same
        about_programs = [
            f for f in about_programs if f.code not in ("settings-damaged", "not-asked")
        ]
    findings += about_programs

    is_live = False
    # OMP would move damaged settings aside, and the doctor changes nothing.
    if live and (obstacle := next((f.code for f in findings if f.code in _OBSTACLES), None)):
        findings.append(Finding("live-skipped", f"see {obstacle}"))
    elif live and answer:
        try:
            answer, is_live = ask_session(environment, answer, timeout), True
        except OmpError as error:
            findings.append(omp_failure(error))

    records = check_records(environment)
    resources = check_resources(environment, records.present, answer)
    context = check_context(environment, answer)
    known = {finding.subject for finding in findings}  # a plan may trip over OMP's settings too
    findings += [finding for finding in records.findings if finding.subject not in known]
    findings += [*resources.findings, *context.findings]
    findings += check_needs(environment, answer, resources.loaded, records.servers)
    findings += check_nesting(environment, here)
    findings += check_formatters(environment, records.present or {})
    if records.guarded:
        findings += list(_guard(environment, findings))
    findings += list(_hooks(environment, findings))

    order = list(FINDINGS)
    findings = sorted(dict.fromkeys(findings), key=lambda finding: order.index(finding.code))
    texts = {environment.show(location): text for location, text in context.texts.items()}
    seen = Counter(item.kind for item in resources.loaded) + Counter({"context file": len(texts)})
    costs = estimate(resources.loaded, texts)
    return Examination(environment, omp, findings, costs, seen if is_live else None)


def _guard(environment: Environment, findings: list[Finding]) -> Iterator[Finding]:
    folder = environment.locate(environment.scope.folders["extension"])
    guard = os.path.join(folder, GUARD_FILES[environment.scope.name])
    shown = environment.show(guard)
    causes = [] if os.path.isfile(guard) else [f"no {shown}"]
    causes += [f"see {f.code}" for f in findings if f.subject == shown and f.code in _LOSSES]
    if causes:
        yield Finding("guard-off", shown, causes[0])


def _hooks(environment: Environment, findings: list[Finding]) -> Iterator[Finding]:
    shown = environment.show(environment.locate(hooks_path(environment.scope)))
    codes = (*_LOSSES, "file-missing")
    if causes := [each.code for each in findings if each.subject == shown and each.code in codes]:
        yield Finding("hooks-off", shown, f"see {causes[0]}")
