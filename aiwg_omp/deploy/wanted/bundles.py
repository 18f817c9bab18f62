"""Which bundles the choices bring. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.config.model import LOCAL, SourceChoice
from aiwg_omp.deploy.wanted.sources import Choices
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.sources.addresses import without_credentials
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.guesses import add_command_for, looks_like_a_source
from aiwg_omp.sources.owners import Owner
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
        Diagnostic("dependency-missing", f"bundle {owner.name}", word)
        for owner in selected
        for word in owner.bundle.requires
        if word.lower() not in present
    ]
