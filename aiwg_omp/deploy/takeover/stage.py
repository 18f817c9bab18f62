"""What a takeover adds to the usual plan."""

from aiwg_omp.deploy.ownership import Action, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.takeover.bases import with_rebuilt_bases
from aiwg_omp.deploy.takeover.blocks import without_old_blocks
from aiwg_omp.deploy.takeover.handlers import require_working_handlers
from aiwg_omp.deploy.wanted.recorded import label_at
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.inherited import is_inherited


def take_over(plan: Plan) -> Plan:
    """Raises if the plan would stop the operator's handlers."""
    require_working_handlers(plan)
    plan = without_old_blocks(with_rebuilt_bases(plan))
    return plan._replace(diagnostics=(*plan.diagnostics, *_dropped(plan)))


def _dropped(plan: Plan) -> list[Diagnostic]:
    """A resource that only gets another name is not dropped."""
    cards = [each.card for each in plan.contents.resources]

    def is_dropped(step: Step) -> bool:
        if step.action != Action.DELETE or step.before is None or not is_inherited(step.before):
            return False
        receipt = {"source": step.before["source"].replace("\\", "/")}
        kind = label_at(step.path, plan.scope).partition("/")[0]
        return not any(card.id.kind == kind and card.is_origin_of(receipt) for card in cards)

    labels = [label_at(step.path, plan.scope) for step in plan.steps if is_dropped(step)]
    detail = ", ".join(filter(None, labels))
    return (
        [Diagnostic("not-carried-over", plan.scope.show(plan.scope.home), detail)] if detail else []
    )
