"""Patterns over ids: `name`, `kind/name` or `bundle/kind/name`, each part a glob. Pure."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from aiwg_omp.omp.kinds import KIND_WORDS
from aiwg_omp.sources.catalog import Card


class Pattern(NamedTuple):
    bundle: str
    kind: str
    name: str

    @property
    def is_exact(self) -> bool:
        return not any(character in self.name for character in "*?[")


@cache
def parse_pattern(text: str) -> Pattern:
    *place, name = text.lower().split("/")
    kind = place.pop() if place else "*"
    return Pattern("/".join(place) or "*", KIND_WORDS.get(kind, kind), name)


def matches(text: str, card: Card) -> bool:
    """A resource answers to the name in its header, and to that of its file or folder."""
    pattern, owner = parse_pattern(text), card.owner
    name = card.id.name.lower()
    return (
        fnmatchcase(card.id.kind, pattern.kind)
        and (
            fnmatchcase(name, pattern.name)
            or fnmatchcase(card.resource.stem.lower(), pattern.name)
            or pattern.name == f"{name}~{card.id.number}"
        )
        and (fnmatchcase(owner.bundle.name, pattern.bundle) or owner.answers_to(pattern.bundle))
    )


def matches_prefixed(text: str, card: Card) -> bool:
    """A prefixed name counts only in full: `sdlc*` is not meant for all of that bundle."""
    pattern = parse_pattern(text)
    if "-" not in pattern.name:
        return False
    prefixed = [f"{prefix}-{card.id.name}".lower() for prefix in card.prefixes]
    return pattern.name in prefixed and matches(f"{pattern.bundle}/{pattern.kind}/*", card)


def cards_matching(text: str, cards: Iterable[Card]) -> list[Card]:
    return [card for card in cards if matches(text, card)]
