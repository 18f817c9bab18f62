"""Which resource a name means."""

from collections.abc import Callable, Sequence

from aiwg_omp.search.collection import Collection
from aiwg_omp.search.types import MATERIAL_KINDS, TYPE_WORDS
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.files import read_bytes


def look_up(
    collection: Collection, precedence: Precedence, typed: str, kind: str = ""
) -> list[Card]:
    """More than one result means that the name is ambiguous."""
    word = typed.strip().lower()
    first, slash, rest = word.partition("/")
    if slash and first in TYPE_WORDS and kind in ("", TYPE_WORDS[first]):
        kind, name = TYPE_WORDS[first], rest
    else:
        name = word
    spellings: list[Callable[[Card], bool]] = [
        lambda c: bool(slash) and str(c.id) == word,
        lambda c: bool(slash) and _is_shorter_id(word, c),
        lambda c: name in (precedence.name_of(c).lower(), c.id.name.lower()),
        lambda c: c.resource.stem.lower() == name.removesuffix(".md"),
        lambda c: name in (f"{c.owner.bundle.name}{sign}{c.id.name}".lower() for sign in "-:/"),
        lambda c: word in (c.resource.file.path.lower(), c.resource.file.location.lower()),
        lambda c: c.id.kind in MATERIAL_KINDS and _ends_its_path(name, c),
        lambda c: bool(word) and collection.blurbs[c.id].title.lower() == word,
    ]
    candidates = [card for card in collection.cards if kind in ("", card.id.kind)]
    for fits in spellings:
        by_kind: dict[str, list[Card]] = {}
        for card in filter(fits, candidates):
            by_kind.setdefault(card.id.kind, []).append(card)
        if by_kind:
            return [
                c for group in by_kind.values() for c in _keepers(group, collection, precedence)
            ]
    return []


def _is_shorter_id(word: str, card: Card) -> bool:
    """A deployed prompt holds an id, which grows when another source brings the same bundle."""
    bundle, _, rest = word.rpartition(f"/{card.id.kind}/")
    return bool(bundle) and str(card.id).endswith(f"/{rest}") and card.owner.answers_to(bundle)


def _ends_its_path(name: str, card: Card) -> bool:
    """`management/risk-list` means `templates/management/risk-list-template.md`."""
    path = f"/{card.resource.file.path.lower()}"
    bare = path.rpartition(".")[0]
    spellings = (path, bare, bare.removesuffix(f"-{card.id.kind}"))
    return any(spelling.endswith(f"/{name}") for spelling in spellings)


def _keepers(
    namesakes: Sequence[Card], collection: Collection, precedence: Precedence
) -> list[Card]:
    """Those with the best right to the name. Identical ones count once."""
    best = min(map(precedence.of, namesakes))
    kept: list[Card] = []
    for card in namesakes:
        if precedence.of(card) == best and not any(_identical(card, k, collection) for k in kept):
            kept.append(card)
    return kept


def _identical(one: Card, other: Card, collection: Collection) -> bool:
    if one.facts.fault or collection.blurbs[one.id].digest != collection.blurbs[other.id].digest:
        return False
    ours, theirs = dict(one.resource.support), dict(other.resource.support)
    try:
        return ours.keys() == theirs.keys() and all(
            read_bytes(ours[path].location) == read_bytes(theirs[path].location) for path in ours
        )
    except OSError:
        return False
