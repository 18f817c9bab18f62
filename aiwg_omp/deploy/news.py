"""Which of a plan's diagnostics are worth saying again."""

from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import Diagnostic, is_lasting


def news_in(plan: Plan) -> tuple[Diagnostic, ...]:
    """What concerns this run's changes. The rest was said when it was deployed."""
    changed = {step.path for step in plan.steps if step.changes}
    unchanged = {
        f"{each.card.id.kind}/{each.name}"
        for each in plan.contents.resources
        if each.path not in changed
    }
    # A bundle's diagnostics are news when something of the bundle changes.
    quiet_bundles = set(plan.contents.bundles).difference(
        (step.after or step.before or {}).get("bundle") for step in plan.steps if step.changes
    )
    unchanged |= {f"bundle {name}" for name in quiet_bundles if plan.config is None}
    is_idle = plan.idle  # it goes through every step
    return tuple(
        each
        for each in plan.diagnostics
        if is_lasting(each) or (not is_idle and each.subject not in unchanged)
    )
