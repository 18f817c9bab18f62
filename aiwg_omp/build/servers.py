"""The MCP servers of one bundle, as entries that mean the same in OMP's `mcp.json`."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from aiwg_omp.build.model import Build, Output, Project
from aiwg_omp.build.places import ROOT_VARIABLE, Place, pointed_at_copy
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.omp.server_secrets import secret_places
from aiwg_omp.omp.servers import SERVER_KEYS, TOOL_LIMITS, limits_tools
from aiwg_omp.receipts.paths import entry_bytes, server_path
from aiwg_omp.sources.model import Owner
from aiwg_omp.system.files import digest

Entry = dict[str, Any]

# `auth` names a login on the author's machine.
_KEYS = {key: kind for key, kind in SERVER_KEYS.items() if key != "auth"}
_TYPES = {"stdio": "stdio", "http": "http", "streamable-http": "http", "sse": "sse"}
# As Cursor and VS Code spell them.
_EDITOR_VARIABLES = {
    "${env:": "${",
    "${userHome}": "${HOME}",
    "${workspaceFolder}": "${CLAUDE_PROJECT_DIR}",
}
_PLACEHOLDER = re.compile(r"\$\{(CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR))(?::-[^}]*)?\}")
# OMP fills in variables first, and then runs a value that starts with `!`.
_COMMAND_VALUE = re.compile(r"(?:\$\{[^}]*\})*(?:\$\{[^}:]+:-)?!")


class Server(NamedTuple):
    owner: Owner
    name: str  # its own
    file: str  # in the source
    declared: Entry  # checked, and still with Claude's variables
    entry: Entry

    @property
    def claude_prefixes(self) -> tuple[str, str]:
        """How the names of its tools start in Claude Code: in a plugin, and in a project."""
        plugin, name = (re.sub(r"[^\w-]", "_", n) for n in (self.owner.bundle.name, self.name))
        return f"mcp__plugin_{plugin}_{name}__", f"mcp__{name}__"

    @property
    def texts(self) -> list[str]:
        """All text that can name a file of the plugin."""
        get = self.declared.get
        words, cwd = [get("command", ""), *get("args", ())], get("cwd", "")
        from_cwd = [f"{cwd}/{word}" for word in words if "." in word and word[0] not in "$/-"]
        return [*words, cwd, *get("env", {}).values(), *from_cwd]


class BundleServers(NamedTuple):
    servers: list[Server]
    faults: list[Diagnostic]  # files that cannot be read
    diagnostics: list[Diagnostic]


class _Unusable(Exception):
    pass


def servers_of(owner: Owner, place: Place, scope: Scope) -> BundleServers:
    found = BundleServers(servers=[], faults=[], diagnostics=[])
    declared: dict[str, object] = {}
    files: dict[str, str] = {}  # by server, where it is declared
    for path, text, fault, line in owner.bundle.servers:
        section = None if fault else json.loads(_in_omps_variables(text))
        if place.in_place and path in (".mcp.json", ".omp/mcp.json"):
            # OMP reads these itself. They come last, and stand for their namesakes.
            declared = {name: declared[name] for name in declared if name not in (section or ())}
        elif isinstance(section, dict):
            declared |= section
            files |= dict.fromkeys(section, path)
        else:
            cause = fault or "mcpServers: expected a mapping of servers"
            origin = f"{owner.source.location}/{path}"
            found.faults.append(Diagnostic("code-unreadable", origin, cause, (), path, line))
    for name, server in declared.items():
        if name in owner.bundle.disabled_servers:
            continue
        try:
            checked = _checked(server)
            if not place.in_place:
                checked = _pointed_at_copy(checked, owner)
            entry = _for_omp(checked, owner, place, scope)
            found.servers.append(Server(owner, name, files[name], checked, entry))
        except _Unusable as cause:
            detail = f"{name}: {cause}"
            found.diagnostics.append(
                Diagnostic("server-left-out", f"bundle {owner.name}", detail, (name,), files[name])
            )
    return found


def _in_omps_variables(text: str) -> str:
    for editors, omps in _EDITOR_VARIABLES.items():
        text = text.replace(editors, omps)
    return text


def describe_server(server: Server) -> str:
    """One line with what runs, and with what it is given."""
    entry = server.declared
    if "url" in entry:
        headers = (f"{name}: {value}" for name, value in entry.get("headers", {}).items())
        return f"{server.name}: {', '.join([entry['url'], *headers])}"
    variables = (f"{name}={value}" for name, value in entry.get("env", {}).items())
    command = shlex.join([*variables, entry["command"], *entry.get("args", ())])
    return f"{server.name}: {command}" + (f" (in {entry['cwd']})" if "cwd" in entry else "")


def _checked(server: object) -> Entry:
    if not isinstance(server, dict):
        raise _Unusable("expected a mapping")
    entry = {key: server[key] for key in _KEYS if server.get(key) not in (None, "", [], {})}
    for key, value in entry.items():
        if not isinstance(value, _KEYS[key]):
            raise _Unusable(f"`{key}` has the wrong type")
    if ("command" in entry) == ("url" in entry):
        raise _Unusable("it needs either a command or a url")
    kind = _TYPES.get(entry.get("type", "http" if "url" in entry else "stdio"))
    if kind is None or (kind == "stdio") != ("command" in entry):
        raise _Unusable(f"OMP cannot start it as type `{entry['type']}`")
    for key in server.keys() & {"headersHelper", "envFile"}:
        raise _Unusable(f"OMP has no `{key}`")
    for key in TOOL_LIMITS:
        if limits_tools(server, key):
            raise _Unusable(f"OMP cannot limit a server's tools, as `{key}` does")
    if "${input:" in json.dumps(entry):
        raise _Unusable("it needs an input that the editor asks for")
    if "${user_config." in json.dumps(entry):
        raise _Unusable("it needs a plugin option")
    if server.get("disabled") is True:
        entry["enabled"] = False
    for key in entry.keys() & {"env", "headers"}:
        entry[key] = {name: _as_text(value) for name, value in entry[key].items()}
    if "args" in entry:
        entry["args"] = list(map(_as_text, entry["args"]))
    return {**entry, "type": kind}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _pointed_at_copy(entry: Entry, owner: Owner) -> Entry:
    """Only a word that is one path: a server's arguments do not pass through a shell."""
    if "command" not in entry or "cwd" in entry:
        return entry
    words = (entry["command"], *entry.get("args", ()))
    command, *args = (word if " " in word else pointed_at_copy(word, owner) for word in words)
    return {**entry, "command": command, "args": args}


def _for_omp(declared: Entry, owner: Owner, place: Place, scope: Scope) -> Entry:
    variables = _variables(owner, place, scope)

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        if isinstance(value, str):
            return _PLACEHOLDER.sub(lambda match: variables[match[1]], value)
        return value

    cwd = filled(declared.get("cwd", "."))
    if cwd != ".":  # every relative path then starts there
        if cwd.startswith(("/", "$", "..")) and scope.is_project and _uses_root(declared):
            raise _Unusable("from its `cwd`, no relative path leads to the plugin's files")
        variables = {name: _seen_from(cwd, path) for name, path in variables.items()}
    entry = filled(declared)
    if "cwd" in entry:
        entry["cwd"] = cwd
    if "command" in entry and _uses_root(declared):
        # Without the last, Python would leave `__pycache__` among the deployed files.
        entry["env"] = {**variables, "PYTHONDONTWRITEBYTECODE": "1", **entry.get("env", {})}
    return _with_values_as_text(entry)


def _uses_root(declared: Entry) -> bool:
    return ROOT_VARIABLE.removesuffix("}") in json.dumps(declared)


def _variables(owner: Owner, place: Place, scope: Scope) -> dict[str, str]:
    """OMP resolves a server's relative paths from the folder that it was started in."""
    root = place.root
    if not os.path.isabs(root):
        root = f"./{root}" if scope.is_project else f"${{HOME}}/{root}"
    data = re.sub(r"[^\w-]", "-", owner.name)
    return {
        "CLAUDE_PLUGIN_ROOT": root,
        "CLAUDE_PLUGIN_DATA": f"${{HOME}}/.local/share/aiwg/plugins/{data}",
        "CLAUDE_PROJECT_DIR": ".",
    }


def _seen_from(folder: str, path: str) -> str:
    if not path.startswith(".") or folder.startswith(("/", "$", "..")):
        return path
    relative = posixpath.relpath(f"/{path}", f"/{folder}")
    return relative if relative.startswith("..") or relative == "." else f"./{relative}"


def _with_values_as_text(entry: Entry) -> Entry:
    """To Claude Code a value that starts with `!` is text. OMP would run it."""
    # HTTP drops the space again.
    entry["headers"] = {
        name: f" {value}" if _COMMAND_VALUE.match(value) else value
        for name, value in entry.get("headers", {}).items()
    }
    env = entry.get("env", {})
    settings = [f"{name}={env.pop(name)}" for name in list(env) if _COMMAND_VALUE.match(env[name])]
    if settings and "command" in entry:
        entry["args"] = ["--", *settings, entry["command"], *entry.get("args", ())]
        entry["command"] = "env"
    return {key: value for key, value in entry.items() if value not in ([], {})}


def named_servers(
    servers: Iterable[Server], project: Project, held: Collection[str]
) -> list[tuple[str, Server]]:
    """Of two different servers with one name, the later to arrive gets its bundle's as a prefix."""

    def is_newcomer(server: Server) -> bool:
        origin = project.origins.get(server_path(project.scope, _plain(server.name)))
        return origin is None or origin.bundle != server.owner.name

    first: dict[str, Server] = {}
    named = []
    for server in sorted(servers, key=is_newcomer):
        name = _plain(server.name)
        while (
            server_path(project.scope, name) in held
            or first.setdefault(name, server).entry != server.entry
        ):
            name = _plain(f"{server.owner.name}-{name}")
        named.append((name, server))
    return named


def server_outputs(named: Iterable[tuple[str, Server]], scope: Scope) -> Build:
    """One with a credential in it is refused, and its deployed entry stays."""
    outputs: dict[str, Output] = {}
    refusals, held = [], set()
    for name, server in named:
        path, content = server_path(scope, name), entry_bytes(server.entry)
        if scope.is_project and (places := secret_places(json.dumps(server.declared))):
            subject, detail = f"server {server.name} of {server.owner.name}", ", ".join(places)
            refusals.append(
                Diagnostic("secret-in-source", subject, detail, (server.name,), server.file)
            )
            held.add(path)
        elif path not in outputs:
            outputs[path] = Output({"bundle": server.owner.name, "hash": digest(content)}, content)
    return Build(outputs, refusals, frozenset(held))


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-") or "server"
