"""`status`: the plan of a refresh, seen as states."""

import os
import time
from collections import Counter

import click

from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.cli.report import LISTED, contents, plan_json, report_diagnostics, where
from aiwg_omp.deploy import NotDeployed, plan_deployment
from aiwg_omp.deploy.ownership import Action, State, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.wanted.choices import Request
from aiwg_omp.diagnostics import severity
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.cache import Cache

EDITS = (State.EDITED, State.EDITED_OUTDATED)
COLOURS = {State.OUTDATED: "blue", State.MISSING: "red"}
DETAILS = {
    Action.CREATE: "new in the source",
    Action.DELETE: "no longer wanted",
    Action.MEND: "only its receipt",
    Action.FORGET: "only its receipt",
}


def refresh_plan(scope: Scope, *, join_conflicts: bool = False, save_cache: bool = True) -> Plan:
    cache = Cache(scope.locate(scope.home))
    plan = plan_deployment(scope, Request(), cache, join_conflicts=join_conflicts)
    if save_cache:
        cache.save()
    return plan


@click.command("status")
@click.option("--check", is_flag=True, help="Exit 1 if a refresh would change something.")
@click.option("--strict", is_flag=True, help="Like --check, and also exit 1 on edits.")
@click.option("--probe", is_flag=True, help="Print the JSON that AIWG's kernel skills expect.")
@click.option("--bundle", metavar="NAME", help="With --probe: is this bundle deployed?")
@common_options(searches=True)
def status_command(
    common: Common, check: bool, strict: bool, probe: bool, bundle: str | None
) -> int:
    """Show what is outdated, edited, missing or blocked. Changes nothing.

    \b
    Example, for CI or a git hook:
      aiwg status --check
    """
    if probe:
        say_json(_probe(common.scope, bundle))
        return 0
    if bundle:
        raise click.UsageError("--bundle goes with --probe")
    plan = refresh_plan(common.scope)
    steps = [step for step in plan.steps if step.action != Action.LEAVE]
    edited = any(step.state in EDITS for step in steps)
    code = int(plan.failed or ((check or strict) and not plan.idle) or (strict and edited))
    report_diagnostics(common._replace(quiet=True), plan.diagnostics)
    if common.as_json:
        states = Counter(step.state for step in plan.steps)
        say_json(plan_json(common, plan, code) | {"states": {s: states[s] for s in State}})
    elif not common.quiet and not plan.survey.paths:
        say(f"Nothing is deployed in {where(plan)}. `aiwg refresh` deploys what aiwg.yml lists.")
    elif not common.quiet:
        _list_states(common, steps)
        say(f"{contents(plan)} in {where(plan)}: {_summary(plan, steps)}")
    return code


def _words(state: State) -> str:
    return state.replace("-", " ")


def _list_states(common: Common, steps: list[Step]) -> None:
    width = max((len(step.state) for step in steps), default=0)
    for state in State:
        group = [step for step in steps if step.state == state]
        for step in group if common.verbose else group[:LISTED]:
            obstacle = step.found.obstacle if step.found else ""
            unwanted = "no longer wanted" if step.state in EDITS and not step.wanted else ""
            detail = DETAILS.get(step.action) or obstacle or unwanted
            text = f"  {common.scope.show(step.path)}{f' ({detail})' if detail else ''}"
            say(text, label=f"{_words(state):>{width}}", colour=COLOURS.get(state, "yellow"))
        if len(group) > LISTED and not common.verbose:
            say(f"{'':>{width}}  and {len(group) - LISTED} more; -v lists them")


def _summary(plan: Plan, steps: list[Step]) -> str:
    states = Counter(step.state for step in steps)
    parts = [f"{count} {_words(state)}" for state, count in states.items()]
    parts += ["a run was interrupted"] * bool(plan.survey.interrupted or plan.survey.debris)
    parts += ["aiwg.yml has a choice to record"] * bool(plan.config)
    parts += ["some cannot be read"] * plan.failed
    advice = ["`aiwg refresh`"] * (not plan.idle)
    advice += ["`aiwg merge`"] * (State.EDITED_OUTDATED in states)
    state = ", ".join(parts) or "all current"
    return f"{state}. Run {' and '.join(advice)}." if advice else f"{state}."


def _probe(scope: Scope, bundle: str | None) -> dict[str, object]:
    """A failure is an answer here, since an agent asks in order to learn what to do."""
    plan, problem = None, None
    try:
        plan = refresh_plan(scope)
    except AiwgError as error:
        problem = error
    if plan is None:
        status = "not-configured" if isinstance(problem, NotDeployed) else "needs-repair"
    elif bundle and not any(bundle.lower() in names for names in plan.bundles.values()):
        status = "not-configured"
    elif plan.failed or plan.survey.interrupted:
        status = "needs-repair"
    elif not plan.idle:
        status = "partial"
    else:
        status = "degraded" if "warning" in map(severity, plan.diagnostics) else "ready"
    engaged = plan is not None and status != "not-configured"
    healthy = status in ("ready", "degraded")
    return {
        "schema": "aiwg.status.probe.v1",
        "generated_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "project_root": scope.base,
        "engaged": engaged,
        "status": status,
        "checks": {
            "workspace_exists": os.path.isdir(scope.locate(scope.home)),
            "framework_count": len(plan.bundles) if plan else 0,
            "provider_deployment_count": int(plan is not None),
            "health": "healthy" if healthy else status,
            "malformed_config": problem is not None and "aiwg.yml" in problem.message,
            "artifact_health": Counter(step.state for step in plan.steps) if plan else {},
        },
        "verification": {
            "provider": "omp",
            "bundles": list(plan.bundles) if plan else [],
            "warnings": sorted({each.code for each in plan.diagnostics}) if plan else [],
            "problem": problem and problem.message,
            "next_step": problem.hint if problem else None if healthy else "run `aiwg status`",
        },
    }
