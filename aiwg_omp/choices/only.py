"""What `--only` does to the choices. Naming a new bundle or a skill takes nothing else away."""

from collections.abc import Sequence

from aiwg_omp.choices.bundles import find_bundles, select_bundles
from aiwg_omp.choices.opening import Choices
from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import without_curly_quotes
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.catalog import Card, Catalog, shortcuts_to
from aiwg_omp.sources.patterns import cards_matching, parse_pattern

EVERYTHING = "*"


def apply_only(
    before: Choices,
    choices: Choices,
    catalog: Catalog,
    request: Request,
    aimed: Sequence[str],
    utils: bool,
) -> tuple[Choices, list[str]]:
    """`before` lacks the bundles that this command adds. Also returns notes for the operator."""
    if not request.only and not request.bundles:
        return choices, []
    earlier = select_bundles(before, catalog, utils).owners
    cards = catalog.cards(select_bundles(choices, catalog, utils).owners)
    matched = {
        typed: cards_matching(typed, cards) or cards_matching(typed, shortcuts_to(cards))
        for typed in request.only
    }
    for typed, fitting in matched.items():
        if not fitting:
            raise matches_nothing(f"--only {typed}", typed, cards, catalog)

    result, notes = dict(choices), []
    for location, choice in choices.items():
        here = {t: [card for card in matched[t] if card.id.source == location] for t in matched}
        if not aimed:
            here = {typed: fitting for typed, fitting in here.items() if fitting}
        if location not in aimed and (aimed or not here):
            continue
        had = [owner.bundle.name for owner in earlier if owner.source.location == location]
        owners = catalog.owners_in(location)
        named = [o.bundle.name for word in request.bundles for o in find_bundles(owners, word)]
        added = [name for name in named if name not in had]

        kept_whole = []
        if not here and choice.only:
            kept_whole = [f"{name}/*/*" for name in added]
        elif here and had and not choice.only:
            if named and named == added:
                kept_whole = [f"{name}/*/*" for name in had]
            elif all(
                _were_left_out(cards) or (not request.sources and _are_skills(cards))
                for cards in here.values()
            ):
                kept_whole = [EVERYTHING]
            elif EVERYTHING not in here:
                notes.append(f"--only has narrowed {location}; `--only '*'` undoes that")
        patterns = [*choice.only, *kept_whole, *(_as_recorded(t, here[t]) for t in here)]
        result[location] = choice._replace(only=tuple(dict.fromkeys(patterns)))
    return result, notes


def asks_for_skills(text: str) -> bool:
    """Whether the skills that an `only` pattern matches deploy, even those that stay otherwise."""
    pattern = parse_pattern(text)
    return pattern.is_exact or pattern.kind == SKILL.name


def matches_nothing(shown: str, text: str, chosen: Sequence[Card], catalog: Catalog) -> AiwgError:
    without_curly_quotes(text, shown.partition(" ")[0])
    if elsewhere := cards_matching(text, catalog.cards(catalog.owners)):
        hint = f"the bundle {elsewhere[0].owner.name} has it: name that bundle too"
    else:
        hint = near_names(parse_pattern(text).name, [card.id.name for card in chosen])
    return AiwgError(f"{shown} matches nothing in the chosen bundles", hint)


def _are_skills(cards: Sequence[Card]) -> bool:
    return bool(cards) and all(card.kind is SKILL for card in cards)


def _were_left_out(cards: Sequence[Card]) -> bool:
    """Whoever names such a resource wants it as well, and not in place of the library."""
    return bool(cards) and all(card.resource.aside or card.facts.unpublished for card in cards)


def _as_recorded(typed: str, fitting: Sequence[Card]) -> str:
    """A glob that matches only skills means skills, also when an agent matches it one day."""
    pattern = parse_pattern(typed)
    if asks_for_skills(typed) or pattern.name == EVERYTHING or not _are_skills(fitting):
        return typed
    return f"{pattern.bundle}/{SKILL.name}/{pattern.name}".removeprefix("*/")
