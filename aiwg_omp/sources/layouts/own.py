"""The source `.`: the project's own folders for Claude Code, Cursor, Copilot and OpenCode."""

import os
import re
from collections.abc import Iterator

from aiwg_omp.config.model import CLAUDE_SETTINGS, LOCAL_CLAUDE_SETTINGS
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, RULE
from aiwg_omp.omp.servers import TOOL_LIMITS, limits_tools
from aiwg_omp.sources.conventions import OWN_BUNDLE
from aiwg_omp.sources.dialects import (
    CLAUDE,
    INSTRUCTION_FILES,
    OWN_FOLDERS,
    OWN_RULE_FILES,
    TOOL_FOLDERS,
)
from aiwg_omp.sources.documents import Place
from aiwg_omp.sources.layouts.declared_code import (
    SERVERS_OFF,
    disabled_servers,
    editor_servers,
    settings_hooks,
)
from aiwg_omp.sources.layouts.manifests import read_manifest, section
from aiwg_omp.sources.model import Bundle, Resource
from aiwg_omp.sources.tree import Tree
from aiwg_omp.sources.walk import Walk
from aiwg_omp.system import inputs
from aiwg_omp.system.files import is_within

# What steers or limits another tool, and is read by neither OMP nor aiwg.
_UNREAD_FILES = (".cursorignore", ".cursor/cli.json", ".cursor/hooks.json", ".github/hooks")
_OPENCODE_KEYS = ("permission", "agent", "command", "instructions")
_UNREAD_KEYS = {
    CLAUDE_SETTINGS: (
        *("env", "sandbox", "enabledPlugins", "outputStyle", "ignorePatterns"),
        *("deniedMcpServers", "allowedMcpServers"),
    ),
    "opencode.json": _OPENCODE_KEYS,
    ".opencode/opencode.json": _OPENCODE_KEYS,
}
_WITH_COMMENTS = ("opencode.jsonc", ".opencode/opencode.jsonc")
# The permission modes of Claude Code that allow less than its default.
_STRICT_MODES = ("plan", "dontAsk")


def read_own(tree: Tree) -> Bundle:
    walk = Walk(tree, OWN_BUNDLE)
    for path, kind in (OWN_FOLDERS | dict.fromkeys(OWN_RULE_FILES, RULE.name)).items():
        tool = path.partition("/")[0]
        if (entry := tree.entry(tool)) and (fault := tree.link_fault(entry)):
            walk.add(Diagnostic("link-skipped", tool, fault))
        elif tree.entry(path) and not _is_omps(tree, path, kind, walk):
            walk.visit(path, Place(kind, TOOL_FOLDERS.get(tool) or CLAUDE))
    for path in INSTRUCTION_FILES:
        tree.entry(path)  # so that the source knows whether git ignores it

    found = [r for r in walk.resources() if not _is_omps(tree, r.file.path, r.kind, walk)]
    found = list(map(_in_use, found))
    return Bundle(
        OWN_BUNDLE,
        "plugin",
        resources=tuple(resource for resource in found if not resource.aside),
        description="The project's own files for other agent tools",
        diagnostics=(*walk.diagnostics, *_unread(tree)),
        hooks=settings_hooks(tree),
        servers=editor_servers(tree),
        disabled_servers=disabled_servers(tree, ""),
        extras=tuple(resource for resource in found if resource.aside),
    )


def _is_omps(tree: Tree, path: str, kind: str, walk: Walk) -> bool:
    """A link into a folder that aiwg deploys to would make its output its input."""
    target = inputs.real_path(f"{tree.root}/{path}")
    is_shared = is_within(target, os.path.join(tree.root, ".agents"))
    if is_shared and kind == AGENT.name:  # OMP loads the other kinds from there
        walk.add(Diagnostic("not-carried", path, "a link into .agents, which is not read"))
    return is_shared or is_within(target, os.path.join(tree.root, ".omp"))


def _in_use(resource: Resource) -> Resource:
    """The project's own tools load a folder for drafts like any other."""
    return resource._replace(aside="") if resource.aside == "draft" else resource


def _unread(tree: Tree) -> Iterator[Diagnostic]:
    for path, keys in _UNREAD_KEYS.items():
        settings, _ = read_manifest(tree, path)
        used = [key for key in keys if settings.get(key)]
        if section(settings, "permissions").get("defaultMode") in _STRICT_MODES:
            used.append("permissions.defaultMode")
        if used:
            yield Diagnostic("not-carried", path, ", ".join(used))
    for path in _WITH_COMMENTS:
        text = tree.text(path)
        if used := [key for key in _OPENCODE_KEYS if re.search(rf'"{key}"\s*:\s*[{{\["]', text)]:
            yield Diagnostic("not-carried", path, ", ".join(used))
    # OMP starts the servers of `.mcp.json` by itself, with all of their tools.
    servers = section(read_manifest(tree, ".mcp.json")[0], "mcpServers")
    limits = [
        f"{key} of {name}"
        for name in servers
        for key in TOOL_LIMITS
        if limits_tools(section(servers, name), key)
    ]
    if limits:
        yield Diagnostic("not-carried", ".mcp.json", ", ".join(limits))
    personal = os.path.join(tree.root, LOCAL_CLAUDE_SETTINGS)
    if inputs.is_file(personal) and SERVERS_OFF.encode() in (
        inputs.read_if_present(personal) or b""
    ):
        yield Diagnostic("not-carried", LOCAL_CLAUDE_SETTINGS, SERVERS_OFF)
    for path in _UNREAD_FILES:
        if tree.entry(path):
            yield Diagnostic("not-carried", path)
