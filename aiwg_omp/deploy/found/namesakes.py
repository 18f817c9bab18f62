"""Names that the operator's own files already have in OMP, under other file names."""

import os
from collections.abc import Iterator, Mapping
from functools import partial

from aiwg_omp.deploy.found.model import FILE, Survey
from aiwg_omp.deploy.ownership import Found, Wanted
from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.sources.catalog import read_declared_name
from aiwg_omp.system.cache import Cache, file_stamp
from aiwg_omp.system.filenames import fold


def shadowed_paths(survey: Survey, wanted: Mapping[str, Wanted], cache: Cache) -> dict[str, Found]:
    """OMP keeps one resource per name, so a new file of ours could hide one of theirs."""
    new = {fold(path): path for path in wanted if path not in survey.disk}
    taken = {}
    for theirs, ours in _namesakes(survey, cache) if new else ():
        if path := new.get(fold(ours)):
            taken[path] = Found("", (), f"{survey.scope.show(theirs)} has the same name")
    return taken


def _namesakes(survey: Survey, cache: Cache) -> Iterator[tuple[str, str]]:
    """Each file that is not ours, with the path that we would give a resource of its name."""
    agents, rules, skills = (survey.scope.folders[kind.name] for kind in (AGENT, RULE, SKILL))
    for path, kind in survey.disk.items():
        if kind != FILE or path in survey.receipts or path in survey.claims:
            continue
        folder, _, name = path.rpartition("/")
        if folder == rules and name.endswith(".mdc"):
            yield path, path.removesuffix("c")
        elif folder == agents and name.endswith(".md"):
            yield path, f"{agents}/{_declared_name(survey, path, cache)}.md"
        elif name == "SKILL.md" and folder.rpartition("/")[0] == skills:
            yield path, f"{skills}/{_declared_name(survey, path, cache)}/SKILL.md"


def _declared_name(survey: Survey, path: str, cache: Cache) -> str:
    location = survey.scope.locate(path)
    stamp = file_stamp(os.stat(location))
    return cache.get(stamp and ("name", location, stamp), partial(read_declared_name, location))
