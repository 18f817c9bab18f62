"""The last lines of `aiwg add .`: what did not carry over."""

from collections.abc import Sequence

from aiwg_omp.config.model import OWN
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import CODES, Diagnostic

# What matters most comes first.
LOSSES = (
    *("permission-skipped", "hooks-skipped", "hook-not-carried", "command-misread"),
    *("tool-denial", "tool-unguarded", "task-removed", "tool-omitted", "prompt-syntax"),
    *("left-out", "link-skipped", "not-carried", "key-dropped"),
)


def losses_in(plan: Plan) -> list[Diagnostic]:
    """Warnings about the resources of other sources are not among them."""
    others = {
        f"{each.card.id.kind}/{each.name}"
        for each in plan.contents.resources
        if each.card.id.source != OWN
    }
    losses = [d for d in plan.diagnostics if d.code in LOSSES and d.subject not in others]
    return sorted(losses, key=lambda each: LOSSES.index(each.code))


def loss_lines(losses: Sequence[Diagnostic], limit: int | None) -> list[str]:
    if not losses:
        return []
    details: dict[tuple[str, str], list[str]] = {}
    for code, subject, detail in losses:
        details.setdefault((code, subject), []).extend([detail] if detail else [])
    lines = [
        f"  {subject}{' (' + ', '.join(texts) + ')' if texts else ''}: {CODES[code].summary}"
        for (code, subject), texts in details.items()
    ]
    if limit and len(lines) > limit + 1:
        lines[limit:] = [f"  and {len(lines) - limit} more; -v lists them"]
    return ["Did not carry over:", *lines]
