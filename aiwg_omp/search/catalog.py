"""Every resource of some sources, with its name. A file is read again only when it changes."""

import marshal
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from aiwg_omp.sources.model import Bundle, Resource, Source, Unreadable
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.progress import tracked
from aiwg_omp.system.spool import Spool

SEARCHED_KINDS = ("agent", "prompt", "rule", "skill")
MEMORY_BYTES = 4 * 2**20


class Card(NamedTuple):
    name: str
    title: str = ""
    description: str = ""
    triggers: tuple[str, ...] = ()
    kernel: bool = False
    digest: str = ""
    fault: str = ""  # why nothing but the name is known


class Passages(NamedTuple):
    """Text that only the search index needs."""

    usage: str = ""
    headings: str = ""
    body: str = ""


class Entry(NamedTuple):
    id: str  # `bundle/kind/name`, as --only and --exclude spell it
    source: Source
    bundle: Bundle
    resource: Resource
    card: Card


class Catalog:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.key = "\n".join(source.root for source in sources if source.bundles)
        self._just_read = Spool(MEMORY_BYTES)
        self.entries: list[Entry] = []
        cache = Cache(f"cards of {self.key}")
        seen: Counter[str] = Counter()
        found = [
            (source, bundle, resource)
            for source in sources
            for bundle in source.bundles
            for resource in bundle.resources
            if resource.kind in SEARCHED_KINDS
        ]
        for source, bundle, resource in tracked(found, "reading"):
            card = self._card(resource, cache)
            label = f"{bundle.name}/{resource.kind}/{card.name}".lower()
            seen[label] += 1
            unique = label if seen[label] == 1 else f"{label}~{seen[label]}"
            self.entries.append(Entry(unique, source, bundle, resource, card))
        cache.save()

    def passages(self, entry: Entry) -> Passages:
        location = entry.resource.file.location
        if packed := self._just_read.get(location):
            return Passages._make(marshal.loads(packed))
        from aiwg_omp.search.card import read_card

        try:
            return Passages() if entry.card.fault else read_card(entry.resource)[1]
        except (Unreadable, OSError):  # changed since its card was made
            return Passages()

    def _card(self, resource: Resource, cache: Cache) -> Card:
        if resource.refusal:
            return Card(resource.stem, fault=resource.refusal)
        file = resource.file
        key = file.stamp and (file.location, file.stamp, resource.kind, resource.stem)
        read = partial(self._read, resource)
        try:
            return Card._make(cache.get(key, read))
        except OSError as error:
            return Card(resource.stem, fault=error.strerror or "cannot be read")

    def _read(self, resource: Resource) -> tuple[object, ...]:
        from aiwg_omp.search.card import read_card

        try:
            card, passages = read_card(resource)
            self._just_read.put(resource.file.location, marshal.dumps(tuple(passages)))
        except Unreadable as fault:
            card = Card(resource.stem, fault=str(fault))
        return tuple(card)
