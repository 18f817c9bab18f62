"""A deployment is compiled: the choices give a build, and the build and the disk give a plan."""

import os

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
from aiwg_omp.deploy.project import origin_in, summarise
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError, NotDeployed
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.paths import CONTEXT, GUIDE, WORKSPACE, server_name
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.inputs import recording


def cache_for(scope: Scope, *, fresh: bool = False) -> Cache:
    return Cache(scope.locate(scope.home), fresh=fresh)


def plan_deployment(
    scope: Scope, request: Request, cache: Cache, *, join_conflicts: bool = False
) -> Plan:
    observer = Observer(survey_scope(scope, join_conflicts=join_conflicts))
    project, text = summarise(observer), config_text(scope)
    build = cached_build(text, project) if request.is_refresh and not cache.is_fresh else None
    if build:
        return _decide(build, build.config, observer)._replace(project=project, config_text=text)

    from aiwg_omp.config.reading import parse_config  # a cached build is spared all that follows

    stored = parse_config(text, scope, cache)
    build, notes = build_for(request, stored, project, cache)
    plan = _decide(build, stored, observer)
    edit = None
    if build.config != stored:
        from aiwg_omp.config.writing import config_bytes

        edit = Edit(
            config_path(scope), text, config_bytes(scope, text, stored, build.config, cache)
        )
    return plan._replace(
        config=edit, notes=(*notes, *plan.notes), project=project, config_text=text
    )


def build_for(
    request: Request, stored: Config | None, project: Project, cache: Cache
) -> tuple[Build, list[str]]:
    """Also returns what the operator should know about the choices."""
    from aiwg_omp.build.compile import compile_build, link
    from aiwg_omp.build.places import TRANSFORMATION
    from aiwg_omp.choices.choose import choose, own_notes
    from aiwg_omp.choices.opening import Earlier, open_sources

    origins = project.origins.values()
    is_takeover = stored is None and any(is_inherited(each.source) for each in origins)
    if stored is None:
        _require_start(request, project)
    # An extra that only came along as a plugin's file was never deployed as a resource.
    files = [each.source for each in origins if each.transformation != TRANSFORMATION]
    earlier = Earlier({each.bundle for each in origins}, files)
    with recording() as inputs:
        chosen = choose(
            stored, request, open_sources(stored, request, earlier, project.scope, cache)
        )
        if is_takeover:
            from aiwg_omp.deploy.migrate.choices import with_inherited_choices

            chosen = with_inherited_choices(chosen, request, project)
        build = compile_build(link(chosen, project), chosen, project)
    notes = [*chosen.notes, *own_notes(build.config, request, project.scope)]
    return build._replace(inputs=inputs), notes


def _decide(build: Build, stored: Config | None, observer: Observer) -> Plan:
    """One step for each path, and what is still wrong after those steps."""
    survey, scope = observer.survey, observer.survey.scope
    wanted = dict(build.outputs)
    for path in (each for each in wanted if each == CONTEXT or "#" in each):
        wanted[path] = with_placement(observer, path, wanted[path])
    shadows = shadowed_paths(survey, wanted)
    steps = steps_for(observer, wanted, survey.deployed, held=build.held, shadows=shadows)
    plan = Plan(observer, steps, build=build)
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
    elif (receipts := plan.receipts_after).keys() >= build.outputs.keys() - {GUIDE, WORKSPACE}:
        scope, injected = plan.scope, plan.survey.injected
        origins = {
            path: origin_in(receipt, is_on_disk=server_name(scope, path) is None)
            for path, receipt in receipts.items()
            if path not in injected
        }
        others = project.operators_files - origins.keys()
        keep_build(build, text, project._replace(origins=origins, operators_files=others))


def _require_start(request: Request, project: Project) -> None:
    """Without a config, only a command that names its sources can go on."""
    scope = project.scope
    deploy = "aiwg deploy omp" if scope.is_project else "aiwg deploy omp --scope user"
    if project.origins and not request.sources:
        from aiwg_omp.deploy.migrate.aiwg_sources import not_taken_over, origins_of

        if origins := origins_of(each.source for each in project.origins.values()):
            if request.may_start and os.environ.get("AIWG_ROOT"):
                return
            raise not_taken_over(scope, origins)
        raise AiwgError(
            f"{scope.show(config_path(scope))} is missing, so the sources of the deployed files "
            "are unknown",
            f"name them with `{deploy} --source PATH`, or run `aiwg remove omp`",
        )
    if request.may_start:
        return
    if scope.is_project:
        hint = f"run `{deploy}`; --scope user means your OMP profile instead"
        raise NotDeployed(f"nothing is deployed in {scope.base}", hint)
    raise NotDeployed(f"nothing is deployed in {scope.show(scope.home)}", f"run `{deploy}`")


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
