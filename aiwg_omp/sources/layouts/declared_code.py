"""The hooks, MCP servers and programs that a bundle declares, wherever Claude Code reads them."""

import json
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.conventions import EDITOR_SERVERS
from aiwg_omp.sources.files import is_below_any
from aiwg_omp.sources.layouts.manifests import path_from, read_manifest, strings
from aiwg_omp.sources.model import Bundle, Declaration
from aiwg_omp.sources.tree import Tree, join
from aiwg_omp.system import inputs

HOOKS, SERVERS = "hooks", "mcpServers"
SERVERS_OFF = "disabledMcpjsonServers"
PLUGIN_FILES = {HOOKS: "hooks/hooks.json", SERVERS: ".mcp.json"}
# In a plugin, these only serve its authors. The second is for a source that is `.claude` itself.
SETTINGS_FILES = (".claude/settings.json", "settings.json")
OTHER_TOOLS_HOOKS = (".cursor/hooks.json", ".github/hooks", ".omp/hooks")


def with_plugin_code(
    bundle: Bundle,
    tree: Tree,
    manifest_path: str,
    manifests: Sequence[Mapping[str, Any]],
    *,
    only_listed: bool,
) -> Bundle:
    """What a manifest lists adds to the default files, unless `only_listed`."""

    def declared(key: str) -> tuple[Declaration, ...]:
        listed: list[object] = [] if only_listed else [PLUGIN_FILES[key]]
        for manifest in manifests:
            value = manifest.get(key)
            listed += value if isinstance(value, list) else [value]
        found: list[Declaration] = []
        for item in listed:
            if isinstance(item, dict):
                found += _declaration(manifest_path, item, key)
            elif isinstance(item, str):
                found += _in_file(tree, path_from(bundle.root, item), key)
        return tuple(dict.fromkeys(found))

    programs = () if only_listed else _programs(tree, join(bundle.root, "bin"))
    bundle = bundle._replace(hooks=declared(HOOKS), servers=declared(SERVERS), programs=programs)
    return _with_other_tools_hooks_named(_with_servers_off(bundle, tree), tree)


def with_folder_code(bundle: Bundle, tree: Tree) -> Bundle:
    """For a source with no plugin manifest, such as a project."""
    hooks = _in_file(tree, PLUGIN_FILES[HOOKS], HOOKS)
    for path in SETTINGS_FILES:
        # Many programs have a `settings.json`, so only one that names hooks is looked at.
        if path != SETTINGS_FILES[-1] or read_manifest(tree, path)[0].get(HOOKS):
            hooks += _in_file(tree, path, HOOKS)
    server_files = (PLUGIN_FILES[SERVERS], ".omp/mcp.json")
    servers = [each for path in server_files for each in _in_file(tree, path, SERVERS)]
    bundle = bundle._replace(hooks=tuple(hooks), servers=tuple(servers))
    return _with_other_tools_hooks_named(_with_servers_off(bundle, tree), tree)


def _with_servers_off(bundle: Bundle, tree: Tree) -> Bundle:
    """While its settings cannot be read, any of its servers may be one that they switch off."""
    for path in (join(bundle.root, each) for each in SETTINGS_FILES if bundle.servers):
        for fault in read_manifest(tree, path)[1]:
            if SERVERS_OFF in tree.text(path):
                return bundle._replace(servers=(Declaration(path, "", fault.detail, fault.line),))
    return bundle._replace(disabled_servers=disabled_servers(tree, bundle.root))


def disabled_servers(tree: Tree, folder: str) -> tuple[str, ...]:
    settings = (read_manifest(tree, join(folder, path))[0] for path in SETTINGS_FILES)
    return tuple(name for each in settings for name in strings(each.get(SERVERS_OFF)))


def settings_hooks(tree: Tree) -> tuple[Declaration, ...]:
    """For the project itself, whose `hooks/` is its own code."""
    path = SETTINGS_FILES[0]
    found = _in_file(tree, path, HOOKS)
    location = os.path.join(tree.root, path)
    is_ignored = is_below_any(path, tree.left_out) and inputs.is_file(location)
    # Its hooks may be deployed already, and must not go without a word.
    if is_ignored and b'"hooks"' in (inputs.read_if_present(location) or b""):
        return (Declaration(path, "", "git ignores it, so your team would not get its hooks"),)
    return tuple(found)


def editor_servers(tree: Tree) -> tuple[Declaration, ...]:
    """For the project itself. `.mcp.json` follows them, to tell which of them OMP has already."""
    found = [each for path, key in EDITOR_SERVERS.items() for each in _in_file(tree, path, key)]
    return (*found, *_in_file(tree, PLUGIN_FILES[SERVERS], SERVERS)) if found else ()


def _in_file(tree: Tree, path: str, key: str) -> list[Declaration]:
    try:
        document = tree.json(path, with_comments=path in EDITOR_SERVERS) or {}
    except ValueError as error:
        return [Declaration(path, "", str(error), getattr(error, "lineno", 0))]
    if posixpath.basename(path) == SETTINGS_FILES[-1]:
        document = {key: None if document.get("disableAllHooks") is True else document.get(key)}
    return [] if _is_another_tools(document) else list(_declaration(path, document, key))


def _declaration(path: str, document: Mapping[str, Any], key: str) -> Iterator[Declaration]:
    """People write the events or servers under `key`, or with nothing around them."""
    bare = {name: value for name, value in document.items() if isinstance(value, dict | list)}
    if content := document.get(key, bare):
        yield Declaration(path, json.dumps(content))


def _is_another_tools(document: Mapping[str, Any]) -> bool:
    """Cursor and Copilot also use `hooks.json`. Their events start with a small letter."""
    events = document.get(HOOKS)
    return isinstance(events, dict) and bool(events) and all(e[:1].islower() for e in events)


def _programs(tree: Tree, folder: str) -> tuple[str, ...]:
    entries = tree.list(folder).values() if tree.is_folder(folder) else ()
    return tuple(e.name for e in entries if not e.name.startswith(".") and e.is_file())


def _with_other_tools_hooks_named(bundle: Bundle, tree: Tree) -> Bundle:
    """Beside Claude Code's hooks they are the same thing again, and no loss."""
    if bundle.hooks:
        return bundle
    paths = [path for place in OTHER_TOOLS_HOOKS if tree.entry(path := join(bundle.root, place))]
    default = join(bundle.root, PLUGIN_FILES[HOOKS])
    if _is_another_tools(read_manifest(tree, default)[0]):
        paths.append(default)
    if not paths:
        return bundle
    detail = f"{', '.join(paths)}: only Claude Code's hooks run"
    named = Diagnostic("hook-not-carried", f"bundle {bundle.name}", detail, file=paths[0])
    return bundle._replace(diagnostics=(*bundle.diagnostics, named))
