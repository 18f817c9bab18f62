"""Carry out a request and report it: what `add`, `deploy`, `refresh` and `remove` share."""

import os
import shlex
from collections.abc import Callable, Sequence
from functools import partial

import click

from aiwg_omp.bridge import hooks_path
from aiwg_omp.choices.request import Request
from aiwg_omp.cli.consent import (
    asking_for_consent,
    forget_accepted,
    skipped_code_once,
    with_changes_accepted,
)
from aiwg_omp.cli.options import Common
from aiwg_omp.cli.output import counted
from aiwg_omp.cli.report import LISTED, carry_out, contents, counted_by_kind, report, where
from aiwg_omp.config.model import OWN
from aiwg_omp.deploy.arrivals import arrivals_in, news_in
from aiwg_omp.deploy.ownership import WRITES, State
from aiwg_omp.deploy.pipeline import cache_for, plan_deployment, save_caches
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import CODES, Diagnostic
from aiwg_omp.errors import ClashError
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.sources.addresses import without_credentials
from aiwg_omp.system.cache import Cache


def converge(
    common: Common,
    request: Request,
    *,
    force: bool = False,
    approve: Callable[[Plan], Plan] = lambda plan: plan,
    asks_for_consent: bool = False,
    code_is_shown: bool = False,
    cache: Cache | None = None,
) -> int:
    """`approve` sees the plan before anything is written, and may raise."""
    cache = cache or cache_for(common.scope, fresh=force)

    def plan_for(request: Request) -> Plan:
        plan = approve(plan_deployment(common.scope, request, cache))
        return with_changes_accepted(
            plan, common, accept_code=request.accept_code, is_listed=code_is_shown
        )

    make_plan = partial(plan_for, request)
    try:
        plan = carry_out(
            common, asking_for_consent(request, plan_for) if asks_for_consent else make_plan
        )
    except ClashError as clash:
        clash.hint = _commands_that_fix(clash, common, request)
        raise
    if not common.dry_run:
        save_caches(plan, cache)
        forget_accepted(plan)
    if not (common.verbose or common.as_json):
        plan = plan._replace(diagnostics=skipped_code_once(news_in(plan), plan, request))
    closing = _what_arrived(plan, common) if request.may_start else []
    if _adds_own_source(common, request) and not common.as_json:
        if in_place := plan.build.in_place:
            closing.append(f"OMP loads by itself: {counted_by_kind(in_place)}.")
        losses = losses_in(plan)
        closing += loss_lines(losses, limit=None if common.verbose else LISTED)
        plan = plan._replace(diagnostics=tuple(d for d in plan.diagnostics if d not in losses))
    if any(step.state == State.EDITED_OUTDATED for step in plan.steps):
        closing.append("`aiwg merge` brings the waiting updates into your edits.")
    return report(common, plan, f"{contents(plan)} in {where(plan)}", closing=closing)


def _adds_own_source(common: Common, request: Request) -> bool:
    typed = (os.path.realpath(os.path.join(source, request.path)) for source in request.sources)
    return common.scope.is_project and common.scope.base in typed


def _what_arrived(plan: Plan, common: Common) -> list[str]:
    arrivals, lines = arrivals_in(plan), []
    if arrivals.resources:
        counts = counted_by_kind(each.kind for each in arrivals.resources)
        lines.append(f"New: {counts}. That adds about {arrivals.tokens:,} tokens to every request.")
    if arrivals.files:
        lines.append(f"On disk: {arrivals.volume}.")
    if code := _code_that_arrived(plan):
        lines.append(f"With your consent, OMP runs {code}.")
    if hidden := sum(each.hidden for each in arrivals.resources):
        lines.append(f"Hidden from the prompt: {counted(hidden, 'skill')}. /skill:NAME starts one.")
    if count := plan.build.skills_not_copied:
        lines.append(f"Not copied: {counted(count, 'skill')}. `aiwg discover` finds those too.")
    if arrivals.thing_to_try and not common.dry_run:
        lines.append(f"Try this in OMP: {arrivals.thing_to_try}")
    return lines


def _code_that_arrived(plan: Plan) -> str:
    written = [step.path for step in plan.steps if step.action in WRITES]
    parts = []
    if hooks_path(plan.scope) in written and plan.build.code.hook_lines:
        parts.append(counted(sum(map(len, plan.build.code.hook_lines.values())), "hook"))
    entries = (
        step for step in plan.steps if step.action in WRITES and server_name(plan.scope, step.path)
    )
    started = (
        step.path
        for step in entries
        if step.wanted and b'"enabled":false' not in step.wanted.content()
    )
    if servers := [server_name(plan.scope, path) or "" for path in started]:
        parts.append(f"{counted(len(servers), 'new MCP server')} ({', '.join(servers)})")
    return " and ".join(parts)


def _commands_that_fix(clash: ClashError, common: Common, request: Request) -> str:
    """Nothing was recorded, so each repeats the choices of the command that failed."""
    context = click.get_current_context()
    if request.may_start:
        command = context.obj
    else:
        target = ["--target", common.scope.base] if context.params["target"] else []
        command = ["deploy", "omp", *(target if common.scope.is_project else ["--scope", "user"])]
    lines = ["nothing was written; run one of these"]
    for effect, options in clash.fixes.items():
        lines += [f"# {effect}", without_credentials(shlex.join(["aiwg", *command, *options]))]
    if request.update:
        lines.append("then `aiwg refresh --update` again")
    elif request.pins:
        lines.append("then `aiwg update` again")
    return "\n".join(lines)


NAMED = 3  # with more subjects of one loss, they are counted
# What matters most comes first.
LOSSES = (
    *("permission-skipped", "hooks-skipped", "hook-not-carried", "command-misread"),
    *("skill-unguarded", "mcp-skipped", "server-left-out"),
    *("tool-denial", "tool-unguarded", "task-removed", "tool-omitted", "prompt-syntax"),
    *("left-out", "link-skipped", "not-carried", "key-dropped"),
)


def losses_in(plan: Plan) -> list[Diagnostic]:
    """Warnings about the resources of other sources are not among them."""
    suppliers = plan.build.suppliers
    others = {
        each.label for each in plan.build.resources if suppliers[each.bundle].choice.source != OWN
    }
    losses = [d for d in plan.diagnostics if d.code in LOSSES and d.subject not in others]
    return sorted(losses, key=lambda each: LOSSES.index(each.code))


def loss_lines(losses: Sequence[Diagnostic], limit: int | None) -> list[str]:
    """With a `limit`, the subjects that lose the same thing share a line."""
    details: dict[tuple[str, str], list[str]] = {}
    for code, subject, detail, *_ in losses:
        details.setdefault((code, subject), []).extend([detail] if detail else [])
    subjects: dict[str, list[str]] = {}
    for (code, subject), texts in details.items():
        loss = f" ({', '.join(texts)})" if texts else ""
        subjects.setdefault(f"{loss}: {CODES[code].summary}", []).append(subject)

    lines = []
    for loss, names in subjects.items():
        if limit and len(names) > NAMED:
            lines.append(f"  {names[0]} and {len(names) - 1} more{loss}")
        else:
            lines += [f"  {name}{loss}" for name in names]
    if limit and len(lines) > limit + 1:
        lines[limit:] = ["  and more; -v lists all"]
    return ["Did not carry over:", *lines] if lines else []
