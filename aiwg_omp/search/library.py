"""The answers of `list`, `discover` and `show`, as data."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.search.collection import Collection
from aiwg_omp.search.deployed import Copy
from aiwg_omp.search.materials import open_materials
from aiwg_omp.search.types import MATERIAL_KINDS, TYPE_WORDS
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.files import read_bytes

Row = dict[str, Any]


class Library:
    def __init__(
        self,
        catalog: Catalog,
        choices: Mapping[str, SourceChoice],
        collection: Collection,
        precedence: Precedence,
        copies: Mapping[ResourceId, Copy],
        problems: Sequence[AiwgError],
        notices: Sequence[AiwgError],
    ) -> None:
        self.catalog = catalog
        self.choices = choices  # by the source's location
        self.collection = collection
        self.precedence = precedence
        self.copies = copies
        self.problems = problems  # sources that had to be left out
        self.notices = notices  # deployments that are not taken over yet

    @cached_property
    def materials(self) -> Collection:
        """Templates, flows and behaviors. Only a question that may be about them pays for them."""
        return open_materials(self.collection.key, self.catalog.owners)

    def find(self, name: str, kind: str = "", *, first: bool = False) -> Card:
        found = self._look_up(name, kind)
        if not found:
            names = [self.precedence.name_of(card) for card in self._cards(kind)]
            hints = [f"there is {card.id}" for card in self._look_up(name)]
            if names and not hints:
                hints = [near_names(name, names)]
            raise AiwgError(
                f"no {kind or 'resource'} is called `{name}`",
                "\n".join([*hints, "`aiwg discover PHRASE` searches by what a resource does"]),
            )
        if len(found) > 1 and not first:
            ids = [str(card.id) for card in found]
            raise AmbiguousError(
                "\n  ".join([f"`{name}` fits {len(found)} resources", *ids]),
                "pass one of these ids, or --first",
                ambiguous=True,
                name=name,
                matches=[self.row(card) for card in found],
            )
        return found[0]

    def how_to_read(self, resource_id: str) -> str:
        """The plainest way to this very resource."""
        card = self.find(resource_id)
        command = f"aiwg show {card.id.kind} {self._words_for(card)}"
        if card.id.kind == SKILL.name and card.id in self.copies:
            return f"skill://{self.copies[card.id].name} in OMP, or {command}"
        return command

    def is_file(self, name: str) -> bool:
        """Whether `name` means a file of a source, and not a resource."""
        if os.path.isabs(path := name.removeprefix("@")):
            return not self._look_up(name)
        return path.startswith(("$AIWG_ROOT", "${AIWG_ROOT}"))

    def resources(self, kind: str) -> list[Row]:
        rows = map(self.row, self._cards(kind))
        return sorted(rows, key=lambda row: (row["type"], row["name"].lower()))

    def bundles(self) -> list[Row]:
        """A bundle counts as deployed if any of its resources is."""
        in_use = {resource_id.bundle for resource_id in self.precedence.deployed}
        return [
            {
                "name": name,
                "source": source.location,
                "role": bundle.role,
                "description": bundle.description,
                "aliases": sorted(set(bundle.names) - {name}),
                "counts": Counter(sorted(resource.kind for resource in bundle.resources)),
                "installed": name in in_use,
            }
            for source, bundle, name, _ in self.catalog.owners
        ]

    def sources(self) -> list[Row]:
        bundles = self.bundles()
        rows = []
        for location, choice in self.choices.items():
            its_own = [row for row in bundles if row["source"] == location]
            deployed = [row["name"] for row in its_own if row["installed"]]
            if its_own:
                pin = {"ref": choice.ref or None, "commit": choice.commit or None}
                names = {"bundles": [row["name"] for row in its_own], "deployedBundles": deployed}
                rows.append({"source": location, **pin, **names, "installed": bool(deployed)})
        return rows

    def row(self, card: Card) -> Row:
        """Under the names that AIWG's JSON has for them."""
        blurb = self.collection_of(card.id.kind).blurbs[card.id]
        row = {
            "id": str(card.id),
            "type": card.id.kind,
            "name": self.precedence.name_of(card),
            "title": blurb.title,
            "description": card.facts.description,
            "triggers": blurb.triggers,
            "kernel": card.facts.kernel,
            "installed": card.id in self.precedence.deployed,
            "path": card.resource.file.location,
            "provenance": {"source": card.id.source, "bundle": card.id.bundle},
        }
        if blurb.has_script:
            row |= {"executable": True, "run_hint": f"aiwg run skill {self._words_for(card)}"}
        if card.facts.fault:
            row["problem"] = card.facts.fault
        return row

    def folder_of(self, skill: Card) -> str:
        """Where its scripts and other files are. Empty for a skill that is a lone file."""
        if copy := self.copies.get(skill.id):
            return copy.folder
        return "" if skill.folder is None else os.path.dirname(skill.resource.file.location)

    def collection_of(self, kind: str) -> Collection:
        return self.materials if kind in MATERIAL_KINDS else self.collection

    def _cards(self, kind: str) -> list[Card]:
        return [card for card in self.collection_of(kind).cards if kind in ("", card.id.kind)]

    def _look_up(self, name: str, kind: str = "") -> list[Card]:
        """Without a kind, a resource comes before a template of its name."""
        found = look_up(self.collection_of(kind), self.precedence, name, kind)
        return found if found or kind else look_up(self.materials, self.precedence, name)

    def _words_for(self, card: Card) -> str:
        """Its name if that is enough to mean it, and else its id."""
        name = self.precedence.name_of(card)
        is_enough = [each.id for each in self._look_up(name, card.id.kind)] == [card.id]
        return shlex.quote(name if is_enough else str(card.id))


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
