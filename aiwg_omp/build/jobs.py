"""What each file of a resource is rendered from."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from aiwg_omp.build.names import Names
from aiwg_omp.build.places import deployed_path
from aiwg_omp.build.references import Resolver, dead_references
from aiwg_omp.build.select import Resources
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.wanted.recorded import label_at
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import RULE
from aiwg_omp.render.job import Job, Models, Shortcut
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import SourceFile, is_script


class Part(NamedTuple):
    """One file of a resource."""

    tail: str  # follows the resource's name in the deployed path
    file: SourceFile
    job: Job | None = None  # without one, the file is copied


class Work(NamedTuple):
    card: Card
    name: str  # as it is deployed
    parts: list[Part]
    brings: list[str]  # what its texts refer to besides resources, by path in the source


def with_names(resolver: Resolver, names: Names, survey: Survey) -> Resolver:
    labels = {f"{key.kind}/{name}" for key, name in names.deployed.items()}
    labels.update(_operators_own(survey))
    return Resolver(resolver.catalog, resolver.directory, resolver.scope, names, labels)


def work_for(
    resources: Resources, resolver: Resolver, models: Models
) -> tuple[list[Work], list[Diagnostic]]:
    """Also names the references that lead to nothing."""
    work: list[Work] = []
    diagnostics: list[Diagnostic] = []
    resolver.catalog.read_support_ahead(resources.wanted)
    for card in resources.wanted:
        name = resolver.names.deployed.get(card.id)
        if name is None or card.facts.fault:
            continue
        texts = resolver.resolve_resource(card)
        job = job_for(card, name, models)
        if card.id in resources.hidden:
            job = job._replace(hidden=True)
        if main := texts.get(card.resource.file.path):
            job = job._replace(references=main.references)
        brings = [path for text in texts.values() for path in text.brings]
        if resolver.catalog.climbs_out(card):
            place = deployed_path(resolver.scope, card.owner, card.folder or "")
            job = job._replace(scripts_folder=resolver.scope.show(place))
            brings += [
                card.owner.bundle.root,
                *(f.path for f in card.resource.files if is_script(f)),
            ]
        if skill := card.shortcut_to:
            about = (card.facts.description, card.facts.command_hint or "")
            shortcut = Shortcut(str(skill.id), resolver.names.of(skill), *about)
            job = job._replace(shortcut=tuple(shortcut))
        parts = []
        for part in parts_of(card, job):
            if part.job is None and (text := texts.get(part.file.path)) and text.references:
                part = part._replace(job=job._replace(is_support=True, references=text.references))
            parts.append(part)
        work.append(Work(card, name, parts, brings))
        if texts:
            diagnostics += dead_references(f"{card.id.kind}/{name}", texts.values())
    return work, diagnostics


def job_for(card: Card, name: str, models: Models) -> Job:
    resource = card.resource
    return Job(
        resource.kind,
        resource.dialect,
        resource.file.path,
        resource.stem,
        name,
        renamed=name != card.id.name,
        root_folders=_root_folders(card.owner.source.root),
        models=models,
    )


def parts_of(card: Card, job: Job) -> list[Part]:
    file = card.resource.file
    support = [Part(f"/{inner}", each) for inner, each in card.resource.support]
    if card.kind.is_code:
        # An extension is one `.ts` or `.js` file, or a folder whose files are all support files.
        return support or [Part(file.path[-3:], file)]
    if card.kind is RULE:
        return _parts_of_rule(card, job)
    return [Part(card.kind.main_file, file, job), *support]


def _parts_of_rule(card: Card, job: Job) -> list[Part]:
    """A core rule without a digest is always on as a whole."""
    file, *digests = card.resource.files
    if not (card.facts.is_core and digests):
        return [Part(RULE.main_file, file, job)]
    return [
        Part(RULE.main_file, file, job._replace(core_part="full")),
        Part(f".core{RULE.main_file}", digests[0], job._replace(core_part="digest")),
    ]


@cache
def _root_folders(root: str) -> str:
    """Other names are left out: a render must not depend on where a library was cloned."""
    last_two = root.split(os.sep)[-2:]
    return "/".join(last_two[last_two.index(".claude") :]) if ".claude" in last_two else ""


def _operators_own(survey: Survey) -> Iterator[str]:
    """The labels of the resources that lie in our folders without a receipt."""
    for path in survey.disk.keys() - survey.receipts.keys():
        if path.endswith(".md") and (label := label_at(path, survey.scope)):
            yield label
