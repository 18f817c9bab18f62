"""Which of several resources keeps the name that they share. Deploy and search both ask here."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.system.filenames import fold


class Precedence(NamedTuple):
    prefer: Sequence[str] = ()  # bundles, as the config lists them
    plain_names: Mapping[str, str] = {}  # by label, the bundle that the config gives the name
    deployed: Mapping[ResourceId, str] = {}  # the name that each is deployed under now
    asked: Container[str] = ()  # owners that were chosen by name

    def name_of(self, card: Card) -> str:
        return self.deployed.get(card.id, card.id.name)

    def of(self, card: Card) -> tuple[int, ...]:
        """The lowest keeps the name."""
        owner = card.owner
        return (
            self.by_preference(card),
            not owner.answers_to(self.plain_names.get(fold(card.label), "")),
            self.deployed.get(card.id) != card.id.name,
            owner.bundle.role != "framework",
            owner.name not in self.asked,
            owner.bundle.role in ("personas", "kernel"),
            bool(card.resource.refusal),
        )

    def by_preference(self, card: Card) -> int:
        """The first part of the order. It is the operator's word, so it can end a clash."""
        for place, word in enumerate(self.prefer):
            if card.owner.answers_to(word):
                return place
        if card.id.name in card.owner.bundle.overrides:
            return len(self.prefer)
        return len(self.prefer) + 1
