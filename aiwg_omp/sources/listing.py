"""A folder's bundles. It is walked again only if something that the walk saw has changed."""

from functools import partial
from typing import Any

from aiwg_omp.config.model import STARTER, SourceChoice, location_of
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.addresses import is_git
from aiwg_omp.sources.model import Bundle, Resource, Source, SourceFile
from aiwg_omp.sources.seen import Seen
from aiwg_omp.system.cache import Cache

Plain = tuple[Any, ...]  # a record as the cache can hold it


def read_folder(choice: SourceChoice, cache: Cache | None, root: str, name: str) -> Source:
    """`name` is for a bundle that does not name itself."""
    walk = partial(_walk, choice, root, name)
    key = ("walk", location_of(choice), root, name, repr(choice.entry))
    _, source = cache.get_if(key, _still_holds, walk) if cache else walk()
    location, real_root, bundles, diagnostics, left_out = source
    return Source(
        location,
        real_root,
        tuple(_bundle(*bundle) for bundle in bundles),
        tuple(map(Diagnostic._make, diagnostics)),
        left_out,
        _is_fetched(choice),
    )


def _still_holds(known: tuple[Plain, Plain]) -> bool:
    return Seen(*known[0]).is_unchanged()


def _walk(choice: SourceChoice, root: str, name: str) -> tuple[Plain, Plain]:
    from aiwg_omp.sources import layouts, tree  # a warm run is spared this whole stage

    files = tree.Tree(root, fetched=_is_fetched(choice))
    source = layouts.read_layout(files, location_of(choice), name, choice.entry)
    bundles = [_plain_bundle(bundle) for bundle in source.bundles]
    diagnostics = list(map(tuple, source.diagnostics))
    return tuple(files.seen), (source.location, source.root, bundles, diagnostics, source.left_out)


def _is_fetched(choice: SourceChoice) -> bool:
    return is_git(choice) or choice.source == STARTER


def _plain_bundle(bundle: Bundle) -> Plain:
    return (
        tuple(bundle._replace(resources=(), extras=(), diagnostics=(), remote=None)),
        list(map(plain_resource, bundle.resources)),
        list(map(plain_resource, bundle.extras)),
        list(map(tuple, bundle.diagnostics)),
        bundle.remote and tuple(bundle.remote),
    )


def _bundle(
    fields: Plain, resources: Plain, extras: Plain, diagnostics: Plain, remote: Plain | None
) -> Bundle:
    return Bundle._make(fields)._replace(
        resources=tuple(_resource(*resource) for resource in resources),
        extras=tuple(_resource(*resource) for resource in extras),
        diagnostics=tuple(map(Diagnostic._make, diagnostics)),
        remote=SourceChoice._make(remote) if remote else None,
    )


def plain_resource(resource: Resource) -> Plain:
    kind, stem, bundle, dialect, file, support, *rest = resource
    files = [(inner, tuple(each)) for inner, each in support]
    return (kind, stem, bundle, dialect, tuple(file), files, *rest)


def _resource(
    kind: str, stem: str, bundle: str, dialect: str, file: Plain, support: Plain, *rest: str
) -> Resource:
    files = tuple((inner, SourceFile(*each)) for inner, each in support) if support else ()
    return Resource(kind, stem, bundle, dialect, SourceFile(*file), files, *rest)
