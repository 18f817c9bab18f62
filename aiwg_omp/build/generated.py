"""What a deployment holds besides resources: the bridge, the block and root files."""

import os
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
    instruction_files,
    root_context,
    unread_instructions,
)
from aiwg_omp.build.own_project import own_source
from aiwg_omp.config.location import outer_deployments
from aiwg_omp.config.model import Config
from aiwg_omp.deploy.entries.block import block_of
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import with_placement
from aiwg_omp.deploy.wanted.contribution import Contribution
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import BLOCK, PROVIDER
from aiwg_omp.receipts.paths import CONTEXT, GUIDE, WORKSPACE, entry_bytes, server_path
from aiwg_omp.sources.aiwg_root import aiwg_root_of
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.model import Source
from aiwg_omp.system.files import digest
from aiwg_omp.system.templates import read_template


def generated_file(content: bytes, source: str, transformation: str) -> Wanted:
    receipt = {"provider": PROVIDER, "source": source, "transformation": transformation}
    return Wanted({"hash": digest(content), **receipt}, lambda: content)


def generated_files(
    config: Config, catalog: Catalog, observer: Observer
) -> tuple[Contribution, Config]:
    """The config comes back with the project's context file recorded in it."""
    scope = observer.survey.scope
    wanted = bridge_file(scope) | root_extension(scope, catalog.sources)
    if not scope.is_project:
        return Contribution(wanted, diagnostics=[], held=set()), config
    root_file = root_context(observer, config.root_context)
    context, diagnostics = context_files(observer, root_file, own_source(catalog))
    config = config._replace(root_context=root_file)
    wanted |= switched_off_servers(observer, own_source(catalog))
    return Contribution(wanted | context, diagnostics, held=set()), config


def bridge_file(scope: Scope) -> dict[str, Wanted]:
    file = generated_file(bridge_source(), "omp-bridge", EXTENSION.transformation)
    return {f"{scope.folders[EXTENSION.name]}/{BRIDGE_FILE}": file}


def root_extension(scope: Scope, sources: Iterable[Source]) -> dict[str, Wanted]:
    """What opens `$AIWG_ROOT/PATH` in OMP. Only an AIWG source needs it."""
    if not any(map(aiwg_root_of, sources)):
        return {}
    file = generated_file(typescript(ROOT_FILE).encode(), "omp-root", EXTENSION.transformation)
    return {f"{scope.folders[EXTENSION.name]}/{ROOT_FILE}": file}


def switched_off_servers(observer: Observer, own: Source | None) -> dict[str, Wanted]:
    """OMP starts the servers of the project's `.mcp.json` itself, unless its own file has the name.

    These entries start nothing, so they need no consent.
    """
    wanted = {}
    content = entry_bytes({"command": "switched-off-in-claude-settings", "enabled": False})
    for bundle in own.bundles if own else ():
        for name in bundle.disabled_servers:
            path = server_path(observer.survey.scope, name)
            entry = Wanted({"bundle": bundle.name, "hash": digest(content)}, lambda: content)
            wanted[path] = with_placement(observer, path, entry)
    return wanted


def context_files(
    observer: Observer, root_file: str, own: Source | None
) -> tuple[dict[str, Wanted], list[Diagnostic]]:
    """With the project's `own` source, the block imports all of its instructions."""
    scope = observer.survey.scope
    outer = outer_deployments(scope)
    up = os.path.relpath(outer[-1] if outer else scope.base, scope.locate(scope.home))
    imports = [f"{up.replace(os.sep, '/')}/{name}" for name in (WORKSPACE, GUIDE)]
    instructions = instruction_files(scope.base, root_file, own)
    imports = each_text_once(observer, [*imports, *(f"../{name}" for name in instructions)])
    block = generated_file(block_of(imports), "omp-bootstrap", BLOCK)
    wanted = {CONTEXT: with_placement(observer, CONTEXT, block)}
    # OMP gives subagents every context file but one that is called AGENTS.md.
    if any(not name.endswith("AGENTS.md") for name in instructions):
        wanted[f"{scope.folders[EXTENSION.name]}/{CONTEXT_FILE}"] = generated_file(
            context_source(), "omp-subagent-context", EXTENSION.transformation
        )
    unread = unread_instructions(observer, own) if own and root_file == NONE else []
    if outer:
        hidden = "its .omp/AGENTS.md, agents, prompts, rules and extensions; its skills still load"
        return wanted, [
            *unread,
            Diagnostic("nested", os.path.relpath(outer[0], scope.base), hidden),
        ]

    # They depend on no choice, or two branches that each add a bundle would conflict in them.
    for name in (GUIDE, WORKSPACE):
        wanted[name] = generated_file(read_template(name).encode(), "omp-context", "omp-context")
    return wanted, unread
