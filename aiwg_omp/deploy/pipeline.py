"""The pipeline: sources, receipts and disk in; a plan out. Only `apply.py` writes."""

from aiwg_omp.build.generated import generated_files
from aiwg_omp.build.guard import guard_diagnostics, plan_guard
from aiwg_omp.build.own_project import own_notes
from aiwg_omp.build.select import choose_resources
from aiwg_omp.choices.choose import choose
from aiwg_omp.choices.opening import open_sources
from aiwg_omp.choices.request import Request
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.code.gate import code_stage
from aiwg_omp.deploy.code.model import moved_sources
from aiwg_omp.deploy.migrate import with_takeover
from aiwg_omp.deploy.migrate.choices import with_inherited_choices
from aiwg_omp.deploy.needed_settings import needed_settings
from aiwg_omp.deploy.observer import Observer, shadowed_paths
from aiwg_omp.deploy.plan import Plan, git_conflicts, lost_receipts, steps_for
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.deploy.wanted.contribution import combined
from aiwg_omp.deploy.wanted.recorded import config_edit, require_start
from aiwg_omp.deploy.wanted.stages import name_resources, render_resources
from aiwg_omp.diagnostics import Diagnostic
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

    # Open the sources, and choose from their catalog.
    opened = open_sources(stored, request, survey.receipts.values(), scope, cache)
    chosen = choose(stored, request, opened)
    if stored is None:
        chosen = with_inherited_choices(chosen, request, survey)
    resources = choose_resources(chosen, stored, survey)

    # Name the resources, and find the hooks and servers that have consent.
    renderer = Renderer(cache)
    named = name_resources(resources, chosen, request, survey, renderer)
    code = code_stage(named, chosen, stored, observer)

    # All that is wanted: the resources, their code, the guard, and what else we generate.
    files, contents = render_resources(named, code.work, chosen, survey, renderer)
    code_files = code.files(files, renderer)
    guard = plan_guard(chosen, survey, cache)
    generated, config = generated_files(named.config, chosen.catalog, observer)
    wanted, diagnostics, held = combined(files, code_files, guard.files, generated)
    held |= resources.failed.companions(survey) - wanted.keys()

    # One step for each path, and what is still wrong after those steps.
    shadows = shadowed_paths(survey, wanted, cache)
    steps = steps_for(observer, wanted, survey.deployed, held=held, shadows=shadows)
    review, about_code = code.review(steps)
    for location in moved_sources(stored, chosen.choices) if survey.deployed else ():
        from aiwg_omp.deploy.code.powers import power_changes  # it parses, and pins rarely move

        gained = power_changes(location, steps, chosen, observer)
        review = review._replace(changes=[*review.changes, *gained])
    diagnostics += [*git_conflicts(observer, steps), *needed_settings(steps, scope)]
    diagnostics += [*guard_diagnostics(observer, guard, steps), *about_code]
    diagnostics += [each for each in chosen.catalog.files_with_tokens() if each not in diagnostics]
    diagnostics += [
        Diagnostic("receipt-lost", scope.show(s.path)) for s in lost_receipts(observer, steps)
    ]

    edit = config_edit(scope, stored_text, stored, config, cache)
    notes = (*chosen.notes, *own_notes(config, request, scope))
    plan = Plan(observer, steps, edit, tuple(diagnostics), notes, contents, code=review)
    return with_takeover(plan)
