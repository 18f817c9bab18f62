"""Receipt files in AIWG's formats: a manifest for each folder, and one file for MCP servers.

A receipt is what such a file says about one entry. In memory it always has `hash`.
"""

import json
import re
from collections.abc import Mapping
from json.encoder import encode_basestring
from typing import Any

from aiwg_omp.errors import AiwgError

MANIFEST = ".aiwg-manifest.json"
MCP_FILE = "mcp.json"
MCP_RECEIPTS = "mcp.json.aiwg-ownership.json"
MCP_SCHEMA = "aiwg.omp-mcp-ownership.v1"
PROVIDER = "omp"
BLOCK = "managed-block"
# Keys that describe only our entries, and go with the last. `ruleSources` comes from AIWG.
_OUR_KEYS = {"managed": {"ruleSources"}, "servers": {"schema", "added", "owners"}}

Receipt = Mapping[str, Any]
Json = dict[str, Any]


def owner_of(receipt: Receipt) -> str:
    """Its bundle. Empty for what aiwg itself brings, and for a server of `aiwg mcp`."""
    return str(receipt.get("bundle", ""))


def has_diagnostic(receipt: Receipt, code: str) -> bool:
    """A receipt keeps each as `code` or `code: detail`."""
    return any(line.partition(":")[0] == code for line in receipt.get("diagnostics", ()))


def is_receipt_file(path: str, omp_folder: str) -> bool:
    return path.endswith(f"/{MANIFEST}") or path == f"{omp_folder}/{MCP_RECEIPTS}"


def damaged(shown: str, cause: str) -> AiwgError:
    return AiwgError(
        f"{shown}: damaged receipt: {cause}",
        "restore it from git; if you delete it, the files that it lists count as yours",
    )


def parse_receipt_file(content: bytes, shown: str) -> Json:
    """A manifest or the MCP receipts, checked as far as both are alike."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if conflict_sides(content):
            raise AiwgError(
                f"{shown}: holds a git merge conflict", "run `aiwg merge` to join both sides"
            ) from None
        raise damaged(shown, str(error)) from None
    key = _section(shown)
    if not isinstance(document, dict) or not isinstance(document.get(key), dict):
        raise damaged(shown, f"no `{key}` object")
    if key == "servers" and document.get("schema") != MCP_SCHEMA:
        raise damaged(shown, f"the schema is not {MCP_SCHEMA}")
    if key == "servers" and not isinstance(document.get("owners", {}), dict):
        raise damaged(shown, "`owners` is not an object")
    return document


def _section(path: str) -> str:
    return "servers" if path.endswith(MCP_RECEIPTS) else "managed"


def conflict_sides(content: bytes) -> list[bytes]:
    """The file as each of two git branches would have it; nothing without a conflict."""
    hunk = rb"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"
    if not re.search(hunk, content):
        return []
    return [re.sub(hunk, side, content) for side in (rb"\1", rb"\2")]


def joined(first: Json | None, second: Json) -> Json:
    """Both sides of a git conflict as one receipt file."""
    if first is None:
        return second
    both = {**first, **second}
    for key in ("managed", "servers", "owners"):
        if isinstance(first.get(key), dict) and isinstance(second.get(key), dict):
            both[key] = first[key] | second[key]
    return both


def read_entries(document: Json, shown: str, tag: str) -> dict[str, Receipt | None]:
    """By name. None stands for another provider's or profile's entry."""
    if _section(shown) == "servers":
        return {name: _server_receipt(document, name, shown) for name in document["servers"]}
    entries: dict[str, Receipt | None] = {}
    for name, entry in document["managed"].items():
        if not isinstance(entry, dict):
            raise damaged(shown, f"the entry {name} is not an object")
        if entry.get("provider") != PROVIDER or entry.get("profile", "") != tag:
            entries[name] = None
            continue
        if "blockHash" in entry:
            entry = {("hash" if key == "blockHash" else key): entry[key] for key in entry}
        entries[name] = checked_receipt(entry, name, shown)
    return entries


def _server_receipt(document: Json, name: str, shown: str) -> Receipt:
    if not isinstance(document["servers"][name], str):
        raise damaged(shown, "a server's digest is not a string")
    receipt = {"hash": f"sha256:{document['servers'][name]}"}
    if "added" in document:
        receipt["added"] = document["added"]
    if name in document.get("owners", ()):
        receipt["bundle"] = document["owners"][name]
    return checked_receipt(receipt, name, shown)


def checked_receipt(entry: object, name: str, shown: str) -> Receipt:
    if not isinstance(entry, dict) or not isinstance(entry.get("hash"), str) or not entry["hash"]:
        raise damaged(shown, f"the entry {name} has no hash")
    if not isinstance(entry.get("source", ""), str) or not isinstance(entry.get("bundle", ""), str):
        raise damaged(shown, f"the entry {name} has a source or bundle that is not text")
    return entry


def with_entries(
    path: str, document: Json | None, changes: Mapping[str, Receipt | None]
) -> bytes | None:
    """The receipt file after `changes`; None when nothing of anyone's is left in it."""
    key = _section(path)
    if key == "servers":
        document = _with_servers(document or {}, changes)
    else:
        document = _with_files(document or {}, changes)
    if not document[key] and document.keys() <= {key, *_OUR_KEYS[key]}:
        return None
    return _indented(document).encode(errors="backslashreplace") + b"\n"


def _indented(value: Any, margin: str = "\n") -> str:
    """As `json.dumps` with `indent=2` writes it, which takes four times as long."""
    inner = f"{margin}  "
    if isinstance(value, str):
        return encode_basestring(value)
    if value and isinstance(value, dict):
        members = [
            f"{inner}{encode_basestring(key)}: {_indented(value[key], inner)}" for key in value
        ]
        return f"{{{','.join(members)}{margin}}}"
    if value and isinstance(value, list):
        return f"[{','.join(inner + _indented(item, inner) for item in value)}{margin}]"
    return json.dumps(value)


def _with_servers(document: Json, changes: Mapping[str, Receipt | None]) -> Json:
    document = {"schema": MCP_SCHEMA, **document}
    servers, owners = dict(document.get("servers", ())), dict(document.pop("owners", ()))
    for name, receipt in changes.items():
        servers.pop(name, None)
        owners.pop(name, None)
        if receipt is None:
            continue
        servers[name] = receipt["hash"].removeprefix("sha256:")
        if owner := owner_of(receipt):
            owners[name] = owner
        if "added" in receipt:
            document["added"] = receipt["added"]
    document["servers"] = dict(sorted(servers.items()))
    if owners:
        document["owners"] = dict(sorted(owners.items()))
    return document


def _with_files(document: Json, changes: Mapping[str, Receipt | None]) -> Json:
    entries = dict(document.get("managed", ()))
    for name, receipt in changes.items():
        if receipt is None:
            entries.pop(name, None)
        elif receipt.get("transformation") == BLOCK:
            entries[name] = {("blockHash" if k == "hash" else k): receipt[k] for k in receipt}
        else:
            entries[name] = receipt
    # It maps AIWG's rules to paths on one machine, and only their receipts have a `version`.
    if not any("version" in entry for entry in entries.values()):
        document = {key: value for key, value in document.items() if key != "ruleSources"}
    return {**document, "managed": _ours_sorted(entries)}


def _ours_sorted(entries: Json) -> Json:
    """Other providers' entries keep their order, so that removal gives their file back."""
    theirs = {name: entry for name, entry in entries.items() if entry.get("provider") != PROVIDER}
    ours = sorted(entries.keys() - theirs)
    return theirs | {name: dict(sorted(entries[name].items())) for name in ours}
