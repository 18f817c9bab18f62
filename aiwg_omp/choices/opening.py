"""Open the recorded sources and those that a command adds. Only this step uses the network."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import LOCAL, OWN, STARTER, Config, SourceChoice, location_of
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.addresses import is_git
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.conventions import require_own_files
from aiwg_omp.sources.extras import with_extras
from aiwg_omp.sources.model import Bundle, Source
from aiwg_omp.sources.opening import (
    choose_source,
    default_source,
    is_same_source,
    names_source,
    read_source,
    source_root,
    unreachable,
)
from aiwg_omp.sources.patterns import parse_pattern
from aiwg_omp.system import inputs
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import is_within


def hosted_elsewhere(
    sources: Sequence[Source], words: Sequence[str], whole: Sequence[Source]
) -> tuple[list[SourceChoice], list[str]]:
    """The sources that `words` and their dependencies need, and the words for other bundles.

    All bundles of the sources in `whole` are wanted, so their dependencies are too.
    """
    bundles = {b.name: b for source in sources for b in source.bundles if b.remote}
    # A bundle that is at hand wins, such as the plugin that an earlier command fetched.
    bundles |= {b.name: b for source in sources for b in source.bundles if not b.remote}
    needed = [word.lower() for word in words]
    needed += [bundle.name for source in whole for bundle in source.bundles if not bundle.remote]
    for name in needed:
        if name in bundles:
            needed += [
                word.lower() for word in bundles[name].requires if word.lower() not in needed
            ]
    remotes = {
        name: remote for name in needed if name in bundles and (remote := bundles[name].remote)
    }
    return list(remotes.values()), [word for word in words if word.lower() not in remotes]


Choices = Mapping[str, SourceChoice]  # by the source's location


class Earlier(NamedTuple):
    """What earlier runs have deployed."""

    bundles: Collection[str] = ()
    files: Collection[str] = ()  # of resources, by their paths in the sources


class Opened(NamedTuple):
    choices: Choices  # with the project's own bundles, recorded or not
    catalog: Catalog  # with the starter, chosen or not
    given: Sequence[str]  # the locations that this command names
    new: Sequence[str]  # those that nothing was deployed from so far
    to_add: Sequence[str]  # the command's bundles, less those that became sources of their own
    to_remove: Sequence[str]  # the command's words, less those that took a whole source away
    notes: Sequence[str]
    deployed: Collection[str]  # the bundles that earlier runs have deployed


def open_sources(
    stored: Config | None, request: Request, earlier: Earlier, scope: Scope, cache: Cache
) -> Opened:
    recorded = {location_of(choice): choice for choice in stored.sources} if stored else {}
    if stored and len(recorded) < len(stored.sources):
        raise AiwgError("aiwg.yml lists one source twice", "join the two entries")
    project = scope.base if scope.is_project else None
    typed = [choose_source(text, project, request.path) for text in request.sources]
    if stored is None and not typed:
        typed = [default_source()]
    # Before anything is read, so that a source that no longer exists can be removed.
    choices, to_remove = _without_removed(recorded, request.remove, scope)
    given = [_add(choices, choice, scope) for choice in typed]
    if scope.is_project:
        choices.setdefault(LOCAL, SourceChoice(LOCAL))

    sources: dict[str, Source] = {}
    notes: dict[str, list[str]] = {}

    def read(location: str) -> None:
        choice = choices[location]
        if is_git(choice):
            from aiwg_omp.choices.pins import pin_notes, pinned  # a folder needs no git

            commit = request.pins.get(location, "")
            choices[location] = pinned(choice, at=commit, update=request.update)
            notes[location] = [] if commit else pin_notes(choice, choices[location], location)
        elif location == OWN and scope.is_project:
            if location not in recorded:
                require_own_files(scope.base)
        else:
            _refuse_overlap(choice, scope)
        source = read_source(choices[location], scope.base, cache)
        sources[location] = _with_wanted_extras(source, [*choice.only, *request.only], earlier)

    failures = []
    for location, choice in choices.items():
        try:
            read(location)
        except AiwgError as error:
            if location in given or location in (OWN, LOCAL):
                raise
            failures.append(error)
            choices[location], sources[location] = choice, _out_of_reach(choice, error)
            notes.pop(location, None)
    if failures and len(failures) == len(recorded.keys() - {LOCAL}) and not (given or to_remove):
        raise failures[0]  # there is nothing else to do
    searched = [sources[location] for location in given or choices]
    whole = [] if request.bundles else [sources[each] for each in given if each not in recorded]
    plugins, to_add = hosted_elsewhere(searched, request.bundles, whole)
    if request.bundles and not to_add:  # a new marketplace only showed the way
        for location in set(given) - recorded.keys():
            del choices[location], sources[location]
        given = []
    for plugin in plugins if request.fetch_plugins else ():
        given.append(_add(choices, plugin, scope))
        read(given[-1])

    if STARTER not in sources:
        sources[STARTER] = read_source(SourceChoice(STARTER), scope.base, cache)
    new = [location for location in given if location not in recorded]
    new += _typed_into_config(recorded, sources, earlier)
    lines = [line for location in choices for line in notes.get(location, ())]
    catalog = Catalog(list(sources.values()), cache)
    return Opened(choices, catalog, given, new, to_add, to_remove, lines, earlier.bundles)


def _out_of_reach(choice: SourceChoice, error: AiwgError) -> Source:
    """Stands in for it, so that its bundles keep their names and their files."""
    location = location_of(choice)
    fault = unreachable(location, error)
    bundles = (Bundle(n, "plugin", (), diagnostics=(fault,), fault=True) for n in choice.bundles)
    return Source(location, "", tuple(bundles))


def _add(choices: dict[str, SourceChoice], typed: SourceChoice, scope: Scope) -> str:
    """Returns its location, which is the recorded one if it is only spelled differently."""
    same = (old for old in choices.values() if is_same_source(old, typed, scope.base))
    choice = next(same, typed)
    if typed.ref and typed.ref != choice.ref:
        choice = choice._replace(ref=typed.ref, commit=typed.commit)
    choices[location_of(choice)] = choice
    return location_of(choice)


def _with_wanted_extras(source: Source, only: Sequence[str], earlier: Earlier) -> Source:
    named = {parse_pattern(text).name for text in only}
    return with_extras(source, earlier.files, lambda resource: resource.stem.lower() in named)


def _typed_into_config(
    recorded: Choices, sources: Mapping[str, Source], earlier: Earlier
) -> list[str]:
    """aiwg itself always records the bundles by name."""
    return [
        location
        for location, choice in recorded.items()
        if choice.bundles == ("*",)
        and location in sources
        and sources[location].root
        and {bundle.name for bundle in sources[location].bundles}.isdisjoint(earlier.bundles)
    ]


def _without_removed(
    recorded: Choices, words: Sequence[str], scope: Scope
) -> tuple[dict[str, SourceChoice], list[str]]:
    """The sources that stay, and the words that are left."""
    staying, used = {}, []
    for location, choice in recorded.items():
        naming = [word for word in words if names_source(word, choice, scope)]
        shared = {name for key in recorded if key != location for name in recorded[key].bundles}
        if naming:
            used += naming
        elif choice.bundles and set(choice.bundles) <= set(words) - shared:
            used += choice.bundles
        else:
            staying[location] = choice
    return staying, [word for word in words if word not in used]


def _refuse_overlap(choice: SourceChoice, scope: Scope) -> None:
    root = source_root(choice, scope.base)
    for folder in scope.folders.values():
        destination = inputs.real_path(scope.locate(folder))
        if is_within(root, destination) or is_within(destination, root):
            raise AiwgError(
                f"the source {choice.source} overlaps {scope.show(folder)}, where aiwg deploys",
                "keep the resources in a folder of their own, and name that with --source",
            )
