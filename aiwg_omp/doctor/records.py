"""Receipts, markers, config and sources: is the deployment what it should be?"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

from aiwg_omp.bridge import guard_path
from aiwg_omp.choices.request import Request
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.entries.block import split_block
from aiwg_omp.deploy.mcp import written_secrets
from aiwg_omp.deploy.migrate.aiwg_sources import NotTakenOver
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action, State
from aiwg_omp.deploy.pipeline import cache_for, plan_deployment, save_caches
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.diagnostics import CODES
from aiwg_omp.doctor.environment import Environment, failure
from aiwg_omp.doctor.findings import FINDINGS, Finding
from aiwg_omp.doctor.plugins import check_plugins, deployed_servers
from aiwg_omp.errors import AiwgError
from aiwg_omp.receipts.paths import CONTEXT
from aiwg_omp.sources.addresses import is_git
from aiwg_omp.sources.opening import read_source
from aiwg_omp.system.files import read_if_present

T = TypeVar("T")
_CHANGES = {Action.CREATE: "new", Action.UPDATE: "changed", Action.DELETE: "no longer wanted"}


class Records(NamedTuple):
    findings: list[Finding]
    # By path, whether it was edited. None if the receipts cannot tell what is ours.
    present: dict[str, bool] | None
    servers: dict[str, dict[str, Any]]  # by path
    guarded: bool = False


def check_records(environment: Environment) -> Records:
    scope = environment.scope
    findings: list[Finding] = []

    def attempt(code: str, action: Callable[[], T]) -> T | None:
        try:
            return action()
        except NotTakenOver as error:
            findings.append(Finding("not-taken-over", scope.show(scope.home), own_fix=error.hint))
            return None
        except (AiwgError, OSError) as error:
            findings.append(failure(code, error))
            return None

    cache = cache_for(scope)
    survey = attempt("receipt-damaged", lambda: survey_scope(scope))
    config = attempt("config-damaged", lambda: read_config(scope, cache))
    if survey and not (survey.paths or config or findings):
        return Records([_not_deployed(environment)], {}, {})
    if scope.is_project:
        context = scope.locate(CONTEXT)
        attempt("markers-damaged", lambda: split_block(read_if_present(context) or b""))
    for choice in config.sources if config else ():
        if choice.commit or not is_git(choice):  # the plan pins the others
            attempt("source-unreadable", partial(read_source, choice, scope.base, cache))

    # A plan would stop at the first of those faults. MCP servers alone need none.
    can_plan = survey and not findings and (config or survey.deployed)
    plan = None
    if can_plan:
        plan = attempt("config-damaged", lambda: plan_deployment(scope, Request(), cache))
    if plan:
        save_caches(plan, cache)
        findings.extend(_drift(plan))
    present, servers = None, {}
    if survey:
        present = _compare(survey, plan, findings)
        findings.extend(Finding(*each[:3]) for each in written_secrets(Observer(survey)))
        servers = deployed_servers(survey)
        findings.extend(check_plugins(survey, servers))
        if survey.interrupted:
            findings.append(Finding("interrupted", scope.show(scope.home)))
    # The project's permission rules can turn the guard on too, and only the plan knows them.
    wanted = {step.path for step in plan.steps if step.wanted} if plan else set()
    guarded = bool(config and config.guarded) or guard_path(scope) in wanted
    return Records(findings, present, servers, guarded)


def _not_deployed(environment: Environment) -> Finding:
    scope = environment.scope
    if not scope.is_project:
        fix = "run `aiwg deploy omp --scope user`"
        return Finding("not-deployed", scope.show(scope.home), own_fix=fix)
    fix = "run `aiwg deploy omp`; `aiwg doctor --scope user` examines the profile instead"
    return Finding("not-deployed", scope.base, own_fix=fix)


def _compare(survey: Survey, plan: Plan | None, findings: list[Finding]) -> dict[str, bool]:
    """Needs no source. A file that is gone and no longer wanted is not missed."""
    scope = survey.scope
    observer = plan.observer if plan else Observer(survey)
    unwanted = {step.path for step in plan.steps if step.action == Action.FORGET} if plan else ()
    present = {}
    for path in sorted(survey.paths):
        try:
            recorded, found = observer.observe([path])
        except (AiwgError, OSError) as error:
            if path != CONTEXT:  # its markers have been checked
                findings.append(failure("config-damaged", error))
            present[path] = True
            continue
        if path in found:
            present[path] = path not in recorded or not found[path].matches(recorded[path])
        elif path in recorded and path not in unwanted:
            detail = "its block" if path == CONTEXT else ""
            findings.append(Finding("file-missing", scope.show(path), detail))
    return present


def _drift(plan: Plan) -> Iterator[Finding]:
    for each in plan.diagnostics:
        meaning = CODES[each.code]
        if each.code == "setting-needed":
            continue  # that is about what a refresh would write; `resources.py` has the rest
        if FINDINGS.get(each.code) is meaning:
            yield Finding(each.code, each.subject, each.detail)
        elif meaning.severity == "error":
            detail = each.detail or meaning.summary
            yield Finding("source-unreadable", each.subject, detail, meaning.fix)
    for step in plan.steps:
        path = plan.scope.show(step.path)
        if step.state == State.BLOCKED:
            yield Finding("blocked", path, step.reason)
        elif step.state == State.EDITED_OUTDATED:
            yield Finding("outdated", path, "edited", "run `aiwg merge` for an edited file")
        elif step.action in _CHANGES:
            yield Finding("outdated", path, _CHANGES[step.action])
