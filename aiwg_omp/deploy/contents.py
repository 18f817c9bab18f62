"""What a plan deploys, seen as resources and not as files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.build.references import Resolver
from aiwg_omp.sources.catalog import Card


class Deployed(NamedTuple):
    card: Card
    name: str  # as OMP knows it
    path: str  # of its main file
    tokens: int  # what it adds to every request
    hidden: bool = False  # a skill that OMP does not list


class Contents(NamedTuple):
    resources: Sequence[Deployed] = ()
    bundles: Mapping[str, tuple[str, ...]] = {}  # each with the words that name it
    skills_not_copied: int = 0
    in_place: Sequence[Card] = ()  # the project's own, which OMP loads where they are
    resolver: Resolver | None = None  # it knows what their references lead to

    @property
    def counts(self) -> Counter[str]:
        """By kind."""
        return Counter(each.card.id.kind for each in self.resources)
