"""Any other tree: tool folders such as `.claude/` and `.omp/`, skill repositories, loose files."""

import os

from aiwg_omp.sources.conventions import FOLDER_DIALECTS, KIND_FOLDERS, LOOSE, header_keys
from aiwg_omp.sources.layouts.manifests import bundle_name
from aiwg_omp.sources.layouts.plugins import PLUGIN, read_plugin, undeployed
from aiwg_omp.sources.model import Bundle, Resource
from aiwg_omp.sources.tree import Tree, join
from aiwg_omp.sources.walk import Walk


def read_folders(tree: Tree, name: str) -> list[Bundle] | None:
    if tree.entry(PLUGIN):
        plugin = read_plugin(tree, "", name, {})
        return [plugin] if plugin.resources else None
    plugins: list[Bundle] = []

    def is_plugin(folder: str) -> bool:
        if found := tree.entry(join(folder, PLUGIN)) is not None:
            plugins.append(read_plugin(tree, folder, name, {}))
        return found

    root_name = os.path.basename(tree.root)
    dialect = FOLDER_DIALECTS.get(root_name, "claude")
    walk = Walk(tree, bundle_name(name), is_plugin)
    walk.visit("", dialect=dialect)
    resources = _settle_loose_files(walk.resources(), root_name)
    if not resources:
        return [plugin for plugin in plugins if plugin.resources]
    diagnostics = (*walk.diagnostics, *undeployed(tree, "", walk.bundle, {}))
    return [Bundle(walk.bundle, "plugin", resources, diagnostics=diagnostics), *plugins]


def _settle_loose_files(found: tuple[Resource, ...], root_name: str) -> tuple[Resource, ...]:
    placed = tuple(resource for resource in found if resource.kind != LOOSE)
    loose = [resource for resource in found if resource.kind == LOOSE]
    # Repositories are often called `agents` or `skills`, so the name decides only prose kinds.
    kind = KIND_FOLDERS.get(root_name)
    if kind in ("prompt", "rule") and all(resource.kind == kind for resource in placed):
        return (*placed, *(resource._replace(kind=kind) for resource in loose))
    if any(resource.file.path.startswith("agents/") for resource in placed):
        return placed
    # What is in `.claude/` and the like may only serve the repository's own development.
    alone = all(resource.file.path.startswith(".") for resource in placed)
    agents = (
        resource._replace(kind="agent")
        for resource in loose
        if (alone if resource.refusal else _is_agent(resource, alone, kind == "agent"))
    )
    return (*placed, *agents)


def _is_agent(resource: Resource, alone: bool, expected: bool) -> bool:
    keys = header_keys(resource.file.location)
    has_settings = bool(keys & {b"tools", b"allowed-tools", b"model", b"color"})
    named = b"name" in keys or expected
    return b"description" in keys and (
        (has_settings and named) or (alone and (has_settings or named))
    )
