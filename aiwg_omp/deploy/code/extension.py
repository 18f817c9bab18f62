"""The one extension that runs all hooks, and the agents that depend on it."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from aiwg_omp.bridge.hooks import Hook, Names, hooks_in, render_hooks
from aiwg_omp.build.generated import generated_file
from aiwg_omp.deploy.code.model import extension_path, relies_on_a_hook
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action, Step, Wanted
from aiwg_omp.deploy.plan import steps_for
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.cache import Cache


def agent_path(scope: Scope, name: str) -> str:
    return f"{scope.folders[AGENT.name]}/{name}{AGENT.main_file}"


def deployed_hooks(observer: Observer) -> list[Hook]:
    return hooks_in(observer.content(extension_path(observer.survey.scope)) or b"")


def is_ours_to_write(observer: Observer) -> bool:
    """False if it was edited, or something else has its place."""
    path = extension_path(observer.survey.scope)
    steps = steps_for(observer, {path: Wanted({"hash": "any"}, bytes)}, ())
    return all(step.action != Action.KEEP for step in steps if step.path == path)


def wanted_extension(
    hooks: Sequence[Hook], roots: Sequence[str], names: Names, scope: Scope, cache: Cache
) -> dict[str, Wanted]:
    if not hooks and not roots:
        return {}
    key = ("hooks", repr((hooks, roots, names, scope.name)))
    content = cache.get(key, lambda: render_hooks(hooks, scope.name, names, roots))
    return {extension_path(scope): generated_file(content, "omp-hooks", EXTENSION.transformation)}


def extension_diagnostics(
    scope: Scope, steps: Iterable[Step], guarded: Collection[str]
) -> Iterator[Diagnostic]:
    """`guarded` has the names of the agents whose hooks are in force."""
    for step in steps:
        if step.path == extension_path(scope) and step.action == Action.KEEP:
            code = "hooks-not-in-force" if step.wanted else "hooks-still-on"
            yield Diagnostic(code, scope.show(step.path), step.reason)
        elif step.after and relies_on_a_hook(step.after) and _name_at(step.path) not in guarded:
            yield Diagnostic("agent-unguarded", scope.show(step.path), step.reason)


def _name_at(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(AGENT.main_file)
