"""The resources that a search covers. A file is read again only when it changes."""

import marshal
from collections.abc import Sequence
from functools import partial

from aiwg_omp.errors import Unreadable
from aiwg_omp.search.texts import Blurb, Passages
from aiwg_omp.sources.catalog import Card
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.progress import tracked
from aiwg_omp.system.spool import Spool

MEMORY_BYTES = 4 * 2**20


class Collection:
    def __init__(self, key: str, cards: Sequence[Card], cache: Cache) -> None:
        self.key = key  # names its index in the cache
        self.cards = cards
        self._cache = cache
        self._just_read = Spool(MEMORY_BYTES)
        self.blurbs = {card.id: self._blurb(card) for card in tracked(self.cards, "reading")}

    def passages(self, card: Card) -> Passages:
        if packed := self._just_read.get(card.resource.file.location):
            return Passages._make(marshal.loads(packed))
        return _read_texts(card)[1]

    def _blurb(self, card: Card) -> Blurb:
        file = card.resource.file
        key = file.version and ("blurb", file.version, card.id.kind, card.id.name)
        return self._cache.get(key, partial(self._read, card))

    def _read(self, card: Card) -> Blurb:
        blurb, passages = _read_texts(card)
        self._just_read.put(card.resource.file.location, marshal.dumps(tuple(passages)))
        return blurb


def _read_texts(card: Card) -> tuple[Blurb, Passages]:
    if card.facts.fault:
        return Blurb(), Passages()
    from aiwg_omp.search.reading import read_texts  # a warm search needs no YAML parser

    try:
        return read_texts(card)
    except (Unreadable, OSError):  # it changed since its card was made
        return Blurb(), Passages()
