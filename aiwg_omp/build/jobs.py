"""The outputs of the resources: a job for each file, and what it renders to."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from aiwg_omp.build.model import Build, Deployed, Output, combined
from aiwg_omp.build.names import Named
from aiwg_omp.build.places import deployed_path
from aiwg_omp.build.plugin_files import (
    module_boundary,
    output_of,
    packages_needed,
    referred_digests,
)
from aiwg_omp.build.references import Resolved, Resolver, dead_references
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.render.cached import Rendered, rendered
from aiwg_omp.render.job import HeaderValue, Job, Models, Shortcut
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.files import SourceFile, is_script
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.system.progress import tracked


class Settings(NamedTuple):
    """What the earlier stages have decided about the renders."""

    models: Models
    hidden: Container[ResourceId] = ()  # the skills that OMP is not to list
    overrides: Mapping[ResourceId, Mapping[str, HeaderValue]] = {}
    hooks_run: Container[str] = ()  # the labels of those whose own hooks are in force
    servers: Mapping[str, str] = {}  # deployed names, by Claude's prefix of their tools


class Part(NamedTuple):
    """One file of a resource."""

    tail: str  # follows the resource's name in the deployed path
    file: SourceFile
    job: Job | None = None  # without one, the file is copied


class Broken(NamedTuple):
    card: Card
    fault: str
    file: str
    line: int


class ResourceOutputs(NamedTuple):
    part: Build
    resources: list[Deployed]
    broken: list[Broken]  # those that gave no files
    brought: list[tuple[Card, str]]  # what their texts refer to, by path in the source


def resource_outputs(
    named: Sequence[Named], settings: Settings, resolver: Resolver
) -> ResourceOutputs:
    outputs: dict[str, Output] = {}
    diagnostics: list[Diagnostic] = []
    result = ResourceOutputs(Build(outputs, diagnostics), resources=[], broken=[], brought=[])
    catalog = resolver.catalog
    for resource in tracked(named, "rendering"):
        card, name = resource
        texts = resolver.resolve_resource(card)
        result.brought.extend((card, path) for path in _brought_by(card, texts, resolver))
        if texts:
            diagnostics += dead_references(resource.label, card.resource.file.path, texts.values())
        parts = _parts(card, _job(resource, settings, texts, resolver), texts)
        results = [(part, rendered(part.file, part.job, catalog.cache)) for part in parts]
        if failed := [_broken(card, part.file, each) for part, each in results if each.fault]:
            result.broken.append(failed[0])
            continue

        place, main = f"{resolver.scope.folders[card.id.kind]}/{name}", parts[0]
        for (tail, file, job), each in results:
            outputs[place + tail] = output_of(card.owner, file, job, each, card.kind.transformation)
            subject = resource.label if file is card.resource.file else resource.label + tail
            diagnostics += (
                Diagnostic(note.code, subject, note.detail, note.items, file.path)
                for note in each.notes
            )
        if card.kind is SKILL and card.folder is not None and len(parts) > 1:
            receipt = outputs[place + main.tail].receipt
            outputs |= module_boundary(
                card.owner, card.folder, card.resource.files, place, receipt, catalog
            )
            near = (
                file
                for inner, file in card.resource.support
                if "/" not in inner.removeprefix("scripts/")
            )
            diagnostics += packages_needed(resource.label, card.owner, near, catalog)
        result.resources.append(
            Deployed(
                card.id.kind,
                name,
                card.id.name,
                card.owner.name,
                place + main.tail,
                tokens=sum(each.tokens for _, each in results),
                hidden=main.job is not None and main.job.hidden,
                comes_along=card.owner.bundle.comes_along,
            )
        )
    return result


def _job(
    resource: Named, settings: Settings, texts: Mapping[str, Resolved], resolver: Resolver
) -> Job:
    """For its main file."""
    card, name = resource
    file, skill = card.resource.file, card.shortcut_to
    values = settings.overrides.get(card.id, {})
    scripts_folder, shortcut = "", None
    if resolver.climbs_out(card):
        scripts_folder = resolver.scope.show(
            deployed_path(resolver.scope, card.owner, card.folder or "")
        )
    if skill:
        about = (card.facts.description, card.facts.command_hint or "")
        shortcut = Shortcut(str(skill.id), resolver.names.of(skill), *about)
    return Job(
        card.resource.kind,
        card.resource.dialect,
        file.path,
        card.resource.stem,
        name,
        renamed=name != card.id.name,
        hidden=bool(values.get("hide", card.id in settings.hidden)),
        root_folders=_root_folders(card.owner.source.root),
        models=settings.models,
        references=texts[file.path].references if file.path in texts else (),
        scripts_folder=scripts_folder,
        hooks_run=resource.label in settings.hooks_run,
        servers=tuple(settings.servers.items()) if card.kind is AGENT else (),
        overrides=tuple(sorted(values.items())),
        shortcut=shortcut,
    )


def _parts(card: Card, job: Job, texts: Mapping[str, Resolved]) -> list[Part]:
    main, *others = card.resource.files
    if card.kind is RULE:
        # A core rule without a digest is always on as a whole.
        if not (card.facts.is_core and others):
            return [Part(RULE.main_file, main, job)]
        return [
            Part(RULE.main_file, main, job._replace(core_part="full")),
            Part(f".core{RULE.main_file}", others[0], job._replace(core_part="digest")),
        ]
    support = [
        Part(f"/{inner}", file, texts[file.path].job if file.path in texts else None)
        for inner, file in card.resource.support
    ]
    if card.kind.is_code:
        # An extension is one `.ts` or `.js` file, or a folder whose files are all support files.
        return support or [Part(main.path[-3:], main)]
    return [Part(card.kind.main_file, main, job), *support]


def _brought_by(card: Card, texts: Mapping[str, Resolved], resolver: Resolver) -> Iterator[str]:
    yield from (path for text in texts.values() for path in text.brings)
    if resolver.climbs_out(card):
        yield card.owner.bundle.root
        yield from (file.path for file in card.resource.files if is_script(file))


def _broken(card: Card, file: SourceFile, result: Rendered) -> Broken:
    fault = result.fault if file is card.resource.file else f"{file.path}: {result.fault}"
    return Broken(card, fault, file.path, result.fault_line)


@cache
def _root_folders(root: str) -> str:
    """Other names are left out: a render must not depend on where a library was cloned."""
    last_two = root.split(os.sep)[-2:]
    return "/".join(last_two[last_two.index(".claude") :]) if ".claude" in last_two else ""


def with_shared_agents(part: Build, scope: Scope) -> Build:
    """Each agent again, in the folder that OMP 18 reads."""
    if not scope.shared_agents:
        return part
    own, tag = f"{scope.folders[AGENT.name]}/", scope.tag_in(scope.shared_agents)
    places = {
        path: f"{scope.shared_agents}/{path.removeprefix(own)}"
        for path in (*part.outputs, *part.held)
        if path.startswith(own)
    }
    outputs = {
        places[path]: each._replace(receipt={**each.receipt, "profile": tag})
        for path, each in part.outputs.items()
        if path in places
    }
    return combined(part, Build(outputs, (), frozenset(places[p] for p in part.held & set(places))))


def fingerprint(unnamed: Resolver, models: Models, card: Card) -> object:
    """Two resources with one text still differ if each needs other agents or files."""
    cards = list(unnamed.directory.needed_by(card))
    own, *needed = (_digests(unnamed, models, each) for each in cards)
    return own and (own, *needed, *(referred_digests(each, unnamed) for each in cards))


def _digests(unnamed: Resolver, models: Models, card: Card) -> object:
    """Namesakes are compared as they would deploy: a key that OMP never sees is no difference."""
    if card.facts.fault:
        return None
    resource, folders = card.resource, _root_folders(card.owner.source.root)
    place = (resource.kind, resource.dialect, resource.file.path, resource.stem, card.id.name)
    parts = _parts(card, Job(*place, root_folders=folders, models=models), {})
    results = [(part, rendered(part.file, part.job, unnamed.catalog.cache)) for part in parts]
    if any(result.fault for _, result in results):
        return None
    return tuple((part.tail, result.digest, part.file.executable) for part, result in results)
