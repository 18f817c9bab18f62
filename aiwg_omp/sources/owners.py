"""An owner is one bundle of one source, under a name that no other owner has."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.sources.model import Bundle, Source


class Owner(NamedTuple):
    source: Source
    bundle: Bundle
    name: str  # the bundle's name; if two sources have it, `acme/skills` and `beta/skills`
    full_name: str  # the whole way to the source, then the bundle's name

    def answers_to(self, word: str) -> bool:
        """Whether `word` is the bundle's name, an alias, or an end of the full name."""
        word = word.lower()
        return word in self.bundle.names or f"/{self.full_name}".endswith(f"/{word}")


def owners_of(sources: Sequence[Source]) -> list[Owner]:
    at_hand = {b.name for source in sources for b in source.bundles if not b.remote}
    owners = [
        Owner(source, bundle, bundle.name, _full_name(source, bundle))
        for source in sources
        for bundle in source.bundles
        # A marketplace's pointer to a plugin ends where the plugin is a source itself.
        if not (bundle.remote and bundle.name in at_hand)
    ]
    counts = Counter(owner.name for owner in owners)
    return [
        owner._replace(name=_distinct_name(owner, owners)) if counts[owner.name] > 1 else owner
        for owner in owners
    ]


def _full_name(source: Source, bundle: Bundle) -> str:
    parts = [part.removesuffix(".git") for part in re.findall(r"[^/\\:]+", source.location.lower())]
    # A bundle is often named after its source's folder or repository.
    if parts[-1:] == [bundle.name]:
        parts.pop()
    return "/".join([*parts, bundle.name])


def _distinct_name(owner: Owner, owners: Sequence[Owner]) -> str:
    """The shortest end of its full name that no other owner answers to."""
    parts = owner.full_name.split("/")
    others = [other for other in owners if other is not owner]
    for length in range(2, len(parts) + 1):
        name = "/".join(parts[-length:])
        if not any(other.answers_to(name) for other in others):
            return name
    return f"{owner.source.location.lower()}/{owner.bundle.name}"
