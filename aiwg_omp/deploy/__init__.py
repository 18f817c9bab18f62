"""The pipeline: sources, receipts and disk in; a plan out. Only `apply.py` writes."""

from functools import partial

from aiwg_omp.config.model_roles import model_roles
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.found.namesakes import shadowed_paths
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.found.survey import survey_scope
from aiwg_omp.deploy.plan import Plan, git_conflicts, steps_for
from aiwg_omp.deploy.wanted.choices import choose
from aiwg_omp.deploy.wanted.files import fingerprint, render_files
from aiwg_omp.deploy.wanted.generated import (
    context_files,
    extension_files,
    guard_diagnostics,
    root_context,
)
from aiwg_omp.deploy.wanted.jobs import jobs_for
from aiwg_omp.deploy.wanted.names import decide_names
from aiwg_omp.deploy.wanted.recorded import (
    NotDeployed as NotDeployed,
)
from aiwg_omp.deploy.wanted.recorded import config_edit, precedence_in, require_start
from aiwg_omp.deploy.wanted.request import Request
from aiwg_omp.deploy.wanted.resources import choose_resources
from aiwg_omp.deploy.wanted.sources import open_sources
from aiwg_omp.deploy.wanted.unreadable import unreadable
from aiwg_omp.deploy.wanted.unused import unused_choices
from aiwg_omp.omp.scope import Scope
from aiwg_omp.render.cached import Renderer
from aiwg_omp.system.cache import Cache


def plan_deployment(
    scope: Scope, request: Request, cache: Cache, *, join_conflicts: bool = False
) -> Plan:
    # What is recorded, and what is on disk.
    survey = survey_scope(scope, join_conflicts=join_conflicts)
    observer = Observer(survey)
    stored, stored_text = read_config(scope, cache)
    require_start(stored, survey, request)

    # Open the sources, choose from their catalog, name, render.
    chosen = choose(stored, request, open_sources(stored, request, scope, cache))
    config = chosen.config
    resources = choose_resources(chosen)
    models = model_roles(scope, config)
    unused = unused_choices(chosen, request, resources, models)
    renderer = Renderer(cache)
    names = decide_names(
        resources.wanted,
        precedence_in(survey, config, resources),
        partial(fingerprint, renderer, models),
        may_prefix=config.on_collision == "prefix",
    )
    files = render_files(jobs_for(resources, names, models), chosen.choices, renderer, scope)
    problems, held = unreadable(resources, files, config, survey)
    diagnostics = [
        *files.diagnostics,
        *problems,
        *names.diagnostics,
        *resources.diagnostics,
        *unused,
    ]

    # What we generate ourselves.
    config = config._replace(plain_names=names.plain_names)
    wanted = files.wanted | extension_files(scope, config, cache)
    if scope.is_project:
        config = config._replace(root_context=root_context(observer, config.root_context))
        context, hidden = context_files(observer, config.root_context)
        wanted |= context
        diagnostics += hidden

    # One step for each path.
    among = survey.deployed
    shadows = shadowed_paths(survey, wanted, cache)
    steps = steps_for(observer, wanted, among, held=held, shadows=shadows)
    diagnostics += git_conflicts(observer, steps) + guard_diagnostics(observer, config, steps)
    return Plan(
        observer,
        steps,
        config_edit(scope, stored_text, stored, config, cache),
        tuple(diagnostics),
        tuple(chosen.notes),
        files.counts,
        resources.skills_not_copied,
        {owner.name: (owner.name, *owner.bundle.names) for owner in resources.selection.owners},
    )
