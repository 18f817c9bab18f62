"""`status`: the plan of a refresh, seen as states."""

from collections import Counter

import click

from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.cli.report import LISTED, contents, plan_json, report_diagnostics, where
from aiwg_omp.deploy.ownership import EDITS, Action, State, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.status import open_problems, passes, probe_answer, refresh_plan

COLOURS = {State.OUTDATED: "blue", State.MISSING: "red"}
DETAILS = {
    Action.CREATE: "new in the source",
    Action.DELETE: "no longer wanted",
    Action.RECORD: "only its receipt",
    Action.FORGET: "only its receipt",
}


@click.command("status")
@click.option("--check", is_flag=True, help="Exit 1 if a refresh would change something.")
@click.option(
    "--strict", is_flag=True, help="Like --check, and also exit 1 on edited or blocked files."
)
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
        say_json(probe_answer(common.scope, bundle))
        return 0
    if bundle:
        raise click.UsageError("--bundle goes with --probe")
    plan = refresh_plan(common.scope)
    steps = [step for step in plan.steps if step.action != Action.LEAVE]
    code = 0 if passes(plan, check=check, strict=strict) else 1
    report_diagnostics(common, plan.diagnostics if common.verbose else open_problems(plan))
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
    if plan.survey.interrupted or plan.survey.debris:
        parts.append("a run was interrupted")
    if plan.config:
        parts.append("aiwg.yml has a choice to record")
    if plan.failed:
        parts.append("see the errors above")
    advice = [] if plan.idle else ["`aiwg refresh`"]
    if State.EDITED_OUTDATED in states:
        advice.append("`aiwg merge`")
    state = ", ".join(parts) or "all current"
    return f"{state}. Run {' and '.join(advice)}." if advice else f"{state}."
