"""Show a source's code, and ask before it is deployed or changed."""

import sys
from collections.abc import Callable, Sequence
from itertools import groupby

import click

from aiwg_omp.build.model import Offer
from aiwg_omp.choices.request import Request
from aiwg_omp.cli.options import Common
from aiwg_omp.cli.output import counted, say
from aiwg_omp.config.code_kinds import CODE_KINDS, POWERS
from aiwg_omp.config.model import location_of
from aiwg_omp.deploy.consent import forget_shown, remember_shown, shown_commit
from aiwg_omp.deploy.plan import CodeChange, Plan
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError

DIFF_LINES = 200  # of one file; -v shows all
COLOURS = {"added": "green", "changed": "yellow", "removed": "red"}


def can_ask(common: Common) -> bool:
    return not common.as_json and sys.stdin.isatty() and sys.stderr.isatty()


def asking_for_consent(
    request: Request, make_plan: Callable[[Request], Plan]
) -> Callable[[], Plan]:
    """`make_plan`, with a question about the new code of each bundle that no flag decides."""
    consents: list[tuple[str, str, str]] = []
    shown: dict[str, str] | None = None  # the commits that the answers are about

    def plan_with_answers() -> Plan:
        nonlocal shown
        if shown is None:
            plan = make_plan(request)
            consents.extend(_answers(plan.new_offers, request))
            shown = {source: _commits(plan)[source] for source, *_ in consents}
            if not consents:
                return plan
        plan = make_plan(request._replace(consents=consents))
        for source, commit in shown.items():
            if _commits(plan)[source] != commit:
                hint = "nothing was written; run the command again"
                raise AiwgError(f"{source} changed while you read its code", hint)
        return plan

    return plan_with_answers


def _commits(plan: Plan) -> dict[str, str]:
    return {location_of(each.choice): each.choice.commit for each in plan.build.suppliers.values()}


def _answers(offers: Sequence[Offer], request: Request) -> list[tuple[str, str, str]]:
    consents = []
    for source, bundle, kind, lines in offers:
        if getattr(request, kind.field) is not None:
            continue
        say(
            f"{bundle} of {source} has {kind.name}, which would run with your permissions:",
            err=True,
        )
        for line in lines:
            say(_indented(line), err=True)
        if click.confirm(f"Allow the {kind.name} of {bundle}?", err=True):
            consents.append((source, kind.field, bundle))
    return consents


def _indented(text: str) -> str:
    """A command's own line breaks must not look like further commands."""
    return "  " + text.replace("\n", "\n      | ")


def with_changes_accepted(
    plan: Plan, common: Common, *, accept_code: bool, is_listed: bool
) -> Plan:
    """Show the code that a moved pin changes. Raises unless it is accepted, or a preview.

    `is_listed` says that the command has shown the changes itself. A question repeats them.
    """
    details = {"codeChanges": list(map(_as_json, plan.code_changes))}
    by_source = sorted(plan.code_changes, key=lambda change: change.source)
    for (source, commit), group in groupby(by_source, lambda c: (c.source, c.commit)):
        changes = list(group)
        what = "power" if all(change.kind is POWERS for change in changes) else "code"
        seen = shown_commit(plan.scope, source)
        is_accepted = accept_code and seen in ("", commit)
        needs_answer = not (is_accepted or common.dry_run)
        if not common.as_json and (needs_answer or not (common.quiet or is_listed)):
            say(f"{source} changes {what} at {commit[:10]}:", err=True)
            _show(changes, plan, common)
        if is_accepted:
            continue
        remember_shown(plan.scope, source, commit)
        if common.dry_run:
            note = f"To move {source}, the real run will need --accept-code."
            plan = plan._replace(notes=(*plan.notes, note))
            continue
        if can_ask(common) and click.confirm(f"Accept this {what}?", err=True):
            continue
        fault = f"{source} at {commit[:10]} has {what} that you have not accepted"
        if accept_code:
            fault = f"{source} has moved on to {commit[:10]} since you were shown {seen[:10]}"
        raise AiwgError(
            fault,
            "nothing was written; read the change, then run the command with --accept-code",
            **details,
        )
    return plan._replace(is_code_accepted=True, details={**plan.details, **details})


def forget_accepted(plan: Plan) -> None:
    for source in {change.source for change in plan.code_changes}:
        forget_shown(plan.scope, source)


def _as_json(change: CodeChange) -> dict[str, str]:
    source, commit, kind, verb, subject, _ = change
    return {"source": source, "commit": commit, "sort": kind.name, "change": verb, "what": subject}


def _show(changes: Sequence[CodeChange], plan: Plan, common: Common) -> None:
    from aiwg_omp.deploy.edits.diff import diffs_of  # it starts git, which a warm run never does

    paths = {change.path for change in changes if change.verb != "removed"}
    steps = tuple(step for step in plan.steps if step.path in paths)
    diffs = {
        step.path: texts.get("update") for step, texts in diffs_of(plan._replace(steps=steps), ())
    }
    for change in changes:
        say(
            _indented(change.subject),
            label=f"{change.verb:>8}",
            colour=COLOURS[change.verb],
            err=True,
        )
        lines = (diffs.get(change.path) or "").split("\n")[2:-1]
        shown = lines if common.verbose else lines[:DIFF_LINES]
        for line in shown:
            say(f"{'':>10}{line}", err=True)
        if len(shown) < len(lines):
            say(
                f"{'':>10}and {counted(len(lines) - len(shown), 'more line')}; -v shows all",
                err=True,
            )


def skipped_code_once(
    diagnostics: Sequence[Diagnostic], plan: Plan, request: Request
) -> tuple[Diagnostic, ...]:
    """One line for each sort of code that lacks consent, in the run that first meets it."""
    codes = {kind.skipped for kind in CODE_KINDS}
    lines = []
    for kind in CODE_KINDS:
        bundles = [o.bundle for o in plan.new_offers if o.kind == kind]
        if bundles and getattr(request, kind.field) is not False:
            subject = f"bundle {bundles[0]}" if len(bundles) == 1 else f"{len(bundles)} bundles"
            lines.append(Diagnostic(kind.skipped, subject))
    return (*(each for each in diagnostics if each.code not in codes), *lines)
