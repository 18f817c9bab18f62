"""Extras: resources that a source holds, but does not offer.

An extra deploys when it is named, or when it is deployed already. So a more exact reading of a
layout takes nothing away from a project.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.model import Bundle, Resource, Source

# By `Resource.aside`. An exact copy is not reported, because nothing is missing.
REASONS = {
    "copy": "",
    "disabled": "its header turns it off",
    "draft": "in a folder for drafts or retired work",
    "mirror": "another version of what is deployed",
    "no-header": "no header with a name and a description",
    "own-use": "for work on the library itself",
    "sample": "among templates or examples",
    "submodule": "a submodule that is not checked out",
    "unknown-tool": "aiwg does not know this tool's folder",
    "unlisted": "not listed in the manifest",
}
_NAMES_SHOWN = 5


def with_extras(
    source: Source,
    deployed_from: Iterable[str],
    is_named: Callable[[Resource], bool] = lambda _: False,
) -> Source:
    """Add the wanted extras to their bundles' resources, and report the others.

    `deployed_from` holds the `source` paths of the receipts.
    """
    if not any(bundle.extras for bundle in source.bundles):
        return source
    in_use = {path for origin in deployed_from for path in _with_folders(origin)}

    def complete(bundle: Bundle) -> Bundle:
        kept = [r for r in bundle.extras if r.file.path in in_use or is_named(r)]
        rest = tuple(r for r in bundle.extras if r not in kept)
        return bundle._replace(
            resources=(*bundle.resources, *kept),
            extras=rest,
            diagnostics=(*bundle.diagnostics, *left_out(rest)),
        )

    return source._replace(bundles=tuple(map(complete, source.bundles)))


def left_out(resources: Iterable[Resource]) -> Iterator[Diagnostic]:
    """One diagnostic for each folder and reason. Its item is the key of the reason."""
    groups: dict[tuple[str, str], list[str]] = {}
    for resource in resources:
        if REASONS[resource.aside]:
            path = resource.file.path.removesuffix("/SKILL.md")
            groups.setdefault((posixpath.dirname(path), resource.aside), []).append(path)
    for (folder, aside), paths in groups.items():
        if len(paths) == 1:
            yield Diagnostic("left-out", paths[0], REASONS[aside], (aside,))
            continue
        names = ", ".join(posixpath.basename(path) for path in paths[:_NAMES_SHOWN])
        if len(paths) > _NAMES_SHOWN:
            names += f" and {len(paths) - _NAMES_SHOWN} more"
        yield Diagnostic("left-out", folder or ".", f"{names}: {REASONS[aside]}", (aside,))


def _with_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]
