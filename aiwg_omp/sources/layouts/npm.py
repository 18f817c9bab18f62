"""What a `package.json` declares for OMP or pi, under its key `omp` or `pi`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.sources.conventions import KIND_FOLDERS, PROJECT_FOLDERS
from aiwg_omp.sources.dialects import OMP, PI
from aiwg_omp.sources.documents import Place
from aiwg_omp.sources.files import is_below_any
from aiwg_omp.sources.layouts.manifests import path_from, read_manifest, section, strings
from aiwg_omp.sources.model import Resource
from aiwg_omp.sources.packages import members, read_extension, read_package
from aiwg_omp.sources.tree import Tree, join
from aiwg_omp.sources.walk import Walk
from aiwg_omp.system.files import read_bytes

PACKAGE = "package.json"
_INDEX_FILES = frozenset({"index.ts", "index.js"})
# An import of `./x`, or a way to find the files around the script.
_REACHES_OUT = (
    rb"""(?:from|import|require)\s*\(?\s*["']\.\.?/|import\.meta\.(?:url|dir)|__dirname"""
)
_REACHES_UP = rb"""["']\.\.["'/]"""


def visit_declared(walk: Walk) -> None:
    package = read_manifest(walk.tree, PACKAGE)[0]
    dialect = OMP if section(package, "omp") else PI
    for key, kind in KIND_FOLDERS.items():
        for path in _paths(walk.tree, "", _declared(package).get(key)):
            walk.visit(path, Place(kind, dialect))


def as_declared(tree: Tree, bundle: str, found: Sequence[Resource]) -> list[Resource]:
    """With the declared extensions. Where a kind has a list, what it leaves out is an extra."""
    declared = _declared(read_manifest(tree, PACKAGE)[0])
    listed: dict[str, set[str]] = {}
    excluded = []
    for key, kind in KIND_FOLDERS.items():
        if paths := _paths(tree, "", declared.get(key)):
            listed.setdefault(kind, set()).update(paths)
            excluded += _exclusions("", declared[key])

    def marked(resource: Resource) -> Resource:
        path, paths = resource.file.path, listed.get(resource.kind, {""})
        is_listed = "" in paths or is_below_any(path, paths)
        if resource.aside or (is_listed and not _matches(path, excluded)):
            return resource
        return resource._replace(aside="unlisted")

    extensions = declared_extensions(tree, "", bundle)
    packed = {file.path for extension in extensions for file in extension.files}
    others = (r for r in found if r.kind != EXTENSION.name or r.file.path not in packed)
    return [*map(marked, others), *extensions]


def declared_extensions(tree: Tree, folder: str, bundle: str) -> list[Resource]:
    """Each by itself if all can stand alone. Otherwise the package is one extension."""
    package = read_manifest(tree, join(folder, PACKAGE))[0]
    patterns = _declared(package).get(EXTENSION.folder)
    paths = [
        path
        for listed in _paths(tree, folder, patterns)
        for path in _entry_points(tree, listed)
        if not _matches(path, _exclusions(folder, patterns))
    ]
    entries = [(path, entry) for path in paths if (entry := tree.entry(path))]
    singles = [found for each in entries if (found := read_extension(tree, *each, bundle))]
    if folder not in paths and all(map(_stands_alone, singles)):
        return [r._replace(stem=bundle) if r.stem == "index" else r for r in singles]
    tops = dict.fromkeys([join(folder, PACKAGE), *paths, *_published(tree, folder, package)])
    files = dict(member for top in tops if top != folder for member in members(tree, top))
    whole = read_package(tree, folder, "", files.items(), Place(EXTENSION.name, OMP), bundle)
    return [whole._replace(stem=bundle)] if whole else []


def _declared(package: dict[str, Any]) -> dict[str, Any]:
    return section(package, "omp") or section(package, "pi")


def _entry_points(tree: Tree, path: str) -> list[str]:
    """A folder with no index file holds several extensions."""
    if tree.is_folder(path) and _INDEX_FILES.isdisjoint(tree.list(path)):
        return [join(path, name) for name in tree.list(path)]
    return [path]


def _stands_alone(extension: Resource) -> bool:
    if extension.refusal:
        return True
    pattern = _REACHES_UP if extension.support else _REACHES_OUT
    scripts = (file for file in extension.files if file.path.endswith((".ts", ".js")))
    return not any(re.search(pattern, read_bytes(file.location)) for file in scripts)


def _published(tree: Tree, folder: str, package: dict[str, Any]) -> list[str]:
    """What npm would pack, or else all but the project's own folders."""
    names = [name for name in tree.list(folder) if not name.startswith(".")]
    usual = [join(folder, name) for name in names if name not in PROJECT_FOLDERS - {"dist"}]
    return _paths(tree, folder, package.get("files")) or usual


def _paths(tree: Tree, folder: str, patterns: object) -> list[str]:
    """The paths that exist, with globs expanded."""
    wanted = (each.lstrip("+") for each in strings(patterns) if not each.startswith(("!", "-")))
    steps = (path_from(folder, pattern).split("/") for pattern in wanted)
    return list(dict.fromkeys(path for each in steps for path in _expanded(tree, "", each)))


def _expanded(tree: Tree, path: str, steps: list[str]) -> Iterator[str]:
    if steps in ([], [""], ["**"]):
        yield path
    elif tree.is_folder(path):
        step, *rest = steps
        if step == "**":
            yield from _expanded(tree, path, rest)
        for name in tree.list(path):
            if fnmatchcase(name, step) and name.startswith(".") == step.startswith("."):
                yield from _expanded(tree, join(path, name), steps if step == "**" else rest)


def _exclusions(folder: str, patterns: object) -> list[str]:
    return [path_from(folder, p[1:]) for p in strings(patterns) if p.startswith(("!", "-"))]


def _matches(path: str, patterns: Sequence[str]) -> bool:
    spellings = (path, posixpath.basename(path), posixpath.dirname(path))
    return any(
        fnmatchcase(spelling, pattern) or path.startswith(f"{pattern}/")
        for pattern in patterns
        for spelling in spellings
    )
