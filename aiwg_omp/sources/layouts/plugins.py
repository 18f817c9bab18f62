"""Claude Code plugins and marketplaces. A plugin is a bundle."""

from typing import Any

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.conventions import COMPONENTS, LOOSE
from aiwg_omp.sources.layouts.manifests import (
    bundle_name,
    first_string,
    path_from,
    read_manifest,
    section,
    strings,
)
from aiwg_omp.sources.model import Bundle
from aiwg_omp.sources.tree import Tree, join
from aiwg_omp.sources.walk import Walk

MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN = ".claude-plugin/plugin.json"
HOOK_PLACES = ("hooks/hooks.json", ".cursor/hooks.json", ".github/hooks", ".omp/hooks")


def read_marketplace(tree: Tree, name: str) -> list[Bundle] | None:
    try:
        marketplace = tree.json(MARKETPLACE)
    except ValueError as error:
        # Without it the bundles would change names, and their files would be pruned.
        raise AiwgError(f"{tree.root}/{MARKETPLACE}: {error}", "mend that file") from None
    entries = marketplace.get("plugins") if marketplace else None
    if not marketplace or not isinstance(entries, list):
        return None
    plugin_root = first_string(section(marketplace, "metadata").get("pluginRoot"))
    bundles = [_read_entry(tree, e, plugin_root, name) for e in entries if isinstance(e, dict)]
    return bundles if any(bundle.resources for bundle in bundles) else None


def _read_entry(tree: Tree, entry: dict[str, Any], plugin_root: str, fallback: str) -> Bundle:
    place = entry.get("source", ".")
    if isinstance(place, str):
        for folder in (path_from(path_from("", plugin_root), place), path_from("", place)):
            if tree.is_folder(folder):
                return read_plugin(tree, folder, fallback, entry)
    elif isinstance(place, dict):
        place = first_string(place.get("url"), place.get("repo"), place.get("package"))
    name = bundle_name(first_string(entry.get("name"), fallback))
    return Bundle(
        name, "plugin", (), diagnostics=(Diagnostic("plugin-elsewhere", name, str(place)),)
    )


def read_plugin(tree: Tree, folder: str, fallback: str, entry: dict[str, Any]) -> Bundle:
    """`entry` is the marketplace's word on it, which outranks the plugin's own manifest."""
    own, diagnostics = read_manifest(tree, join(folder, PLUGIN))
    manifest = own | entry
    name = bundle_name(first_string(manifest.get("name"), folder.rpartition("/")[2], fallback))
    # Several entries can share one folder, each listing its part of it.
    only_listed = not folder and any(key in entry for key in COMPONENTS)

    walk = Walk(tree, name)
    for key, kind in COMPONENTS.items():
        for listed in strings(manifest.get(key)):
            path = path_from(folder, listed)
            if path and tree.entry(path) is None:
                detail = f"lists {listed}, which is not in the source"
                diagnostics.append(Diagnostic("dead-reference", f"bundle {name}", detail))
            walk.visit(path, kind)
        if not only_listed:
            walk.visit(join(folder, key), kind)
    if not only_listed and not walk.resources():
        walk.visit(folder)
    return Bundle(
        name,
        "plugin",
        tuple(resource for resource in walk.resources() if resource.kind != LOOSE),
        description=first_string(manifest.get("description")),
        diagnostics=(*diagnostics, *walk.diagnostics, *undeployed(tree, folder, name, manifest)),
    )


def undeployed(tree: Tree, folder: str, name: str, manifest: dict[str, Any]) -> list[Diagnostic]:
    """Hooks and MCP servers start programs, and OMP has no place for other tools' hooks."""
    subject = f"bundle {name}"
    hooks = [path for place in HOOK_PLACES if tree.entry(path := join(folder, place))]
    for place in (".claude/settings.json", "settings.json"):
        if read_manifest(tree, join(folder, place))[0].get("hooks"):
            hooks.append(join(folder, place))
    found = []
    if hooks or manifest.get("hooks"):
        found.append(Diagnostic("hooks-skipped", subject, ", ".join(hooks)))
    servers = (tree.entry(join(folder, place)) for place in (".mcp.json", ".omp/mcp.json"))
    if manifest.get("mcpServers") or any(servers):
        found.append(Diagnostic("mcp-skipped", subject))
    return found
