"""Give the bundles' servers their names in `mcp.json`, and their receipts."""

import os
import re
from collections.abc import Collection, Iterable

from aiwg_omp.build.servers import Server
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import with_placement
from aiwg_omp.deploy.state import Survey
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.server_secrets import secret_places
from aiwg_omp.receipts.manifest import owner_of
from aiwg_omp.receipts.paths import entry_bytes, server_path
from aiwg_omp.system.files import digest


def named_servers(
    servers: Iterable[Server], survey: Survey, held: Collection[str]
) -> list[tuple[str, Server]]:
    """Of two different servers with one name, the later to arrive gets its bundle's as a prefix."""

    def is_newcomer(server: Server) -> bool:
        receipt = survey.receipts.get(server_path(survey.scope, _plain(server.name)), {})
        return owner_of(receipt) != server.owner.name

    first: dict[str, Server] = {}
    named = []
    for server in sorted(servers, key=is_newcomer):
        name = _plain(server.name)
        while (
            server_path(survey.scope, name) in held
            or first.setdefault(name, server).entry != server.entry
        ):
            name = _plain(f"{server.owner.name}-{name}")
        named.append((name, server))
    return named


def server_entries(
    named: Iterable[tuple[str, Server]], observer: Observer
) -> tuple[dict[str, Wanted], list[Diagnostic], set[str]]:
    """The wanted entries, the refusals, and the paths that stay because of them."""
    scope = observer.survey.scope
    wanted: dict[str, Wanted] = {}
    refusals, held = [], set()
    for name, server in named:
        path, content = server_path(scope, name), entry_bytes(server.entry)
        if scope.is_project and (places := secret_places(server.declared, os.environ)):
            subject = f"server {server.name} of {server.owner.name}"
            refusals.append(Diagnostic("secret-in-source", subject, ", ".join(places)))
            held.add(path)
        elif path not in wanted:
            receipt = {"bundle": server.owner.name, "hash": digest(content)}
            wanted[path] = with_placement(observer, path, Wanted(receipt, content.__bytes__))
    return wanted, refusals, held


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-") or "server"
