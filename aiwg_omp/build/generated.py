"""What a deployment holds besides resources: the bridge, the block and root files."""

import os
import re
from collections.abc import Iterable

from aiwg_omp.bridge import (
    BRIDGE_FILE,
    CONTEXT_FILE,
    ROOT_FILE,
    bridge_source,
    context_source,
    typescript,
)
from aiwg_omp.build.context import (
    NONE,
    each_text_once,
    hidden_instructions,
    instruction_files,
    unread_instructions,
)
from aiwg_omp.build.model import Build, Output, Project, generated
from aiwg_omp.config.location import outer_deployments
from aiwg_omp.config.model import CLAUDE_SETTINGS
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import BLOCK
from aiwg_omp.receipts.paths import CONTEXT, GUIDE, WORKSPACE, block_of, entry_bytes, server_path
from aiwg_omp.sources.aiwg_root import aiwg_root_of
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.model import Source
from aiwg_omp.system import inputs
from aiwg_omp.system.files import digest
from aiwg_omp.system.templates import read_template

SWITCHED_OFF = entry_bytes({"command": "switched-off-in-claude-settings", "enabled": False})


def generated_files(root_context: str, catalog: Catalog, project: Project) -> Build:
    scope, own = project.scope, catalog.own_source
    outputs = bridge_file(scope) | root_extension(scope, catalog.sources)
    if not scope.is_project:
        return Build(outputs)
    context, diagnostics = context_files(project, root_context, own)
    return Build(outputs | switched_off_servers(project, own) | context, diagnostics)


def bridge_file(scope: Scope) -> dict[str, Output]:
    file = generated(bridge_source(), "omp-bridge", EXTENSION.transformation)
    return {f"{scope.folders[EXTENSION.name]}/{BRIDGE_FILE}": file}


def root_extension(scope: Scope, sources: Iterable[Source]) -> dict[str, Output]:
    """What opens `$AIWG_ROOT/PATH` in OMP. Only an AIWG source needs it."""
    if not any(map(aiwg_root_of, sources)):
        return {}
    file = generated(typescript(ROOT_FILE).encode(), "omp-root", EXTENSION.transformation)
    return {f"{scope.folders[EXTENSION.name]}/{ROOT_FILE}": file}


def switched_off_servers(project: Project, own: Source | None) -> dict[str, Output]:
    """OMP starts the servers of the project's `.mcp.json` itself, unless its own file has the name.

    These entries start nothing, so they need no consent.
    """
    if own is None:
        return {}
    scope, [bundle] = project.scope, own.bundles
    names = list(bundle.disabled_servers)
    if not names and inputs.is_file(settings := scope.locate(CLAUDE_SETTINGS)):
        # Settings that are broken, or that git has begun to ignore, must not switch one on again.
        text = (inputs.read_if_present(settings) or b"").decode(errors="replace")
        listed = "".join(re.findall(r'"disabledMcpjsonServers"\s*:\s*\[[^\]]*', text))
        names = [
            name
            for name in re.findall(r'"([^"]*)"', listed)
            if server_path(scope, name) in project.origins
        ]
    off = Output({"bundle": bundle.name, "hash": digest(SWITCHED_OFF)}, SWITCHED_OFF)
    return {server_path(scope, name): off for name in names}


def context_files(
    project: Project, root_file: str, own: Source | None
) -> tuple[dict[str, Output], list[Diagnostic]]:
    """With the project's `own` source, the block imports all of its instructions."""
    scope = project.scope
    outer = outer_deployments(scope)
    up = os.path.relpath(outer[-1] if outer else scope.base, scope.locate(scope.home))
    imports = [f"{up.replace(os.sep, '/')}/{name}" for name in (WORKSPACE, GUIDE)]
    instructions = instruction_files(scope.base, root_file, own)
    imports = each_text_once(project, [*imports, *(f"../{name}" for name in instructions)])
    block = generated(block_of(imports), "omp-bootstrap", BLOCK)
    outputs = {CONTEXT: block}
    # OMP gives subagents every context file but one that is called AGENTS.md.
    if any(not name.endswith("AGENTS.md") for name in instructions):
        outputs[f"{scope.folders[EXTENSION.name]}/{CONTEXT_FILE}"] = generated(
            context_source(), "omp-subagent-context", EXTENSION.transformation
        )
    unread = unread_instructions(project, own) if own and root_file == NONE else []
    unread += hidden_instructions(project, root_file, imports)
    if outer:
        hidden = "its .omp/AGENTS.md, agents, prompts, rules and extensions; its skills still load"
        return outputs, [
            *unread,
            Diagnostic("nested", os.path.relpath(outer[0], scope.base), hidden),
        ]

    # They depend on no choice, or two branches that each add a bundle would conflict in them.
    for name in (GUIDE, WORKSPACE):
        outputs[name] = generated(read_template(name).encode(), "omp-context", "omp-context")
    return outputs, unread
