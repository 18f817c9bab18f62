"""AIWG's templates, flows and behaviors. They have a cache and an index of their own."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from aiwg_omp.search.collection import Collection
from aiwg_omp.sources.aiwg_root import CODE, aiwg_root_of
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.dialects import AIWG
from aiwg_omp.sources.model import Bundle, Facts, Owner, Resource, ResourceId, Source
from aiwg_omp.system.cache import Cache

# For what lies in an AIWG root outside every bundle.
ROOT_BUNDLE = Bundle("aiwg", "personas", (), folder=CODE)


def open_materials(key: str, owners: Sequence[Owner]) -> Collection:
    cache = Cache(f"materials of {key}")
    by_source: dict[str, list[Owner]] = {}
    for owner in owners:
        if owner.bundle.folder is not None:
            by_source.setdefault(owner.source.root, []).append(owner)
    cards = [card for its_owners in by_source.values() for card in _cards(its_owners, cache)]
    collection = Collection(f"materials of {key}", cards, cache)
    cache.save()
    return collection


def _cards(owners: Sequence[Owner], cache: Cache) -> Iterator[Card]:
    """`owners` are of one source."""
    source = owners[0].source
    if aiwg_root_of(source) == source.root:
        owners = [*owners, Owner(source, ROOT_BUNDLE, ROOT_BUNDLE.name, ROOT_BUNDLE.name)]
    by_folder = {owner.bundle.folder or "": owner for owner in owners}
    rows = cache.get_recorded((source.root, *by_folder), partial(_walk, source, list(by_folder)))
    seen: Counter[tuple[str, str, str]] = Counter()
    for folder, kind, stem, name, description, file in rows:
        owner, place = by_folder[folder], (folder, kind, name.lower())
        seen[place] += 1
        yield Card(
            ResourceId(source.location, owner.name, kind, name, seen[place]),
            owner,
            Resource(kind, stem, owner.bundle.name, AIWG, file),
            Facts(name, description=description),
        )


def _walk(source: Source, folders: Sequence[str]) -> list[tuple[Any, ...]]:
    from aiwg_omp.search.material_files import find_materials  # a warm run is spared this stage

    return find_materials(source, folders)
