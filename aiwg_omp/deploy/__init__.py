"""The pipeline: sources, receipts and disk in; a plan out. Only `apply.py` writes."""

from functools import partial

from aiwg_omp.config.model_roles import model_roles
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.code.stage import choose_code, review_code, want_code
from aiwg_omp.deploy.found.namesakes import shadowed_paths
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.found.survey import survey_scope
from aiwg_omp.deploy.plan import Plan, git_conflicts, steps_for
from aiwg_omp.deploy.takeover import with_takeover
from aiwg_omp.deploy.takeover.choices import with_inherited_choices
from aiwg_omp.deploy.wanted import generated, recorded
from aiwg_omp.deploy.wanted.bringing import referred_files
from aiwg_omp.deploy.wanted.choices import choose
from aiwg_omp.deploy.wanted.files import contents_of, fingerprint, render_files
from aiwg_omp.deploy.wanted.guard import guard_diagnostics, plan_guard
from aiwg_omp.deploy.wanted.jobs import with_names, work_for
from aiwg_omp.deploy.wanted.names import decide_names
from aiwg_omp.deploy.wanted.overrides import with_overrides
from aiwg_omp.deploy.wanted.own import own_notes, own_source
from aiwg_omp.deploy.wanted.recorded import NotDeployed as NotDeployed
from aiwg_omp.deploy.wanted.references import Resolver
from aiwg_omp.deploy.wanted.request import Request
from aiwg_omp.deploy.wanted.resources import choose_resources
from aiwg_omp.deploy.wanted.shortcuts import operators_prompts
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
    recorded.require_start(stored, survey, request)

    # Open the sources, and choose from their catalog.
    opened = open_sources(stored, request, survey.receipts.values(), scope, cache)
    chosen = choose(stored, request, opened)
    if stored is None:
        chosen = with_inherited_choices(chosen, request, survey)
    resources = choose_resources(chosen, survey)
    models = model_roles(scope, chosen.config)
    diagnostics = [*resources.diagnostics, *unused_choices(chosen, request, resources, models)]

    # Name the resources, resolve their references, and render them.
    renderer = Renderer(cache)
    resolver = Resolver(chosen.catalog, resources.directory, scope)
    names = decide_names(
        resources.wanted,
        recorded.precedence_in(survey, chosen.config, resources),
        partial(fingerprint, renderer, models, resolver),
        operators_prompts(survey),
        may_prefix=chosen.config.on_collision == "prefix",
        in_place=resources.in_place,
    )
    config = chosen.config._replace(plain_names=names.plain_names)
    resolver = with_names(resolver, names, survey)
    work, dead_references = work_for(resources, resolver, models)
    work, unused = with_overrides(work, config, resources.offered, survey)
    chosen_code, work = choose_code(resources, work, chosen, stored, observer)
    files = render_files(work, chosen.choices, renderer, scope)
    referred = referred_files(work, resolver, renderer)
    files.wanted.update(referred.wanted)
    errors, held = unreadable(resources, files, config, survey)
    diagnostics += [*unused, *names.diagnostics, *dead_references, *files.diagnostics, *errors]
    diagnostics += referred.diagnostics
    held |= referred.held

    # Add the hooks and servers that have consent, with the files that they run.
    code = want_code(chosen_code, held, chosen, observer, renderer)
    held |= code.held
    diagnostics += code.diagnostics

    # Add what we generate ourselves.
    guard = plan_guard(chosen, survey, cache)
    wanted = code.wanted | files.wanted | generated.bridge_file(scope) | guard.wanted
    held |= guard.held
    diagnostics += guard.diagnostics
    wanted |= generated.root_extension(scope, chosen.catalog.sources)
    if scope.is_project:
        config = config._replace(root_context=generated.root_context(observer, config.root_context))
        own = own_source(chosen.catalog)
        context, hidden = generated.context_files(observer, config.root_context, own)
        wanted |= context
        diagnostics += hidden

    # One step for each path.
    shadows = shadowed_paths(survey, wanted, cache)
    steps = steps_for(observer, wanted, survey.deployed, held=held, shadows=shadows)
    diagnostics += git_conflicts(observer, steps)
    diagnostics += guard_diagnostics(observer, guard, steps)
    review, about_hooks = review_code(code, steps, chosen, stored, observer)
    diagnostics += about_hooks
    edit = recorded.config_edit(scope, stored_text, stored, config, cache)
    notes = (*chosen.notes, *own_notes(config, request, scope))
    plan = Plan(
        observer, steps, edit, tuple(diagnostics), notes, contents_of(resources, files), code=review
    )
    return with_takeover(plan, guarded=guard.policy is not None)
