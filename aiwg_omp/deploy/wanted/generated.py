"""What a deployment holds besides resources: the bridge, the block and root files."""

import os
from collections.abc import Iterable

from aiwg_omp.bridge import BRIDGE_FILE, ROOT_FILE, bridge_source, typescript
from aiwg_omp.config.location import config_path, outer_deployments
from aiwg_omp.config.model import Config
from aiwg_omp.deploy.entries.block import block_of, operator_text
from aiwg_omp.deploy.entries.paths import CONTEXT, GUIDE, WORKSPACE
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import with_placement
from aiwg_omp.deploy.wanted.contribution import Contribution
from aiwg_omp.deploy.wanted.own import instruction_files, own_source, unread_instructions
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.names import CONTEXT_FILES
from aiwg_omp.omp.scope import Scope
from aiwg_omp.omp.settings import context_switch, present_context_files, project_settings
from aiwg_omp.receipts.manifest import BLOCK, PROVIDER
from aiwg_omp.sources.aiwg_root import aiwg_root_of
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.model import Source
from aiwg_omp.system.files import digest
from aiwg_omp.system.templates import read_template

AUTO, NONE = "auto", "none"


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


def root_context(observer: Observer, recorded: str) -> str:
    """The project's own context file, which `.omp/AGENTS.md` hides unless the block imports it."""
    scope = observer.survey.scope
    if recorded not in ("", AUTO, NONE, *CONTEXT_FILES):
        raise AiwgError(
            f"{config_path(scope)}: rootContext is `{recorded}`",
            f"use {AUTO}, {NONE} or one of {', '.join(CONTEXT_FILES)}",
        )
    present = present_context_files(scope.base)
    if recorded == NONE or recorded in present:
        return recorded
    if not recorded:
        has_own_text = operator_text(observer.host(CONTEXT) or b"").strip()
        if has_own_text or os.path.islink(scope.locate(CONTEXT)):
            return NONE  # the operator's own file has been hiding it all along
    if recorded and not present:
        return AUTO
    settings = project_settings(scope.base)
    readable = [name for name in present if not context_switch(settings, name)]
    return readable[0] if readable else NONE if present else AUTO


def context_files(
    observer: Observer, root_file: str, own: Source | None
) -> tuple[dict[str, Wanted], list[Diagnostic]]:
    """With the project's `own` source, the block imports all of its instructions."""
    scope = observer.survey.scope
    outer = outer_deployments(scope)
    up = os.path.relpath(outer[-1] if outer else scope.base, scope.locate(scope.home))
    imports = [f"{up.replace(os.sep, '/')}/{name}" for name in (WORKSPACE, GUIDE)]
    instructions = [root_file] if root_file in CONTEXT_FILES else []
    if own and instructions:
        instructions += instruction_files(own, root_file)
    imports += [f"../{name}" for name in instructions]
    block = generated_file(block_of(imports), "omp-bootstrap", BLOCK)
    wanted = {CONTEXT: with_placement(observer, CONTEXT, block)}
    unread = unread_instructions(own, observer.host(CONTEXT)) if own and root_file == NONE else []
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
