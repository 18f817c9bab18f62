"""A plan as lines or as JSON: a verb and a path for what needs attention, then a summary."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from aiwg_omp.cli.options import Common
from aiwg_omp.cli.output import counted, say, say_json
from aiwg_omp.cli.problems import Problem, by_code, print_group, problem_of
from aiwg_omp.deploy.arrivals import arrivals_in
from aiwg_omp.deploy.locking import plan_and_apply
from aiwg_omp.deploy.ownership import Action, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import CODES, Diagnostic, severity
from aiwg_omp.omp.kinds import KINDS

LISTED = 12  # with more lines of one sort, they are counted instead
WARNINGS_LISTED = 2
SHORT_DETAILS = 25  # characters; so few can stand beside a count
VERBS = {
    Action.CREATE: ("created", "green"),
    Action.UPDATE: ("updated", "green"),
    Action.RECREATE: ("restored", "green"),
    Action.DELETE: ("removed", "red"),
    Action.RECORD: ("recorded", "blue"),
    Action.FORGET: ("forgot", "blue"),
    Action.HAND_OVER: ("released", "blue"),
    Action.KEEP: ("kept", "yellow"),
}


def carry_out(common: Common, make_plan: Callable[[], Plan]) -> Plan:
    return make_plan() if common.dry_run else plan_and_apply(common.scope, make_plan)


def report(common: Common, plan: Plan, headline: str, *, closing: Sequence[str] = ()) -> int:
    """Returns the exit code."""
    code = int(plan.failed)
    report_diagnostics(common, plan.diagnostics)
    if common.as_json:
        say_json(plan_json(common, plan, code))
    elif not common.quiet:
        steps = [step for step in plan.steps if step.action != Action.LEAVE]
        _list_steps(common, [step for step in steps if step.action != Action.KEEP], partly=False)
        _list_steps(common, [step for step in steps if step.action == Action.KEEP], partly=True)
        tally = Counter(_verb(step) for step in steps)
        changes = ", ".join(f"{count} {verb}" for verb, count in tally.items())
        changes = changes or (
            "nothing to do" if plan.idle and not code else "no deployed file changed"
        )
        preview = "Dry run, nothing written. " if common.dry_run else ""
        for line in (*plan.notes, f"{preview}{headline}: {changes}.", *closing):
            say(line)
    return code


def _verb(step: Step) -> str:
    return step.reason if step.action == Action.UPDATE and step.reason else VERBS[step.action][0]


def _list_steps(common: Common, steps: Sequence[Step], partly: bool) -> None:
    """A long list is cut to its start, or, where the summary says enough, left out."""
    too_many = len(steps) > LISTED and not common.verbose
    shown = steps
    if too_many:
        shown = steps[:LISTED] if partly else []
    for step in shown:
        reason = f" ({step.reason})" if step.action == Action.KEEP else ""
        path = common.scope.show(step.path)
        say(f"  {path}{reason}", label=f"{_verb(step):>8}", colour=VERBS[step.action][1])
    if too_many and partly:
        say(f"{'':>8}  and {len(steps) - LISTED} more; -v lists them")


def report_diagnostics(common: Common, diagnostics: Iterable[Diagnostic]) -> None:
    """Errors, and everything under -v, are listed in full. Many warnings are counted."""
    has_unnamed = False
    for group in by_code(
        problem_of(CODES, each.code, each.subject, each.detail) for each in diagnostics
    ):
        level = group[0].severity
        if level == "error" or common.verbose:
            limit = None
        elif level == "warning" and not common.quiet:
            limit = None if len(group) <= WARNINGS_LISTED else 0
        else:
            continue
        print_group(group, limit=limit, counted_as=_count_of(group), err=True)
        has_unnamed = has_unnamed or limit == 0
    if has_unnamed:
        say("-v names each resource that these warnings count.", err=True)


def _count_of(group: Sequence[Problem]) -> str:
    kinds = {diagnostic.subject.replace(" ", "/").partition("/")[0] for diagnostic in group}
    kind = kinds.pop() if len(kinds) == 1 else ""
    count = counted(len(group), kind if kind in (*KINDS, "bundle") else "resource")
    details = ", ".join(dict.fromkeys(problem.detail for problem in group if problem.detail))
    return f"{count} ({details})" if 0 < len(details) <= SHORT_DETAILS else count


def where(plan: Plan) -> str:
    scope = plan.scope
    if not scope.is_project:
        return scope.show(scope.home)
    home = os.path.realpath(os.path.expanduser("~"))
    return f"~{scope.base[len(home) :]}" if scope.base.startswith(home + os.sep) else scope.base


def contents(plan: Plan) -> str:
    return counted_by_kind(each.kind for each in plan.build.resources) or "No resources"


def counted_by_kind(kinds: Iterable[str]) -> str:
    counts = Counter(kinds)
    return ", ".join(counted(counts[kind], kind) for kind in KINDS if counts[kind])


def plan_json(common: Common, plan: Plan, code: int) -> dict[str, object]:
    scope, counts, arrivals = plan.scope, plan.build.counts, arrivals_in(plan)
    degraded = any(severity(diagnostic) == "warning" for diagnostic in plan.diagnostics)
    outcome = "planned" if common.dry_run else "degraded" if degraded else "ready"
    return {
        "outcome": "failed" if plan.failed else outcome,
        "exitCode": code,
        "dryRun": common.dry_run,
        "scope": scope.name,
        "root": scope.base if scope.is_project else scope.locate(scope.home),
        "bundles": sorted(plan.build.bundles),
        "counts": {kind: counts[kind] for kind in KINDS},
        "undeployedSkills": plan.build.skills_not_copied,
        "hiddenSkills": sum(each.hidden for each in plan.build.resources),
        "tokensAdded": arrivals.tokens,
        "filesAdded": arrivals.files,
        "bytesAdded": arrivals.size,
        "changed": not plan.idle,
        "configChanged": plan.config is not None,
        "steps": [
            {"path": scope.show(s.path), "action": s.action, "state": s.state, "reason": s.reason}
            for s in plan.steps
            if s.action != Action.LEAVE
        ],
        "diagnostics": [
            problem_of(CODES, each.code, each.subject, each.detail)._asdict()
            for each in plan.diagnostics
        ],
        "notes": plan.notes,
        **plan.details,
    }
