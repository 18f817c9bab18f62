"""The user's registry of MCP servers, and the entry in `mcp.json` that each one stands for."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from aiwg_omp.deploy.entries.server import read_servers
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.omp.servers import SERVER_KEYS
from aiwg_omp.receipts.ledger import ledger_of, locked
from aiwg_omp.receipts.paths import entry_bytes
from aiwg_omp.system.files import data_folder, digest, read_if_present, replace_user_file, short_key


class Mark(StrEnum):
    OWN = "own"  # this user's registry has held it
    PUBLIC = "public"  # a value that looks like a secret, and is none
    ALLOWED = "allowed"  # the same for all values of an entry, as 0.2.0 stored it


def remember(mark: Mark, hashed: str) -> None:
    if not is_marked(mark, hashed):
        replace_user_file(_path(mark, hashed))


def is_marked(mark: Mark, hashed: str) -> bool:
    return os.path.exists(_path(mark, hashed))


def _path(mark: Mark, hashed: str) -> str:
    return os.path.join(data_folder(), "servers", f"{short_key(hashed)}.{mark}")


REGISTRY = "~/.aiwg/mcp-servers.json"  # where AIWG keeps it
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# `mcp add` replaces these. Any other key was typed into the registry file.
DEFINITION_KEYS = frozenset(
    {"name", "type", "command", "args", "env", "url", "headers", "headerEnv"}
)
SIGN_IN_KEYS = ("auth", "oauth")
# They forbid the expansion of values, and OMP honours them only in a plugin.
POLICY_KEYS = ("headerPolicy", "envPolicy")

Server = Mapping[str, Any]


def registered_servers() -> dict[str, Server]:
    servers = read_servers(read_if_present(os.path.expanduser(REGISTRY)), REGISTRY, "servers")
    for name, server in servers.items():
        if not isinstance(server, dict):
            raise AiwgError(f"{REGISTRY}: the server {name} is not an object", "correct the file")
        for key in ("headers", "headerEnv"):
            if not isinstance(server.get(key) or {}, dict):
                message = f"{REGISTRY}: `{key}` of the server {name} is not an object"
                raise AiwgError(message, "correct the file")
    return servers


def register(name: str, server: Server | None) -> None:
    """Add or replace a server, or with None remove it."""
    path = os.path.realpath(os.path.expanduser(REGISTRY))
    with locked(ledger_of(path)):
        servers = registered_servers()
        old = servers.get(name, {})
        if old:
            remember(Mark.OWN, digest(entry_bytes(omp_entry(old))))
        if server is None:
            del servers[known_names([name], list(servers), "registered")[0]]
        else:
            dropped = {*DEFINITION_KEYS, *sign_in_to_drop(old, server)}
            typed_in = {key: value for key, value in old.items() if key not in dropped}
            servers[name] = {"name": name, **server, **typed_in}
        document = {**json.loads(read_if_present(path) or "{}"), "servers": servers}
        replace_user_file(path, json.dumps(document, indent=2).encode() + b"\n", sync=True)


def sign_in_to_drop(old: Server, new: Server) -> list[str]:
    """One host's credentials must not be sent to another."""
    if _destination(old) == _destination(new):
        return []
    return [key for key in SIGN_IN_KEYS if key in old]


def _destination(server: Server) -> object:
    if url := str(server.get("url") or ""):
        origin = re.match(r"(\w+://)(?:[^/?#]*@)?([^/?#]*)", url)
        return (origin[1] + origin[2]).lower() if origin else url
    return server.get("command"), server.get("args") or []


def omp_entry(server: Server) -> dict[str, Any]:
    entry = {key: value for key, value in server.items() if key in SERVER_KEYS}
    if variables := server.get("headerEnv"):
        replaced = {header.lower() for header in variables}
        headers = (entry.get("headers") or {}).items()
        entry["headers"] = {key: value for key, value in headers if key.lower() not in replaced}
        entry["headers"] |= {header: f"${{{name}}}" for header, name in variables.items()}
    return entry


def unusable_keys(server: Server) -> list[str]:
    """Keys whose meaning an entry in `mcp.json` cannot keep."""
    keys = [key for key in POLICY_KEYS if server.get(key)]
    variables = (server.get("headerEnv") or {}).values()
    if not all(VARIABLE_NAME.fullmatch(str(name)) for name in variables):
        keys.append("headerEnv")
    return keys


def known_names(names: Sequence[str], known: list[str], state: str) -> list[str]:
    """No names stand for all."""
    for name in names:
        if name not in known:
            hint = near_names(name, known) if known else "`aiwg mcp list` shows the servers"
            raise AiwgError(f"no MCP server `{name}` is {state}", hint)
    return list(dict.fromkeys(names or known))
