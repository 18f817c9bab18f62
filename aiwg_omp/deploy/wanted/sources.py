"""Open the recorded sources and those that a command adds. Only this step uses the network."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.config.model import LOCAL, STARTER, Config, SourceChoice
from aiwg_omp.deploy.wanted.pins import pin_notes, pinned
from aiwg_omp.deploy.wanted.request import Request
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.opening import (
    choose_source,
    default_source,
    is_git,
    is_same_source,
    read_source,
    source_root,
)
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import is_within

Choices = Mapping[str, SourceChoice]  # by the source's location


class Opened(NamedTuple):
    choices: Choices  # with the project's own bundles, recorded or not
    catalog: Catalog  # with the starter, chosen or not
    given: Sequence[str] = ()  # the locations that this command names
    new: Sequence[str] = ()  # those of them that were not recorded
    removed: Sequence[str] = ()  # the words of `remove` that took a whole source away
    notes: Sequence[str] = ()


def open_sources(stored: Config | None, request: Request, scope: Scope, cache: Cache) -> Opened:
    recorded = stored.sources if stored else ()
    if len({choice.source for choice in recorded}) < len(recorded):
        raise AiwgError("aiwg.yml lists one source twice", "join the two entries")
    project = scope.base if scope.is_project else None
    typed = [choose_source(text, project) for text in request.sources]
    if stored is None and not typed:
        typed = [default_source()]
    # Before anything is read, so that a source that no longer exists can be removed.
    staying, removed = _without_removed(recorded, request.remove, scope)
    choices, given = _with_typed(staying, typed, scope)
    if scope.is_project:
        choices.setdefault(LOCAL, SourceChoice(LOCAL))

    notes = []
    for location, choice in choices.items():
        if not is_git(choice):
            _refuse_overlap(choice, scope)
        else:
            choices[location] = pinned(choice, update=request.update)
            notes += pin_notes(choice, choices[location], location)
    with_starter = {**choices, STARTER: choices.get(STARTER, SourceChoice(STARTER))}
    sources = [read_source(choice, scope.base, cache) for choice in with_starter.values()]
    new = [location for location in given if location not in {c.source for c in recorded}]
    return Opened(choices, Catalog(sources, cache), given, new, removed, notes)


def _with_typed(
    recorded: Sequence[SourceChoice], typed: Sequence[SourceChoice], scope: Scope
) -> tuple[dict[str, SourceChoice], list[str]]:
    """All sources, and the locations under which the typed ones are recorded."""
    choices = {choice.source: choice for choice in recorded}
    given = []
    for choice in typed:
        same = (old for old in choices.values() if is_same_source(old, choice, scope.base))
        known = next(same, choice)
        if choice.ref and choice.ref != known.ref:
            known = known._replace(ref=choice.ref, commit="")
        choices[known.source] = known
        given.append(known.source)
    return choices, given


def _without_removed(
    recorded: Sequence[SourceChoice], words: Sequence[str], scope: Scope
) -> tuple[list[SourceChoice], list[str]]:
    """The sources that stay, and the words that were used up."""
    staying, used = [], []
    for choice in recorded:
        naming = [word for word in words if _names_source(word, choice, scope)]
        shared = {name for other in recorded if other is not choice for name in other.bundles}
        if naming:
            used += naming
        elif choice.bundles and set(choice.bundles) <= set(words) - shared:
            used += choice.bundles
        else:
            staying.append(choice)
    return staying, used


def _names_source(word: str, choice: SourceChoice, scope: Scope) -> bool:
    """A word with no slash is a bundle, even if the current folder has a folder of that name."""
    if word == choice.source:
        return True
    if "/" not in word.replace(os.sep, "/"):
        return False
    if not is_git(choice):
        return os.path.realpath(os.path.expanduser(word)) == source_root(choice, scope.base)
    with suppress(AiwgError):
        return is_same_source(choose_source(word, None), choice, scope.base)
    return False


def _refuse_overlap(choice: SourceChoice, scope: Scope) -> None:
    root = source_root(choice, scope.base)
    for folder in scope.folders.values():
        destination = os.path.realpath(scope.locate(folder))
        if is_within(root, destination) or is_within(destination, root):
            raise AiwgError(
                f"the source {choice.source} overlaps {scope.show(folder)}, where aiwg deploys",
                "keep the resources in a folder of their own, and name that with --source",
            )
