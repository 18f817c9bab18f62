"""Plans that put registered servers into OMP's `mcp.json`, and take them out."""

import os
from collections.abc import Mapping, Sequence

from aiwg_omp.deploy.entries.paths import server_name, server_path
from aiwg_omp.deploy.entries.server import entry_bytes
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.found.survey import survey_scope
from aiwg_omp.deploy.mcp.history import Mark, is_marked, remember
from aiwg_omp.deploy.mcp.leaks import secret_places
from aiwg_omp.deploy.mcp.registry import (
    REGISTRY,
    Server,
    known_names,
    omp_entry,
    registered_servers,
    unusable_keys,
)
from aiwg_omp.deploy.ownership import Action, State, Step, Wanted, leave
from aiwg_omp.deploy.plan import Plan, steps_for, with_placement
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.files import digest


def plan_inject(scope: Scope, names: Sequence[str], *, allow_literal: bool = False) -> Plan:
    registry = registered_servers()
    chosen = {name: registry[name] for name in known_names(names, list(registry), "registered")}
    observer = Observer(survey_scope(scope))
    steps, refusals = [], []
    for step in _steps_to_inject(observer, chosen):
        name = server_name(scope, step.path) or ""
        if name not in chosen:  # left by an interrupted run
            steps.append(step)
        elif refusal := _refusal(scope, name, chosen[name], step, allow_literal):
            refusals.append(refusal)
            steps.append(leave(step)._replace(wanted=None))
        elif not names and _replaces_anothers_entry(step):
            reason = f"someone else's version; `aiwg mcp inject {name}` replaces it"
            steps.append(step._replace(action=Action.KEEP, after=step.before, reason=reason))
        else:
            steps.append(step)
    notes = () if registry else ("No server is registered. `aiwg mcp add` registers one.",)
    return Plan(observer, tuple(steps), diagnostics=tuple(refusals), notes=notes)


def remember_injected(plan: Plan, *, allow_literal: bool) -> None:
    for step in plan.steps:
        if step.wanted:
            remember(Mark.OWN, step.wanted.receipt["hash"])
            if allow_literal:
                remember(Mark.ALLOWED, step.wanted.receipt["hash"])


def _steps_to_inject(observer: Observer, servers: Mapping[str, Server]) -> tuple[Step, ...]:
    wanted = {}
    for name, server in servers.items():
        path, content = server_path(observer.survey.scope, name), entry_bytes(omp_entry(server))
        entry = Wanted({"hash": digest(content)}, content.__bytes__)
        wanted[path] = with_placement(observer, path, entry)
    return steps_for(observer, wanted, ())


def _refusal(
    scope: Scope, name: str, server: Server, step: Step, allow_literal: bool
) -> Diagnostic | None:
    if keys := unusable_keys(server):
        return Diagnostic("server-unusable", f"server {name}", f"{', '.join(keys)} in {REGISTRY}")
    entry = omp_entry(server)
    places = secret_places(entry, os.environ)
    if allow_literal or not scope.is_project or not places:
        return None
    detail = ", ".join(places)
    entry_hash = digest(entry_bytes(entry))
    if step.found and step.found.digest == entry_hash:
        if is_marked(Mark.ALLOWED, entry_hash):
            return None
        detail += f"; it is in the file already, and `aiwg mcp uninject {name}` takes it out"
    return Diagnostic("literal-secret", f"server {name}", detail)


def _replaces_anothers_entry(step: Step) -> bool:
    if step.action != Action.UPDATE or step.found is None:
        return False
    return not is_marked(Mark.OWN, step.found.digest)


def server_states(scope: Scope) -> dict[str, str]:
    observer = Observer(survey_scope(scope))
    states = dict.fromkeys(observer.survey.injected, "injected, but not registered")
    for step in _steps_to_inject(observer, registered_servers()):
        is_new = step.state == State.MISSING and step.before is None
        states[step.path] = "not injected" if is_new else step.state
    return {server_name(scope, path) or "": states[path] for path in sorted(states)}


def plan_uninject(scope: Scope, names: Sequence[str]) -> Plan:
    observer = Observer(survey_scope(scope))
    injected = sorted(server_name(scope, path) or "" for path in observer.survey.injected)
    chosen = known_names(names, [*injected, *registered_servers()], "injected or registered")
    # A bundle's server may have a name that is in the registry too.
    paths = observer.survey.injected & {server_path(scope, name) for name in chosen}
    return Plan(observer, steps_for(observer, {}, paths))
