"""A Claude Code plugin, which is one bundle. Its manifest means what it means to Claude Code."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.sources.conventions import (
    COMPONENTS,
    DRAFT_SKILL_FOLDERS,
    LOOSE,
    PROJECT_FOLDERS,
    SAMPLE_FOLDERS,
)
from aiwg_omp.sources.dialects import PROJECT_RULES
from aiwg_omp.sources.documents import Place
from aiwg_omp.sources.layouts.declared_code import with_plugin_code
from aiwg_omp.sources.layouts.manifests import (
    bundle_name,
    first_string,
    path_from,
    read_manifest,
    source_manifest,
    strings,
)
from aiwg_omp.sources.layouts.npm import declared_extensions
from aiwg_omp.sources.model import Bundle, Resource
from aiwg_omp.sources.tree import Tree, join
from aiwg_omp.sources.walk import Walk
from aiwg_omp.system.files import read_bytes

PLUGIN = ".claude-plugin/plugin.json"
_LISTENS_AT_THE_START = rb"""\.on\(\s*["'](?:session_start|before_agent_start)["']"""
# A start-up hook can only add text. An extension with one of these does more.
_DOES_MORE = rb"""\.register[A-Z]|\.on\(\s*["'](?:tool_|input|user_|session_before_)"""


def read_root_plugin(tree: Tree, name: str) -> list[Bundle]:
    source_manifest(tree, PLUGIN)
    plugins = [read_plugin(tree, "", name, {})] if tree.entry(PLUGIN) else []
    return [plugin for plugin in plugins if not plugin.is_empty]


def read_plugin(
    tree: Tree, folder: str, fallback: str, entry: Mapping[str, Any], *, shares_folder: bool = False
) -> Bundle:
    """`entry` is what a marketplace says of it. Entries that share a folder list their parts."""
    own, diagnostics = read_manifest(tree, join(folder, PLUGIN))
    manifest = {**own, **entry}
    name = bundle_name(first_string(manifest.get("name"), folder.rpartition("/")[2], fallback))
    entry_lists = any(strings(entry.get(key)) for key in COMPONENTS)
    only_listed = entry_lists and shares_folder and not folder
    entry_decides = only_listed or (entry_lists and entry.get("strict") is False)
    manifests = [entry] if entry_decides else [entry, own]

    walk = Walk(tree, name)
    skill_homes = {join(folder, SKILL.folder)}
    for key, kind in COMPONENTS.items():
        listed = [path for each in manifests for path in strings(each.get(key))]
        for path in listed:
            _visit_listed(walk, folder, path, Place(kind))
        if kind == SKILL.name:
            skill_homes.update(path_from(folder, path) for path in listed)
        # A list of skills adds to `skills/`, unless an entry picks from the whole repository.
        adds = kind == SKILL.name and (bool(folder) or not strings(entry.get(key)))
        aside = "unlisted" if listed and not adds else ""
        if not only_listed:
            walk.visit(join(folder, key), Place(kind, aside=aside))
        if entry_decides and not strings(entry.get(key)):
            for path in strings(own.get(key)):
                walk.visit(path_from(folder, path), Place(kind, aside="unlisted"))

    resources = _one_level_deep(walk.resources(), skill_homes)
    if not only_listed:
        resources = _with_unlisted(walk, folder, resources)
        resources += declared_extensions(tree, folder, name)
    bundle = Bundle(
        name,
        "plugin",
        tuple(resource for resource in resources if resource.kind != LOOSE),
        description=first_string(manifest.get("description")),
        root=folder,
        requires=_dependencies([entry, own]),
        diagnostics=(*diagnostics, *walk.diagnostics),
    )
    bundle = with_plugin_code(
        bundle, tree, join(folder, PLUGIN), manifests, only_listed=only_listed
    )
    return bundle._replace(twins=tuple(_twins_of_hooks(bundle)))


def _twins_of_hooks(bundle: Bundle) -> Iterator[str]:
    """Each harness runs only its own of the two, but OMP can run both."""
    if not any('"SessionStart"' in text for _, text, *_ in bundle.hooks):
        return
    for resource in bundle.resources:
        is_code = resource.kind == EXTENSION.name and not resource.refusal
        scripts = (f for f in resource.files if is_code and f.path.endswith((".ts", ".js")))
        code = b"".join(read_bytes(file.location) for file in scripts)
        if re.search(_LISTENS_AT_THE_START, code) and not re.search(_DOES_MORE, code):
            yield resource.stem


def _visit_listed(walk: Walk, folder: str, listed: str, place: Place) -> None:
    path = path_from(folder, listed)
    if path and walk.tree.entry(path) is None:
        detail = f"lists {listed}, which is not in the source"
        walk.add(
            Diagnostic("dead-reference", f"bundle {walk.bundle}", detail, (listed,), folder or ".")
        )
    if place.kind == SKILL.name and posixpath.basename(path) == "SKILL.md":
        path = posixpath.dirname(path)
    walk.visit(path, place)


def _one_level_deep(resources: Sequence[Resource], homes: set[str]) -> list[Resource]:
    """Deeper skills are extras. If the plugin has no others, they are what it is for."""

    def is_deeper(resource: Resource) -> bool:
        folder = posixpath.dirname(resource.file.path)
        return resource.kind == SKILL.name and homes.isdisjoint((folder, posixpath.dirname(folder)))

    if all(is_deeper(r) for r in resources if r.kind == SKILL.name and not r.aside):
        return list(resources)
    return [r._replace(aside=r.aside or "unlisted") if is_deeper(r) else r for r in resources]


def _with_unlisted(walk: Walk, folder: str, resources: list[Resource]) -> list[Resource]:
    """A plugin may be one skill, or keep its files where no manifest and no default points."""
    has_skills = any(resource.kind == SKILL.name for resource in resources)
    if not resources:
        # The plugin's own folder is never "some submodule", so it is refused with a kind.
        is_missing = folder and walk.tree.submodule_fault(folder)
        walk.visit(folder, Place(SKILL.name if is_missing else ""))
    elif not has_skills and "SKILL.md" in walk.tree.list(folder):
        walk.top_skill = (join(folder, "SKILL.md"), Place())
    elif not has_skills and (skill_folders := _skills_at_top(walk.tree, folder)):
        for path in skill_folders:
            walk.visit(path, Place(SKILL.name))
    else:
        return resources
    return [
        r._replace(aside="own-use") if posixpath.basename(r.file.path) in PROJECT_RULES else r
        for r in walk.resources()
    ]


def _skills_at_top(tree: Tree, folder: str) -> list[str]:
    others = SAMPLE_FOLDERS | PROJECT_FOLDERS | DRAFT_SKILL_FOLDERS
    names = (name for name in tree.list(folder) if name[0] != "." and name not in others)
    paths = (join(folder, name) for name in names)
    return [path for path in paths if tree.is_folder(path) and "SKILL.md" in tree.list(path)]


def _dependencies(manifests: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    """Each is a name, `name@marketplace`, or an object with a name."""
    names = []
    for manifest in manifests:
        listed = manifest.get("dependencies")
        for item in listed if isinstance(listed, list) else ():
            if name := first_string(item.get("name") if isinstance(item, dict) else item):
                names.append(bundle_name(name.partition("@")[0]))
    return tuple(dict.fromkeys(names))
