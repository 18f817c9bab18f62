"""Plans that put registered servers into OMP's `mcp.json`, and take them out."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from aiwg_omp.build.model import Output
from aiwg_omp.deploy.entries.server import ServerEntry, read_servers
from aiwg_omp.deploy.mcp.registry import (
    REGISTRY,
    Mark,
    Server,
    is_marked,
    known_names,
    omp_entry,
    registered_servers,
    remember,
    unusable_keys,
)
from aiwg_omp.deploy.needed_settings import needed_settings
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action, State, Step, leave
from aiwg_omp.deploy.plan import Plan, steps_for, with_placement
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.omp.server_secrets import Leak, fields_of, leaks_in, safe_line
from aiwg_omp.receipts.paths import entry_bytes, mcp_path, server_name, server_path
from aiwg_omp.system.files import digest
from aiwg_omp.system.secrets import holds_issued_token


def plan_inject(scope: Scope, names: Sequence[str], public: Collection[str] = ()) -> Plan:
    """`public` comes from `values_at`."""
    registry = registered_servers()
    chosen = {name: registry[name] for name in known_names(names, list(registry), "registered")}
    observer = Observer(survey_scope(scope))
    steps, refusals = [], []
    for step in _steps_to_inject(observer, chosen):
        name = server_name(scope, step.path) or ""
        if name not in chosen:  # left by an interrupted run
            steps.append(step)
        elif reasons := list(_refusals(scope, name, chosen[name], step, public)):
            refusals += reasons
            steps.append(leave(step)._replace(wanted=None))
        elif not names and _replaces_anothers_entry(step):
            reason = f"someone else's version; `aiwg mcp inject {name}` replaces it"
            steps.append(step._replace(action=Action.KEEP, after=step.before, reason=reason))
        else:
            steps.append(step)
    notes = () if registry else ("No server is registered. `aiwg mcp add` registers one.",)
    return Plan(
        observer, tuple(steps), diagnostics=(*refusals, *needed_settings(steps, scope)), notes=notes
    )


def values_at(name: str, places: Sequence[str]) -> list[str]:
    """The hashes of a registered server's values, under which they are marked as public."""
    registry = registered_servers()
    known_names([name], list(registry), "registered")
    values = {field.place: field.whole for field in fields_of(omp_entry(registry[name]))}
    for place in places:
        if place not in values:
            # What was typed is not repeated, since it may be the value itself.
            raise AiwgError(
                f"the server {name} has no value at that place",
                f"--public takes one of {', '.join(values)}",
            )
    return [_value_hash(name, values[place]) for place in places]


def _value_hash(name: str, value: str) -> str:
    return digest(entry_bytes([name, value]))


def remember_injected(plan: Plan, public: Collection[str]) -> None:
    for value_hash in public:
        remember(Mark.PUBLIC, value_hash)
    for step in plan.steps:
        if step.wanted:
            remember(Mark.OWN, step.wanted.receipt["hash"])


def _steps_to_inject(observer: Observer, servers: Mapping[str, Server]) -> tuple[Step, ...]:
    wanted = {}
    for name, server in servers.items():
        path, content = server_path(observer.survey.scope, name), entry_bytes(omp_entry(server))
        entry = Output({"hash": digest(content)}, content)
        wanted[path] = with_placement(observer, path, entry)
    return steps_for(observer, wanted, ())


def _refusals(
    scope: Scope, name: str, server: Server, step: Step, public: Collection[str]
) -> Iterator[Diagnostic]:
    if keys := unusable_keys(server):
        yield Diagnostic("server-unusable", f"server {name}", f"{', '.join(keys)} in {REGISTRY}")
    elif scope.is_project:
        entry = omp_entry(server)
        is_written = step.found is not None and step.found.digest == digest(entry_bytes(entry))
        for leak in _private_values(name, entry, public, is_written=is_written):
            detail = f"write {safe_line(name, leak.field)}"
            if is_written:
                detail += (
                    f"; it is in the file already, and `aiwg mcp uninject {name}` takes it out"
                )
            yield Diagnostic("literal-secret", f"{leak.field.place} of server {name}", detail)


def _private_values(
    name: str, entry: Server, public: Collection[str] = (), *, is_written: bool
) -> Iterator[Leak]:
    is_allowed = is_written and is_marked(Mark.ALLOWED, digest(entry_bytes(entry)))
    for leak in leaks_in(entry, os.environ):
        value_hash = _value_hash(name, leak.field.whole)
        is_public = value_hash in public or is_marked(Mark.PUBLIC, value_hash)
        # 0.2.0 asked once for a whole entry, which does not make an issued token public.
        if not is_public and (not is_allowed or holds_issued_token(leak.field.value.encode())):
            yield leak


def written_secrets(observer: Observer) -> list[Diagnostic]:
    """The credentials in our entries of a project, which an older version or an edit put there."""
    scope = observer.survey.scope
    paths = sorted(path for path in observer.survey.paths if ServerEntry.can_be_at(scope, path))
    servers = {}
    if paths and scope.is_project:
        with suppress(AiwgError):  # whoever plans with a damaged file reports it
            servers = read_servers(observer.host(mcp_path(scope)), "")
    found = []
    for path in paths:
        name = server_name(scope, path) or ""
        entry = servers.get(name)
        if not isinstance(entry, dict) or not leaks_in(entry, {}):
            continue
        # A teammate may have marked a value as public, so a weak sign counts only in one's own.
        is_own = is_marked(Mark.OWN, digest(entry_bytes(entry)))
        leaks = _private_values(name, entry, is_written=True)
        if places := [leak.field.place for leak in leaks if leak.is_sure or is_own]:
            found.append(Diagnostic("secret-in-project", scope.show(path), ", ".join(places)))
    return found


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
