"""The names that resources are deployed under. A whole survey would cost more than the search."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import KINDS, Kind
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import MANIFEST, parse_receipt_file, read_entries
from aiwg_omp.search.types import RESOURCE_KINDS
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.system import inputs
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import read_bytes

Origin = tuple[str, str]  # the bundle, and the path in its source


class Copy(NamedTuple):
    """A deployed resource."""

    kind: str  # a skill's file can be the origin of a prompt too
    bundle: str
    name: str
    scope: Scope

    @property
    def folder(self) -> str:
        """Of a skill."""
        return os.path.normpath(self.scope.locate(f"{self.scope.folders[self.kind]}/{self.name}"))


def deployed_origins(scopes: Sequence[Scope], cache: Cache) -> dict[str, list[Copy]]:
    """By path in a source."""
    by_path: dict[str, list[Copy]] = {}
    for scope in reversed(scopes):  # the first has the last word
        for kind in RESOURCE_KINDS:
            for name, (bundle, path) in _deployed(KINDS[kind], scope, cache):
                by_path.setdefault(path, []).append(Copy(kind, bundle, name, scope))
    return by_path


def copies_of(
    cards: Sequence[Card], origins: Mapping[str, Sequence[Copy]]
) -> dict[ResourceId, Copy]:
    return {
        card.id: copy
        for card in cards
        for copy in origins.get(card.resource.file.path, ())
        if copy.kind == card.id.kind and card.owner.answers_to(copy.bundle)
    }


def _deployed(kind: Kind, scope: Scope, cache: Cache) -> Iterator[tuple[str, Origin]]:
    folder = scope.locate(scope.folders[kind.name])
    if not kind.has_subfolders:
        tag = scope.tag_in(scope.folders[kind.name])
        for file, origin in _origins(folder, tag, cache).items():
            yield file.removesuffix(kind.main_file), origin
    elif os.path.isdir(folder):
        for name in sorted(os.listdir(folder)):
            if found := _origins(f"{folder}/{name}", "", cache).get(kind.main_file.lstrip("/")):
                yield name, found


def _origins(folder: str, tag: str, cache: Cache) -> dict[str, Origin]:
    """By file name. A damaged receipt is for `status` to report; it must not stop a search."""
    try:
        # Receipts are replaced by renaming, which changes their folder's stamp.
        stamp = inputs.stamp(folder, os.stat(folder))
        return cache.get(stamp and (folder, stamp, tag), partial(_read_origins, folder, tag))
    except (OSError, AiwgError):
        return {}


def _read_origins(folder: str, tag: str) -> dict[str, Origin]:
    path = f"{folder}/{MANIFEST}"
    if not stat.S_ISREG(os.lstat(path).st_mode):
        return {}
    receipts = read_entries(parse_receipt_file(read_bytes(path), path), path, tag)
    present = {name: receipts.get(name) for name in os.listdir(folder)}
    return {name: (r.get("bundle", ""), r.get("source", "")) for name, r in present.items() if r}
