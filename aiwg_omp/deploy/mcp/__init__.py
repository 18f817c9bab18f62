"""The user's registry of MCP servers, and plans that put its entries into OMP's `mcp.json`."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from aiwg_omp.deploy.entries.paths import server_name, server_path
from aiwg_omp.deploy.entries.server import entry_bytes, read_servers
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.found.survey import survey_scope
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import Plan, server_paths, steps_for, with_placement
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.ledger import ledger_of, locked
from aiwg_omp.system.files import digest, read_if_present, replace_user_file

REGISTRY = "~/.aiwg/mcp-servers.json"  # where AIWG keeps it
OMP_KEYS = frozenset(
    {"type", "command", "args", "env", "cwd", "url", "headers", "enabled", "timeout", "auth"}
    | {"oauth", "requestIdFormat"}
)
DEFINITION_KEYS = frozenset({"name", "type", "command", "args", "env", "url", "headers"})
Server = Mapping[str, Any]


def registered_servers() -> dict[str, Server]:
    servers = read_servers(read_if_present(os.path.expanduser(REGISTRY)), REGISTRY, "servers")
    for name, server in servers.items():
        if not isinstance(server, dict):
            raise AiwgError(f"{REGISTRY}: the server {name} is not an object", "mend the file")
    return servers


def register(name: str, server: Server | None) -> None:
    """Add or replace a server, or with None remove it."""
    path = os.path.realpath(os.path.expanduser(REGISTRY))
    with locked(ledger_of(path)):
        servers = registered_servers()
        if server is None:
            del servers[known_names([name], list(servers), "registered")[0]]
        else:
            typed_in = {k: v for k, v in servers.get(name, {}).items() if k not in DEFINITION_KEYS}
            servers[name] = {"name": name, **server, **typed_in}
        document = {**json.loads(read_if_present(path) or "{}"), "servers": servers}
        replace_user_file(path, json.dumps(document, indent=2).encode() + b"\n", sync=True)


def known_names(names: Sequence[str], known: list[str], state: str) -> list[str]:
    """No names stand for all."""
    for name in names:
        if name not in known:
            hint = near_names(name, known) if known else "`aiwg mcp list` shows the servers"
            raise AiwgError(f"no MCP server `{name}` is {state}", hint)
    return list(names) or known


def plan_inject(scope: Scope, names: Sequence[str]) -> Plan:
    servers = registered_servers()
    observer = Observer(survey_scope(scope))
    wanted, warnings = {}, []
    for name in known_names(names, list(servers), "registered"):
        content = entry_bytes({key: v for key, v in servers[name].items() if key in OMP_KEYS})
        entry = Wanted({"hash": digest(content)}, content.__bytes__)
        wanted[server_path(scope, name)] = with_placement(observer, server_path(scope, name), entry)
        if scope.is_project and (keys := _literal_secrets(servers[name])):
            warnings.append(Diagnostic("literal-secret", f"server {name}", ", ".join(keys)))
    notes = () if servers else ("no server is registered; `aiwg mcp add` registers one",)
    return Plan(observer, steps_for(observer, wanted, ()), None, tuple(warnings), notes)


def _literal_secrets(server: Server) -> list[str]:
    groups = (server.get("env"), server.get("headers"))
    pairs = (pair for group in groups if isinstance(group, dict) for pair in group.items())
    secret = re.compile("auth|token|secret|password|key", re.IGNORECASE)
    return [key for key, value in pairs if secret.search(key) and "${" not in str(value)]


def server_states(scope: Scope) -> dict[str, str]:
    plan = plan_inject(scope, ())
    states = {s.path: s.state if s.found or s.before else "not injected" for s in plan.steps}
    states = dict.fromkeys(server_paths(plan.survey), "injected, but not registered") | states
    return {server_name(scope, path) or "": states[path] for path in sorted(states)}


def plan_uninject(scope: Scope, names: Sequence[str]) -> Plan:
    observer = Observer(survey_scope(scope))
    injected = sorted(server_name(scope, path) or "" for path in server_paths(observer.survey))
    chosen = known_names(names, [*injected, *registered_servers()], "injected or registered")
    return Plan(observer, steps_for(observer, {}, [server_path(scope, name) for name in chosen]))
