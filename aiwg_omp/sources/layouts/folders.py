"""Any other tree: tool folders such as `.claude/` and `.omp/`, skill repositories, loose files."""

import os
import posixpath
from collections.abc import Sequence

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.markdown.limit_keys import TOOL_KEYS, normal_key
from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE
from aiwg_omp.sources.conventions import KIND_FOLDERS, LOOSE, SINGULAR_FOLDERS
from aiwg_omp.sources.dialects import CLAUDE, OPENCODE, PROJECT_RULES, TOOL_FOLDERS
from aiwg_omp.sources.documents import Place, header_keys
from aiwg_omp.sources.extras import left_out
from aiwg_omp.sources.layouts.declared_code import with_folder_code
from aiwg_omp.sources.layouts.manifests import bundle_name
from aiwg_omp.sources.layouts.npm import as_declared, visit_declared
from aiwg_omp.sources.layouts.offering import with_mirrors_aside
from aiwg_omp.sources.layouts.plugins import PLUGIN, read_plugin
from aiwg_omp.sources.model import Bundle, Resource
from aiwg_omp.sources.tree import Tree, join
from aiwg_omp.sources.walk import Walk

_AGENT_KEYS = (*TOOL_KEYS, "model", "color")


def read_folders(tree: Tree, name: str) -> list[Bundle]:
    if tree.entry(PLUGIN):
        return []  # a plugin, with nothing in it
    plugins: list[Bundle] = []

    def is_plugin(folder: str) -> bool:
        if found := tree.entry(join(folder, PLUGIN)) is not None:
            plugins.append(read_plugin(tree, folder, name, {}))
        return found

    walk = Walk(tree, bundle_name(name), is_plugin)
    visit_declared(walk)
    walk.visit("", _root_place(tree, name))
    walked = walk.resources()
    found = _with_loose_files_placed(walked, name)
    resources = as_declared(tree, walk.bundle, _with_own_rules_aside(tree, found))
    in_plugins = [resource for plugin in plugins for resource in plugin.resources]
    resources = with_mirrors_aside(resources, in_plugins)
    plugins_with_files = [plugin for plugin in plugins if plugin.resources]
    if all(resource.aside for resource in resources) and plugins_with_files:
        resources = [resource for resource in resources if resource.aside != "own-use"]
    diagnostics = (*walk.diagnostics, *_notes_among_agents(walked, found))
    bundle = Bundle(walk.bundle, "plugin", tuple(resources), diagnostics=diagnostics)
    bundle = with_folder_code(bundle, tree)
    # Settings that lie beside nothing but plugins serve the plugins' authors.
    if bundle.is_empty or (plugins and not resources):
        return [plugin for plugin in plugins if not plugin.is_empty]
    return [bundle, *plugins]


def _root_place(tree: Tree, name: str) -> Place:
    """The source may be a tool's folder, or one inside it."""
    above, root_name = os.path.split(tree.root)
    tool = os.path.basename(above)
    kind = (KIND_FOLDERS | SINGULAR_FOLDERS).get(root_name, "")
    if kind and tool in TOOL_FOLDERS:
        return Place(kind, TOOL_FOLDERS[tool] or CLAUDE)
    if kind == PROMPT.name and any(each.endswith(".toml") for each in tree.list("")):
        return Place(kind)
    if "opencode" in name.lower() and tree.list("").keys() & SINGULAR_FOLDERS:
        return Place(dialect=OPENCODE)
    return Place(dialect=TOOL_FOLDERS.get(root_name) or CLAUDE)


def _with_own_rules_aside(tree: Tree, resources: Sequence[Resource]) -> list[Resource]:
    """A published library's `.cursorrules` tell its authors how to work on it."""
    is_library = "README.md" in tree.list("") and any(
        not r.aside and (not r.file.path.startswith(".") or r.file.path.startswith(".apm/"))
        for r in resources
        if posixpath.basename(r.file.path) not in PROJECT_RULES
    )
    own = {f"{folder}{name}" for folder in ("", ".github/") for name in PROJECT_RULES}
    return [
        r._replace(aside="own-use") if is_library and r.file.path in own else r for r in resources
    ]


def _with_loose_files_placed(found: tuple[Resource, ...], root_name: str) -> tuple[Resource, ...]:
    placed = tuple(resource for resource in found if resource.kind != LOOSE)
    offered = [resource for resource in placed if not resource.aside]
    loose = [resource for resource in found if resource.kind == LOOSE]
    # Repositories are often called `agents` or `skills`, so the name decides only prose kinds.
    kind = KIND_FOLDERS.get(root_name)
    if kind in (PROMPT.name, RULE.name) and all(resource.kind == kind for resource in offered):
        return (*placed, *(resource._replace(kind=kind) for resource in loose))
    if any(resource.file.path.startswith("agents/") for resource in placed):
        return placed
    # What is in `.claude/` and the like may only serve the repository's own development.
    alone = all(resource.file.path.startswith(".") for resource in offered)
    agents = (
        resource._replace(kind=AGENT.name)
        for resource in loose
        if (alone if resource.refusal else _is_agent(resource, alone, kind == AGENT.name))
    )
    return (*placed, *agents)


def _notes_among_agents(walked: Sequence[Resource], placed: Sequence[Resource]) -> list[Diagnostic]:
    """Loose files that did not become agents, where others in their folder did."""
    loose = {resource.file.path: resource for resource in walked if resource.kind == LOOSE}
    agents = loose.keys() & {resource.file.path for resource in placed}
    folders = set(map(posixpath.dirname, agents))
    notes = (
        resource._replace(aside="no-header")
        for path, resource in loose.items()
        if path not in agents and posixpath.dirname(path) in folders and not resource.stem.isupper()
    )
    return list(left_out(notes))


def _is_agent(resource: Resource, alone: bool, expected: bool) -> bool:
    keys = header_keys(resource.file.location)
    has_settings = any(normal_key(key.decode()) in _AGENT_KEYS for key in keys)
    named = b"name" in keys or expected
    return b"description" in keys and (
        (has_settings and named) or (alone and (has_settings or named))
    )
