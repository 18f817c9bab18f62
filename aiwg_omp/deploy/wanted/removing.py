"""What `remove BUNDLE` does to the choices."""

from collections.abc import Sequence

from aiwg_omp.config.model import LOCAL, STARTER, SourceChoice
from aiwg_omp.deploy.wanted.bundles import find_bundles, select_bundles
from aiwg_omp.deploy.wanted.sources import Choices
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.owners import Owner
from aiwg_omp.sources.patterns import cards_matching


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
