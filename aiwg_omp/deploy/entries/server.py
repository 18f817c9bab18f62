"""Server entries in OMP's `mcp.json`, each owned on its own."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from aiwg_omp.deploy.entries.entry import Change, Entry
from aiwg_omp.deploy.entries.json_text import member_value, members, with_members, without_members
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import MCP_RECEIPTS, Receipt, owner_of
from aiwg_omp.receipts.paths import entry_bytes, mcp_path, server_name, server_path

SERVERS = "mcpServers"


class ServerEntry(Entry):
    is_part = True
    is_private = True

    @staticmethod
    def can_be_at(scope: Scope, path: str) -> bool:
        return "#" in path and server_name(scope, path) is not None

    @staticmethod
    def recorded_as(scope: Scope, receipt_file: str, name: str) -> str | None:
        return server_path(scope, name) if receipt_file.endswith(MCP_RECEIPTS) else None

    @property
    def name(self) -> str:
        return server_name(self.scope, self.path) or ""

    @property
    def receipt_place(self) -> tuple[str, str]:
        return f"{self.scope.home}/{MCP_RECEIPTS}", self.name

    @property
    def host(self) -> str:
        return mcp_path(self.scope)

    def read(self, host: bytes) -> bytes | None:
        return _entries(host, self.scope.show(self.host)).get(self.name)

    def write(self, host: bytes | None, changes: Sequence[Change]) -> bytes | None:
        contents = {server_name(self.scope, each.path) or "": each.content for each in changes}
        return with_servers(host, contents, changes[-1].receipt.get("added"))

    def placement(self, host: bytes | None, recorded: Sequence[Receipt]) -> Mapping[str, object]:
        read_servers(host, self.scope.show(self.host))  # refuses a damaged file
        added = recorded[0].get("added") if recorded and host is not None else addition(host)
        return {"added": added} if added else {}

    def taken_by(self, recorded: Receipt, wanted: Receipt) -> str:
        """A server can pass from one bundle to another, but not between a bundle and `aiwg mcp`."""
        owner = owner_of(recorded)
        if bool(owner) == bool(owner_of(wanted)):
            return ""
        return f"the bundle {owner}" if owner else "`aiwg mcp`"


def is_injected(scope: Scope, path: str, receipt: Receipt) -> bool:
    """A server that no bundle owns belongs to `aiwg mcp`."""
    return ServerEntry.can_be_at(scope, path) and not owner_of(receipt)


@lru_cache(maxsize=1)  # each entry of a file asks in turn
def _entries(host: bytes, shown: str) -> Mapping[str, bytes]:
    return {name: entry_bytes(entry) for name, entry in read_servers(host, shown).items()}


def read_servers(content: bytes | None, shown: str, key: str = SERVERS) -> dict[str, Any]:
    try:
        document = {} if content is None else json.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        # A decoding error would quote the file's bytes, and they may be a secret.
        cause = str(error) if isinstance(error, json.JSONDecodeError) else "not UTF-8"
        raise AiwgError(f"{shown}: not valid JSON: {cause}", "correct the file") from None
    except RecursionError:
        raise AiwgError(f"{shown}: nested too deeply", "correct the file") from None
    servers = document.get(key, {}) if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise AiwgError(f"{shown}: `{key}` is not an object", "correct the file")
    return servers


def addition(content: bytes | None) -> str | None:
    """What a first entry brings with it, for the receipt: the last one takes it away again."""
    if content is None:
        return "file"
    return None if SERVERS in json.loads(content) else "key"


def with_servers(
    content: bytes | None, changes: Mapping[str, bytes | None], added: object
) -> bytes | None:
    text = "{}\n" if content is None else content.decode()
    root = text.index("{")
    if member_value(text, root, SERVERS) is None:
        text = with_members(text, root, {SERVERS: {}})
    servers = member_value(text, root, SERVERS) or 0
    written = {name: json.loads(entry) for name, entry in changes.items() if entry is not None}
    text = with_members(text, servers, written)
    text = without_members(text, servers, changes.keys() - written.keys())
    if added in ("file", "key") and not members(text, servers)[0]:
        text = without_members(text, root, {SERVERS})
        if added == "file" and not members(text, root)[0]:
            return None
    return text.encode()
