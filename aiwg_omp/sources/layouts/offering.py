"""The last steps of every layout: which of the found resources a bundle offers."""

import posixpath
from collections.abc import Sequence

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.sources.conventions import (
    COMPONENTS,
    KIND_FOLDERS,
    LOOSE,
    SINGULAR_FOLDERS,
    tool_folder_of,
)
from aiwg_omp.sources.dialects import GEMINI, TOOL_FOLDERS
from aiwg_omp.sources.documents import Place, header_keys
from aiwg_omp.sources.extras import left_out
from aiwg_omp.sources.files import is_below_any
from aiwg_omp.sources.model import Bundle, Resource
from aiwg_omp.sources.tree import Tree
from aiwg_omp.sources.walk import Walk
from aiwg_omp.system.files import read_bytes

_RANKS = {folder: rank for rank, folder in enumerate(("", *TOOL_FOLDERS))}


def finished(tree: Tree, bundles: Sequence[Bundle]) -> list[Bundle]:
    """Bundles of one name become one, because nothing could tell them apart."""
    by_name: dict[str, Bundle] = {}
    for bundle in bundles:
        if first := by_name.get(bundle.name):
            resources = dict.fromkeys((*first.resources, *bundle.resources))
            bundle = first._replace(resources=tuple(resources))
        by_name[bundle.name] = bundle
    return [_with_extras_apart(tree, bundle) for bundle in by_name.values()]


def _with_extras_apart(tree: Tree, bundle: Bundle) -> Bundle:
    if faults := tuple(each for each in bundle.diagnostics if each.code == "manifest-invalid"):
        # Without its manifest, a plugin might be deployed without the hooks that limit it.
        empty = bundle._replace(resources=(), hooks=(), servers=(), programs=())
        return empty._replace(diagnostics=faults, fault=True)
    found = with_mirrors_aside(bundle.resources)
    if all(resource.aside for resource in found):  # then they are all that the bundle is for
        found = [r if r.aside in ("no-header", "disabled") else r._replace(aside="") for r in found]
    return bundle._replace(
        resources=tuple(resource for resource in found if not resource.aside),
        extras=tuple(resource for resource in found if resource.aside),
        diagnostics=(*bundle.diagnostics, *_skipped_files(tree, found)),
    )


def with_mirrors_aside(
    resources: Sequence[Resource], elsewhere: Sequence[Resource] = ()
) -> list[Resource]:
    """Libraries often ship one resource in several places. `elsewhere` holds other bundles'."""
    candidates = [*resources, *elsewhere]
    if len({(r.kind, r.stem) for r in candidates}) == len(candidates):
        return list(resources)
    originals: dict[tuple[str, ...], Resource] = {}
    for resource in sorted(candidates, key=_rank):
        if not resource.aside and not resource.refusal:
            originals.setdefault(_identity(resource), resource)

    def marked(resource: Resource) -> Resource:
        original = originals.get(_identity(resource), resource)
        if resource.aside or resource.refusal or _rank(resource) == _rank(original):
            return resource
        is_copy = read_bytes(resource.file.location) == read_bytes(original.file.location)
        return resource._replace(aside="copy" if is_copy else "mirror")

    return list(map(marked, resources))


def _rank(resource: Resource) -> tuple[bool, int, bool]:
    """The lowest is the original. An installer's source code often holds a copy of all."""
    path = resource.file.path
    is_in_code = path.startswith(("src/", "cli/"))
    return is_in_code, _RANKS[tool_folder_of(path)], resource.dialect is GEMINI


def _identity(resource: Resource) -> tuple[str, ...]:
    """`git/sync` and `db/sync` are two commands."""
    folder = posixpath.basename(posixpath.dirname(resource.file.path))
    is_namespace = folder not in KIND_FOLDERS and folder not in SINGULAR_FOLDERS
    if resource.kind == PROMPT.name and is_namespace:
        return resource.kind, folder, resource.stem
    return resource.kind, resource.stem


def _skipped_files(tree: Tree, resources: Sequence[Resource]) -> list[Diagnostic]:
    if not tree.private:
        return []
    folders = {posixpath.dirname(r.file.path) for r in resources if r.kind == SKILL.name}
    paths = (path for path in sorted(tree.private) if "" in folders or is_below_any(path, folders))
    return [
        Diagnostic("token-in-file" if path in tree.with_tokens else "file-skipped", path)
        for path in paths
    ]


def strays(tree: Tree, bundles: Sequence[Bundle]) -> list[Diagnostic]:
    """What looks like a resource, and is in none of the bundles."""
    known = [resource for bundle in bundles for resource in bundle.resources]
    paths = {file.path for resource in known for file in resource.files}
    names = set(map(_identity, known))
    walk = Walk(tree, "", taken=lambda folder: f"{folder}/SKILL.md" in paths)
    try:
        walk.visit("", Place())
        found = walk.resources()
    except AiwgError:  # too large to search, which must not stop what the manifest lists
        return []
    agent_folders = {posixpath.dirname(r.file.path) for r in known if r.kind == AGENT.name}
    unknown = (
        r._replace(aside=r.aside or "unlisted")
        for r in found
        if r.file.path not in paths and _identity(r) not in names and _stands_out(r, agent_folders)
    )
    return list(left_out(unknown))


def _stands_out(resource: Resource, agent_folders: set[str]) -> bool:
    """Deep in a program's own folders, `prompts/` and `rules/` mean something else."""
    parts = resource.file.path.split("/")
    top = parts[0]
    in_plugin = top == "plugins" and len(parts) > 2 and parts[2] in COMPONENTS
    in_usual_place = top in KIND_FOLDERS or top in TOOL_FOLDERS or in_plugin
    if resource.kind == LOOSE:  # such as an agent that its plugin forgot to list
        return not resource.refusal and (
            posixpath.dirname(resource.file.path) in agent_folders
            and b"description" in header_keys(resource.file.location)
        )
    return in_usual_place or resource.kind == SKILL.name
