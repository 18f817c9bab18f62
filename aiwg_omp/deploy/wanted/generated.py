"""What a deployment holds besides resources: the bridge, the guard, the block and root files."""

import os
from collections.abc import Iterable

from aiwg_omp.bridge import BRIDGE_FILE, GUARD_FILES, ROOT_FILE, bridge_source, typescript
from aiwg_omp.bridge.policy import is_in_force, render_guard
from aiwg_omp.config.location import config_path, outer_deployments
from aiwg_omp.config.model import Config
from aiwg_omp.config.policies import policy_in
from aiwg_omp.deploy.entries.block import block_of, operator_text
from aiwg_omp.deploy.entries.paths import CONTEXT, GUIDE, WORKSPACE
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.ownership import Action, Step, Wanted
from aiwg_omp.deploy.plan import with_placement
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.names import CONTEXT_FILES
from aiwg_omp.omp.scope import Scope
from aiwg_omp.omp.settings import context_switch, present_context_files, project_settings
from aiwg_omp.receipts.manifest import BLOCK, PROVIDER
from aiwg_omp.sources.aiwg_root import aiwg_root_of
from aiwg_omp.sources.model import Source
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import digest
from aiwg_omp.system.templates import read_template

AUTO, NONE = "auto", "none"


def generated_file(content: bytes, source: str, transformation: str) -> Wanted:
    receipt = {"provider": PROVIDER, "source": source, "transformation": transformation}
    return Wanted({"hash": digest(content), **receipt}, lambda: content)


def extension_files(scope: Scope, config: Config, cache: Cache) -> dict[str, Wanted]:
    folder = scope.folders[EXTENSION.name]
    wanted = {
        f"{folder}/{BRIDGE_FILE}": generated_file(
            bridge_source(), "omp-bridge", EXTENSION.transformation
        )
    }

    def guard() -> bytes:
        policy = policy_in(config, scope)
        return render_guard(policy) if config.guarded else b""

    # Patterns are checked even while the guard is off.
    if any(config.policy) and (content := cache.get(("guard", repr(config.policy)), guard)):
        wanted[_guard_path(scope)] = generated_file(content, "omp-guard", EXTENSION.transformation)
    return wanted


def root_extension(scope: Scope, sources: Iterable[Source]) -> dict[str, Wanted]:
    """What opens `$AIWG_ROOT/PATH` in OMP. Only an AIWG source needs it."""
    if not any(map(aiwg_root_of, sources)):
        return {}
    file = generated_file(typescript(ROOT_FILE).encode(), "omp-root", EXTENSION.transformation)
    return {f"{scope.folders[EXTENSION.name]}/{ROOT_FILE}": file}


def _guard_path(scope: Scope) -> str:
    return f"{scope.folders[EXTENSION.name]}/{GUARD_FILES[scope.name]}"


def guard_diagnostics(
    observer: Observer, config: Config, steps: Iterable[Step]
) -> list[Diagnostic]:
    """An edited or blocked guard is kept, so OMP may enforce other rules than the config's."""
    scope = observer.survey.scope
    path = _guard_path(scope)
    kept = next((step for step in steps if step.path == path and step.action == Action.KEEP), None)
    if kept is None:
        return []
    if not config.guarded:
        return [Diagnostic("guard-still-on", scope.show(path))]
    policy = policy_in(config, scope)
    if is_in_force(policy, observer.content(path) or b""):
        return []
    return [Diagnostic("policy-not-in-force", scope.show(path), kept.reason)]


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


def context_files(observer: Observer, root_file: str) -> tuple[dict[str, Wanted], list[Diagnostic]]:
    scope = observer.survey.scope
    outer = outer_deployments(scope)
    up = os.path.relpath(outer[-1] if outer else scope.base, scope.locate(scope.home))
    imports = [f"{up.replace(os.sep, '/')}/{name}" for name in (WORKSPACE, GUIDE)]
    imports += [f"../{root_file}"] if root_file in CONTEXT_FILES else []
    block = generated_file(block_of(imports), "omp-bootstrap", BLOCK)
    wanted = {CONTEXT: with_placement(observer, CONTEXT, block)}
    if outer:
        hidden = "its .omp/AGENTS.md, agents, prompts, rules and extensions; its skills still load"
        return wanted, [Diagnostic("nested", os.path.relpath(outer[0], scope.base), hidden)]

    # They depend on no choice, or two branches that each add a bundle would conflict in them.
    for name in (GUIDE, WORKSPACE):
        wanted[name] = generated_file(read_template(name).encode(), "omp-context", "omp-context")
    return wanted, []
