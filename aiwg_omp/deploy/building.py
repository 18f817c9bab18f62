"""From a request to its build. A run whose build is cached never imports this."""

import os

from aiwg_omp.build.compile import compile_build, link
from aiwg_omp.build.model import Build, Project
from aiwg_omp.build.places import TRANSFORMATION
from aiwg_omp.choices.choose import choose, own_notes
from aiwg_omp.choices.opening import Earlier, open_sources
from aiwg_omp.choices.request import Request
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import Config
from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.errors import AiwgError, NotDeployed
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.inputs import recording


def build_for(
    request: Request, stored: Config | None, project: Project, cache: Cache
) -> tuple[Build, list[str]]:
    """Also returns what the operator should know about the choices."""
    origins = project.origins.values()
    is_takeover = stored is None and any(is_inherited(each.source) for each in origins)
    if stored is None:
        _require_start(request, project)
    # An extra that only came along as a plugin's file was never deployed as a resource.
    files = [each.source for each in origins if each.transformation != TRANSFORMATION]
    earlier = Earlier({each.bundle for each in origins}, files)
    with recording() as inputs:
        opened = open_sources(stored, request, earlier, project.scope, cache)
        chosen = choose(stored, request, opened)
        if is_takeover:
            from aiwg_omp.deploy.migrate.choices import with_inherited_choices

            chosen = with_inherited_choices(chosen, request, project)
        build = compile_build(link(chosen, project), chosen, project)
    notes = [*chosen.notes, *own_notes(build.config, request, project.scope)]
    return build._replace(inputs=inputs), notes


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
