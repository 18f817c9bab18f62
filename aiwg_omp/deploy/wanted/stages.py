"""The two stages between the chosen resources and their files: naming and rendering."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from aiwg_omp.build.holding import unreadable
from aiwg_omp.build.jobs import Work, with_names, work_for
from aiwg_omp.build.names import Names, decide_names
from aiwg_omp.build.overrides import has_its_name_back, with_overrides
from aiwg_omp.build.plugin_files import referred_files
from aiwg_omp.build.references import Resolver
from aiwg_omp.build.select import Resources
from aiwg_omp.build.unused import unused_choices
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import Config
from aiwg_omp.config.model_roles import model_roles
from aiwg_omp.deploy.contents import Contents
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.wanted.contribution import Contribution, combined
from aiwg_omp.deploy.wanted.files import contents_of, fingerprint, render_files, with_shared_agents
from aiwg_omp.deploy.wanted.recorded import label_at, precedence_in
from aiwg_omp.deploy.wanted.shortcuts import operators_prompts
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.render.cached import Renderer


class Named(NamedTuple):
    resources: Resources
    config: Config  # it records who keeps each shared name
    resolver: Resolver
    work: list[Work]
    diagnostics: list[Diagnostic]  # all since the resources were chosen


def name_resources(
    resources: Resources, chosen: Chosen, request: Request, survey: Survey, renderer: Renderer
) -> Named:
    """Decide the names, resolve what the texts refer to, and make a job for each file."""
    models = model_roles(survey.scope, chosen.config)
    diagnostics = [*resources.diagnostics, *unused_choices(chosen, request, resources, models)]
    resolver = Resolver(chosen.catalog, resources.directory, survey.scope, Names({}, {}, {}, []))
    names = decide_names(
        resources.wanted,
        precedence_in(survey, chosen.config, resources),
        partial(fingerprint, renderer, models, resolver),
        operators_prompts(survey),
        may_prefix=chosen.config.on_collision == "prefix",
        in_place=resources.in_place,
        held={label_at(path, survey.scope) for path in resources.failed.paths(survey)},
        takes_omps_name=partial(has_its_name_back, config=chosen.config),
    )
    config = chosen.config._replace(plain_names=names.plain_names)
    resolver = with_names(resolver, names, survey)
    work, dead_references = work_for(resources, resolver, models)
    work, unused = with_overrides(work, config, resources.offered, survey)
    diagnostics += [*unused, *names.diagnostics, *dead_references]
    return Named(resources, config, resolver, work, diagnostics)


def render_resources(
    named: Named, work: Sequence[Work], chosen: Chosen, survey: Survey, renderer: Renderer
) -> tuple[Contribution, Contents]:
    """The resources' files, and those that their texts refer to."""
    files = render_files(work, chosen, renderer, survey.scope)
    referred = referred_files(work, named.resolver, renderer)
    files.wanted.update(referred.wanted)
    errors, held = unreadable(named.resources, files, named.config, survey)
    own = Contribution(files.wanted, [*named.diagnostics, *files.diagnostics, *errors], held)
    return combined(with_shared_agents(own, survey.scope), referred), contents_of(
        named.resources, files, named.resolver
    )
