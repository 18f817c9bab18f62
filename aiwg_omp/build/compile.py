"""A build on one screen: select, name, link and render."""

from functools import partial
from typing import NamedTuple

from aiwg_omp.bridge import hooks_path
from aiwg_omp.build.context import recorded_context
from aiwg_omp.build.generated import generated_files
from aiwg_omp.build.holding import held_outputs
from aiwg_omp.build.jobs import Settings, fingerprint, resource_outputs, with_shared_agents
from aiwg_omp.build.model import Build, Project, Supplier, combined
from aiwg_omp.build.names import Named, Names, name_resources
from aiwg_omp.build.plugin_files import referred_files
from aiwg_omp.build.references import Resolver
from aiwg_omp.build.select import Selected, select_resources
from aiwg_omp.build.unused import unused_choices
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.code_kinds import EXTENSIONS
from aiwg_omp.config.model import PolicyChoice, SourceChoice
from aiwg_omp.config.model_roles import model_roles
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.receipts.paths import label_at
from aiwg_omp.render.job import Models
from aiwg_omp.sources.model import Owner


class Linked(NamedTuple):
    """The resources with their names, so that each reference has its target."""

    selected: Selected
    named: list[Named]
    resolver: Resolver
    models: Models


def link(chosen: Chosen, project: Project) -> Linked:
    """Raises ClashError."""
    selected = select_resources(chosen, project)
    models = model_roles(project.scope, chosen.config)
    unused = unused_choices(chosen, selected, models)
    selected = selected._replace(diagnostics=[*selected.diagnostics, *unused])
    unnamed = Resolver(chosen.catalog, selected.directory, project.scope, Names({}, {}, {}, []))
    names = name_resources(selected, chosen.config, project, partial(fingerprint, unnamed, models))
    named = [
        Named(card, names.deployed[card.id])
        for card in selected.wanted
        if card.id in names.deployed and not card.facts.fault
    ]
    labels = {f"{key.kind}/{name}" for key, name in names.deployed.items()}
    labels.update(label_at(path, project.scope) for path in project.operators_files)
    resolver = Resolver(chosen.catalog, selected.directory, project.scope, names, labels)
    return Linked(selected, named, resolver, models)


def compile_build(linked: Linked, chosen: Chosen, project: Project) -> Build:
    selected, named, resolver, models = linked
    scope, catalog = project.scope, chosen.catalog

    # All that a job depends on is settled before the job is made.
    settings = Settings(models, selected.hidden)
    about_overrides: list[Diagnostic] = []
    if chosen.config.overrides:
        from aiwg_omp.build.overrides import overrides_for  # few configs have any

        values, about_overrides = overrides_for(named, chosen.config, selected.offered, project)
        settings = settings._replace(overrides=values)
    declared = None
    if _has_code(linked, project):
        from aiwg_omp.build import code as code_stage  # most libraries have none

        declared = code_stage.declared_code(selected, named, chosen, project)
        settings = settings._replace(hooks_run=declared.hooks_run, servers=declared.tool_prefixes)

    rendered = resource_outputs(named, settings, resolver)
    referred = referred_files(rendered.brought, resolver)
    wanted = {*rendered.part.outputs, *referred.outputs}
    holding = held_outputs(selected, rendered, wanted, chosen, project)
    about_names = Build({}, [*selected.diagnostics, *about_overrides, *resolver.names.diagnostics])
    resources = with_shared_agents(combined(about_names, rendered.part, holding), scope)
    texts = combined(resources, referred)

    code = Build()
    if declared:
        code = code_stage.code_outputs(declared, texts, selected, chosen, project)
    guard = Build()
    if chosen.config.policy != PolicyChoice() or catalog.own_source or not scope.is_project:
        from aiwg_omp.build.guard import guard_files  # most deployments have no guard

        guard = guard_files(chosen, project)
    root_context = recorded_context(chosen.config.root_context, project)
    whole = combined(texts, code, guard, generated_files(root_context, catalog, project))

    withheld = [each for each in catalog.withheld_files() if each not in whole.diagnostics]
    return Build(
        whole.outputs,
        [*whole.diagnostics, *withheld],
        whole.held | (selected.failed.companions(project) - whole.outputs.keys()),
        chosen.config._replace(plain_names=resolver.names.plain_names, root_context=root_context),
        rendered.resources,
        bundles={each.name: (each.name, *each.bundle.names) for each in selected.selection.owners},
        suppliers={each.name: _supplier(each, chosen) for each in catalog.owners},
        skills_not_copied=selected.skills_not_copied,
        in_place=[card.id.kind for card in selected.in_place],
        code=code.code,
        policy=guard.policy,
    )


def _supplier(owner: Owner, chosen: Chosen) -> Supplier:
    location = owner.source.location  # the starter is there even if nobody chose it
    return Supplier(chosen.choices.get(location) or SourceChoice(location), owner.source.root)


def _has_code(linked: Linked, project: Project) -> bool:
    bundles = (owner.bundle for owner in linked.selected.selection.owners)
    return (
        any(bundle.hooks or bundle.servers or bundle.programs for bundle in bundles)
        or any(each.card.facts.hooks for each in linked.named)
        or any(each.code == EXTENSIONS.skipped for each in linked.selected.diagnostics)
        or hooks_path(project.scope) in project.origins
    )
