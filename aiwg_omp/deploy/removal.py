"""Removing a deployment is a plan that wants nothing. It needs no source and no valid config."""

from aiwg_omp.config.location import config_path
from aiwg_omp.config.writing import is_untouched
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.found.survey import survey_scope
from aiwg_omp.deploy.plan import Edit, Plan, letting_go, steps_for
from aiwg_omp.deploy.takeover.blocks import without_old_blocks
from aiwg_omp.omp.scope import Scope


def plan_removal(scope: Scope) -> Plan:
    observer = Observer(survey_scope(scope))
    steps = tuple(map(letting_go, steps_for(observer, {}, observer.survey.paths)))
    plan = without_old_blocks(Plan(observer, steps, final=True))
    path = config_path(scope)
    content = observer.host(path)
    if content is not None and is_untouched(content):
        return plan._replace(config=Edit(path, content, None))
    if path not in observer.survey.disk:
        return plan
    note = f"{scope.show(path)} stays, as it was edited; `aiwg refresh` would deploy it again"
    return plan._replace(notes=(*plan.notes, note))
