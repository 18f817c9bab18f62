"""What each resource is rendered from."""

import os
from functools import cache
from typing import NamedTuple

from aiwg_omp.deploy.wanted.names import Names
from aiwg_omp.deploy.wanted.resources import Resources
from aiwg_omp.render.job import Job, Models
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import SourceFile


class Part(NamedTuple):
    """One file of a resource."""

    tail: str  # follows the resource's name in the deployed path
    file: SourceFile
    job: Job | None = None  # without one, the file is copied


def jobs_for(resources: Resources, names: Names, models: Models) -> list[tuple[Card, Job]]:
    return [
        (card, job_for(card, names.deployed[card.id], models))
        for card in resources.wanted
        if card.id in names.deployed and not card.facts.fault
    ]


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


@cache
def _root_folders(root: str) -> str:
    """Other names are left out: a render must not depend on where a library was cloned."""
    last_two = root.split(os.sep)[-2:]
    return "/".join(last_two[last_two.index(".claude") :]) if ".claude" in last_two else ""


def parts_of(card: Card, job: Job) -> list[Part]:
    file = card.resource.file
    support = [Part(f"/{inner}", each) for inner, each in card.resource.support]
    if card.kind.is_code:
        # An extension is one `.ts` or `.js` file, or a folder whose files are all support files.
        return support or [Part(file.path[-3:], file)]
    return [Part(card.kind.main_file, file, job), *support]
