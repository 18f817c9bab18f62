"""Which resource a name means."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from aiwg_omp.config.model import STARTER
from aiwg_omp.omp.kinds import KIND_WORDS
from aiwg_omp.search.catalog import Entry
from aiwg_omp.system.files import read_bytes

if TYPE_CHECKING:
    from aiwg_omp.search.ranking import Hit

CLOSE = 0.8  # of the best namesake's score


class Claims(NamedTuple):
    """What a deployment has settled about names."""

    deployed: Mapping[str, str] = {}  # by id, the name that it is deployed under
    plain_names: Mapping[str, str] = {}
    prefer: Sequence[str] = ()

    def name(self, entry: Entry) -> str:
        return self.deployed.get(entry.id, entry.card.name)


def look_up(entries: Sequence[Entry], claims: Claims, typed: str, kind: str = "") -> list[Entry]:
    """More than one result means that the name is ambiguous."""
    word = typed.strip().lower()
    first, slash, rest = word.partition("/")
    if slash and first in KIND_WORDS and kind in ("", KIND_WORDS[first]):
        kind, name = KIND_WORDS[first], rest
    else:
        name = word
    spellings: list[Callable[[Entry], bool]] = [
        lambda e: e.id == word,
        lambda e: name in (claims.name(e).lower(), e.card.name.lower()),
        lambda e: e.resource.stem.lower() == name.removesuffix(".md"),
        lambda e: name in (f"{e.bundle.name}{sign}{e.card.name}".lower() for sign in "-:/"),
        lambda e: word in (e.resource.file.path.lower(), e.resource.file.location.lower()),
        lambda e: bool(word) and e.card.title.lower() == word,
    ]
    candidates = [entry for entry in entries if kind in ("", entry.resource.kind)]
    for fits in spellings:
        if found := list(filter(fits, candidates)):
            kinds = dict.fromkeys(entry.resource.kind for entry in found)
            groups = ([entry for entry in found if entry.resource.kind == k] for k in kinds)
            return [entry for group in groups for entry in _keepers(group, claims, name)]
    return []


def distinct(hits: Sequence["Hit"], claims: Claims) -> list["Hit"]:
    """One hit for each kind and name: the one that keeps the name, unless another fits better."""
    groups: dict[tuple[str, str], list[Hit]] = {}
    for hit in hits:
        groups.setdefault((hit.entry.resource.kind, claims.name(hit.entry).lower()), []).append(hit)
    kept = []
    for (_, name), group in groups.items():
        close = [hit for hit in group if hit.score >= CLOSE * group[0].score]
        kept.append(min(close, key=lambda hit: _standing(hit.entry, claims, name)))
    return sorted(kept, key=lambda hit: -hit.score)


def _keepers(namesakes: Sequence[Entry], claims: Claims, name: str) -> list[Entry]:
    if len(namesakes) == 1:
        return list(namesakes)
    standings = [_standing(entry, claims, name) for entry in namesakes]
    kept: list[Entry] = []
    for entry, standing in zip(namesakes, standings, strict=True):
        if standing == min(standings) and not any(_identical(entry, other) for other in kept):
            kept.append(entry)
    return kept


def _standing(entry: Entry, claims: Claims, name: str) -> tuple[int, ...]:
    """The lowest keeps the name."""
    bundle = entry.bundle
    return (
        claims.deployed.get(entry.id, "").lower() != name,
        claims.plain_names.get(f"{entry.resource.kind}/{name}") != bundle.name,
        entry.id not in claims.deployed,
        bundle.place_in(claims.prefer),
        entry.card.name not in bundle.overrides,
        bundle.role == "personas" or entry.source.location == STARTER,
        bool(entry.resource.refusal),
    )


def _identical(one: Entry, other: Entry) -> bool:
    if one.card.fault or one.card.digest != other.card.digest:
        return False
    ours, theirs = dict(one.resource.support), dict(other.resource.support)
    try:
        return ours.keys() == theirs.keys() and all(
            read_bytes(ours[path].location) == read_bytes(theirs[path].location) for path in ours
        )
    except OSError:
        return False
