"""What taking over from AIWG's provider adds to the usual plan. The receipts have one format."""

from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.deploy.migrate.blocks import without_old_blocks
from aiwg_omp.deploy.migrate.handlers import require_working_handlers
from aiwg_omp.deploy.ownership import Action
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.receipts.paths import label_at


def take_over(plan: Plan) -> Plan:
    """Raises if the plan would stop the operator's handlers."""
    require_working_handlers(plan)
    plan = without_old_blocks(plan)
    return plan._replace(diagnostics=(*plan.diagnostics, *_dropped(plan)))


def _dropped(plan: Plan) -> list[Diagnostic]:
    """A resource that only gets another name is not dropped."""
    scope, build = plan.scope, plan.build
    ends = [
        (each.kind, f"/{build.outputs[each.path].receipt['source']}") for each in build.resources
    ]
    labels = []
    for step in plan.steps:
        source = (step.before or {}).get("source", "").replace("\\", "/")
        goes = step.action == Action.DELETE and is_inherited(source)
        label = label_at(step.path, scope) if goes else ""
        if label and not any(
            label.startswith(f"{kind}/") and source.endswith(end) for kind, end in ends
        ):
            labels.append(label)
    about = Diagnostic("not-carried-over", scope.show(scope.home), ", ".join(labels), tuple(labels))
    return [about] if labels else []
