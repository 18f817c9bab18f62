"""A deployment is compiled: the choices give a build, and the build and the disk give a plan."""

from aiwg_omp.bridge import GUARD_FILES, guard_path
from aiwg_omp.build.cache import cached_build, keep_build
from aiwg_omp.build.model import Build, Project
from aiwg_omp.choices.request import Request
from aiwg_omp.config.location import config_path, config_text
from aiwg_omp.config.model import Config
from aiwg_omp.deploy.consent import code_diagnostics, code_to_accept, new_offers
from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.deploy.needed_settings import needed_settings
from aiwg_omp.deploy.observer import Observer, shadowed_paths
from aiwg_omp.deploy.ownership import Action
from aiwg_omp.deploy.plan import Edit, Plan, git_conflicts, lost_receipts, steps_for, with_placement
from aiwg_omp.deploy.project import after_applying, summarise
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.paths import CONTEXT
from aiwg_omp.system.cache import Cache


def cache_for(scope: Scope, *, fresh: bool = False) -> Cache:
    return Cache(scope.locate(scope.home), fresh=fresh)


def plan_deployment(
    scope: Scope, request: Request, cache: Cache, *, join_conflicts: bool = False
) -> Plan:
    observer = Observer(survey_scope(scope, join_conflicts=join_conflicts))
    project, text = summarise(observer), config_text(scope)
    build = cached_build(text, project) if request.is_refresh and not cache.is_fresh else None
    if build:
        return _decide(build, build.config, observer, project, text)

    # A cached build is spared all that makes one.
    from aiwg_omp.config.reading import parse_config
    from aiwg_omp.config.writing import config_bytes
    from aiwg_omp.deploy.building import build_for

    stored = parse_config(text, scope, cache)
    build, notes = build_for(request, stored, project, cache)
    plan = _decide(build, stored, observer, project, text)
    if build.config != stored:
        new_text = config_bytes(scope, text, stored, build.config, cache)
        plan = plan._replace(config=Edit(config_path(scope), text, new_text))
    return plan._replace(notes=(*notes, *plan.notes))


def _decide(
    build: Build, stored: Config | None, observer: Observer, project: Project, text: bytes | None
) -> Plan:
    """One step for each path, and what is still wrong after those steps."""
    survey, scope = observer.survey, observer.survey.scope
    wanted = dict(build.outputs)
    for path in (each for each in wanted if each == CONTEXT or "#" in each):
        wanted[path] = with_placement(observer, path, wanted[path])
    shadows = shadowed_paths(survey, wanted)
    steps = steps_for(observer, wanted, survey.deployed, held=build.held, shadows=shadows)
    plan = Plan(observer, steps, build=build, project=project, config_text=text)
    diagnostics = (
        *build.diagnostics,
        *git_conflicts(observer, steps),
        *needed_settings(steps, scope),
        *_guard_diagnostics(plan),
        *code_diagnostics(plan),
        *(Diagnostic("receipt-lost", scope.show(s.path)) for s in lost_receipts(observer, steps)),
    )
    plan = plan._replace(
        diagnostics=diagnostics,
        new_offers=new_offers(plan, stored),
        code_changes=code_to_accept(plan, stored),
    )
    if any(is_inherited(each.get("source", "")) for each in survey.receipts.values()):
        from aiwg_omp.deploy.migrate.takeover import take_over

        return take_over(plan)
    return plan


def save_caches(plan: Plan, cache: Cache) -> None:
    """For a plan that was carried out, or that is a refresh with nothing to record.

    A build records all that it decides from the project, in the config and in the receipts. So
    once all of its outputs are in place, it is the build of the next refresh too.
    """
    cache.save()
    build, project = plan.build, plan.project
    text = plan.config.after if plan.config else plan.config_text
    # A fault may pass by itself, as when a server is back.
    if not (build.inputs and project and text) or plan.failed or build.held:
        return
    if not plan.was_applied:
        if plan.config is None:
            keep_build(build, text, project)
    elif project_now := after_applying(plan, project):
        keep_build(build, text, project_now)


def _guard_diagnostics(plan: Plan) -> list[Diagnostic]:
    """An edited or blocked guard is kept, so OMP may enforce other rules than the wanted ones."""
    scope, policy, path = plan.scope, plan.build.policy, guard_path(plan.scope)
    kept = next((s for s in plan.steps if s.path == path and s.action == Action.KEEP), None)
    if policy is None:
        return [Diagnostic("guard-still-on", scope.show(path))] if kept else []
    from aiwg_omp.bridge.policy import is_in_force  # most deployments have no guard
    from aiwg_omp.omp.loader.switches import extension_switch

    if kept and not is_in_force(policy, plan.observer.content(path) or b""):
        return [Diagnostic("policy-not-in-force", scope.show(path), kept.reason)]
    if off := extension_switch(scope, GUARD_FILES[scope.name].removesuffix(EXTENSION.main_file)):
        where = f"{off.key} in {off.file or 'the environment'}"
        return [Diagnostic("guard-disabled", scope.show(path), where)]
    return []
