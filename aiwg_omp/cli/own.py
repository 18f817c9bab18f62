"""The last lines of `aiwg add .`: what did not carry over."""

from collections.abc import Sequence

from aiwg_omp.config.model import OWN
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import CODES, Diagnostic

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
    others = {
        f"{each.card.id.kind}/{each.name}"
        for each in plan.contents.resources
        if each.card.id.source != OWN
    }
    losses = [d for d in plan.diagnostics if d.code in LOSSES and d.subject not in others]
    return sorted(losses, key=lambda each: LOSSES.index(each.code))


def loss_lines(losses: Sequence[Diagnostic], limit: int | None) -> list[str]:
    """With a `limit`, the subjects that lose the same thing share a line."""
    details: dict[tuple[str, str], list[str]] = {}
    for code, subject, detail in losses:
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
