"""A folder's bundles. It is walked again only if something that the walk saw has changed."""

from functools import partial
from typing import Any

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.model import Bundle, Resource, SourceFile
from aiwg_omp.system.cache import Cache, Stamp, are_unchanged

Plain = tuple[Any, ...]  # a record as the cache can hold it


def bundles_in(root: str, name: str, cache: Cache | None) -> list[Bundle]:
    walk = partial(_walk, root, name)
    key = ("walk", root, name)
    _, bundles = cache.get_if(key, lambda known: are_unchanged(known[0]), walk) if cache else walk()
    return [_bundle(*bundle) for bundle in bundles]


def _walk(root: str, name: str) -> tuple[dict[str, Stamp | None], list[Plain]]:
    from aiwg_omp.sources.layouts import read_bundles
    from aiwg_omp.sources.tree import Tree

    tree = Tree(root)
    bundles = [_plain(bundle) for bundle in read_bundles(tree, name)]
    return tree.stamps, bundles


def _plain(bundle: Bundle) -> Plain:
    resources = [
        (*r[:4], tuple(r.file), [(inner, tuple(file)) for inner, file in r.support], r.refusal)
        for r in bundle.resources
    ]
    fields = tuple(bundle._replace(resources=(), diagnostics=()))
    return fields, resources, list(map(tuple, bundle.diagnostics))


def _bundle(fields: Plain, resources: list[Plain], diagnostics: list[Plain]) -> Bundle:
    return Bundle._make(fields)._replace(
        resources=tuple(_resource(*resource) for resource in resources),
        diagnostics=tuple(map(Diagnostic._make, diagnostics)),
    )


def _resource(
    kind: str, stem: str, bundle: str, dialect: str, file: Plain, support: Plain, refusal: str
) -> Resource:
    files = tuple((inner, SourceFile(*each)) for inner, each in support) if support else ()
    return Resource(kind, stem, bundle, dialect, SourceFile(*file), files, refusal)
