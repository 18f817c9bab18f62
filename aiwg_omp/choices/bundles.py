"""Which bundles the choices bring, and what `remove BUNDLE` does to them."""

from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.choices.opening import Choices
from aiwg_omp.config.model import LOCAL, STARTER, SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.sources.addresses import add_command_for, looks_like_a_source, without_credentials
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.model import Owner
from aiwg_omp.sources.patterns import cards_matching


class Selection(NamedTuple):
    owners: list[Owner]
    asked: set[str]  # the owners that were named, and not brought by another bundle
    # Bundles that are chosen, but not in their source, each with the owners that the source has.
    missing: dict[str, list[Owner]]
    diagnostics: list[Diagnostic]
    failed: list[Owner]  # chosen, but not among `owners`, because they cannot be read


def find_bundles(owners: Sequence[Owner], word: str) -> list[Owner]:
    """Among one source's owners. `*` is every bundle, and `all` every framework."""
    word = word.lower()
    named = [owner for owner in owners if owner.bundle.name == word]
    if found := named or [owner for owner in owners if owner.answers_to(word)][:1]:
        return found
    everything = [
        owner for owner in owners if owner.bundle.role != "personas" and not owner.bundle.remote
    ]
    if word == "all":
        return [owner for owner in everything if owner.bundle.role == "framework"] or everything
    if word == "general":
        return [o for o in everything if o.bundle.role == "addon" and o.bundle.comes_along]
    return everything if word == "*" else []


def sources_with(choices: Choices, catalog: Catalog, word: str) -> dict[str, list[Owner]]:
    """What `word` names in each source that has it. It is an error if none does."""
    found = {location: find_bundles(catalog.owners_in(location), word) for location in choices}
    if any(found.values()):
        return {location: owners for location, owners in found.items() if owners}
    known = [owner for location in choices for owner in catalog.owners_in(location)]
    places = ", ".join(dict.fromkeys(owner.source.location for owner in known))
    hint = "--source PATH adds a source; `aiwg list bundles` shows what there is"
    if looks_like_a_source(word):
        raise AiwgError(
            f"`{without_credentials(word)}` is not a bundle",
            f"for a source, run `{add_command_for(word)}`",
        )
    if cards_matching(word, catalog.cards(known)):
        hint = f"it is the name of a resource, which `--only {word}` chooses"
    elif known:
        names = [name for owner in known for name in owner.bundle.names]
        hint = f"{near_names(word, names)}\n{hint}"
    raise AiwgError(f"no bundle `{word}` in {places or 'this deployment'}", hint)


def select_bundles(choices: Choices, catalog: Catalog, utils: bool) -> Selection:
    named: dict[str, list[Owner]] = {}
    missing: dict[str, list[Owner]] = {}
    for location, choice in choices.items():
        found = {word: find_bundles(catalog.owners_in(location), word) for word in choice.bundles}
        named[location] = [owner for owners in found.values() for owner in owners]
        absent = [word for word in found if not found[word] and word != "*"]
        missing |= dict.fromkeys(absent, catalog.owners_in(location))
    with_framework = {
        location
        for location, owners in named.items()
        if any(owner.bundle.role == "framework" for owner in owners)
    }

    selected = []
    for location, choice in choices.items():
        owners = catalog.owners_in(location)
        # A project's own bundles come with a framework of any source.
        brings = bool(with_framework) if location == LOCAL else utils and location in with_framework
        along = [owner for owner in owners if brings and owner.bundle.comes_along]
        selected += _with_requirements([*named[location], *along], choice, owners)
    asked = {owner.name for owners in named.values() for owner in owners}
    sound = [owner for owner in selected if not owner.bundle.fault]
    failed = [owner for owner in selected if owner.bundle.fault]
    faults = dict.fromkeys(each for owner in failed for each in owner.bundle.diagnostics)
    return Selection(sound, asked, missing, [*faults, *_missing_dependencies(selected)], failed)


def _with_requirements(
    queue: list[Owner], choice: SourceChoice, owners: Sequence[Owner]
) -> list[Owner]:
    by_name: dict[str, Owner] = {}
    for owner in queue:
        bundle = owner.bundle
        if bundle.name not in by_name and bundle.name not in choice.without:
            by_name[bundle.name] = owner
            required = (found for word in bundle.requires for found in find_bundles(owners, word))
            queue.extend(found for found in required if not found.bundle.remote)
    return [by_name[name] for name in sorted(by_name)]


def _missing_dependencies(selected: Sequence[Owner]) -> list[Diagnostic]:
    present = {name for owner in selected for name in owner.bundle.names}
    return [
        Diagnostic(
            "dependency-missing", f"bundle {owner.name}", word, (word,), owner.bundle.root or "."
        )
        for owner in selected
        for word in owner.bundle.requires
        if word.lower() not in present
    ]


def remove_bundles(
    choices: Choices, catalog: Catalog, words: Sequence[str], utils: bool
) -> tuple[Choices, Catalog]:
    """A source goes with its last bundle, from the catalog too."""
    if not words:
        return choices, catalog
    result = dict(choices)
    for word in words:
        for location, names in _bundles_named(result, catalog, word, utils).items():
            result[location] = _without(result[location], catalog.owners_in(location), names)
            # It must stay out even where another bundle would bring it along.
            brought = [
                owner.bundle.name
                for owner in select_bundles(result, catalog, utils).owners
                if owner.source.location == location and owner.bundle.name in names
            ]
            choice = result[location]
            result[location] = choice._replace(without=(*choice.without, *brought))
            if not choice.bundles and location != LOCAL:
                del result[location]
    sources = [s for s in catalog.sources if s.location in result or s.location == STARTER]
    return result, Catalog(sources, catalog.cache)


def _bundles_named(
    choices: Choices, catalog: Catalog, word: str, utils: bool
) -> dict[str, set[str]]:
    """By source. A recorded bundle counts even if its source no longer has it."""
    selection = select_bundles(choices, catalog, utils)
    deployed = [owner.name for owner in (*selection.owners, *selection.failed)]
    named = {}
    for location, choice in choices.items():
        owners = find_bundles(catalog.owners_in(location), word)
        names = {owner.bundle.name for owner in owners if owner.name in deployed}
        if word in choice.bundles:
            names.add(word)
        if names:
            named[location] = names
    if len(named) > 1 and word not in ("all", "*"):
        places = " and ".join(named)
        raise AmbiguousError(f"`{word}` is a bundle of {places}", "name the source that is to go")
    if named:
        return named

    recorded = [name for choice in choices.values() for name in choice.bundles]
    if cards_matching(word, catalog.cards(catalog.owners)):
        hint = f"for one resource, run `aiwg deploy omp --exclude {word}`"
    elif deployed:
        hint = f"{near_names(word, [*deployed, *recorded])}\n`aiwg list sources` shows the sources"
    else:
        hint = "run `aiwg remove omp`"
    raise AiwgError(f"the bundle or source `{word}` is not deployed", hint)


def _without(choice: SourceChoice, owners: Sequence[Owner], names: set[str]) -> SourceChoice:
    """Aliases and `*` that someone typed are spelled out first."""
    spelled_out = [
        name
        for word in choice.bundles
        for name in [owner.bundle.name for owner in find_bundles(owners, word)] or [word]
    ]
    if names.isdisjoint(spelled_out):
        return choice
    staying = (name for name in spelled_out if name not in names)
    return choice._replace(bundles=tuple(dict.fromkeys(staying)))
