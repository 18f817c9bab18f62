"""Receipt files in AIWG's formats. In memory, a receipt is a mapping that always has `hash`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from aiwg_omp.errors import AiwgError

MANIFEST = ".aiwg-manifest.json"
MCP_FILE = "mcp.json"
MCP_RECEIPTS = "mcp.json.aiwg-ownership.json"
MCP_SCHEMA = "aiwg.omp-mcp-ownership.v1"
PROVIDER = "omp"
BLOCK = "managed-block"
# Keys that describe only our entries, and go with the last. `ruleSources` comes from AIWG.
_OUR_KEYS = {"managed": {"ruleSources"}, "servers": {"schema", "added"}}

Receipt = Mapping[str, Any]
Json = dict[str, Any]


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
    return document


def _section(path: str) -> str:
    return "servers" if path.endswith(MCP_RECEIPTS) else "managed"


def conflict_sides(content: bytes) -> list[bytes]:
    """The file as each of two git branches would have it; nothing without a conflict."""
    hunk = rb"(?ms)^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?"
    if not re.search(hunk, content):
        return []
    return [re.sub(hunk, side, content) for side in (rb"\1", rb"\2")]


def read_entries(document: Json, shown: str, tag: str) -> dict[str, Receipt | None]:
    """By name. None stands for another provider's or profile's entry."""
    if _section(shown) == "servers":
        if not all(isinstance(value, str) for value in document["servers"].values()):
            raise damaged(shown, "a server's digest is not a string")
        extra = {"added": document["added"]} if "added" in document else {}
        return {name: {"hash": f"sha256:{d}", **extra} for name, d in document["servers"].items()}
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
    ours = {"schema": MCP_SCHEMA} if key == "servers" else {}
    document = {**ours, **(document or {})}
    entries = dict(document.get(key, ()))
    for name, receipt in changes.items():
        if receipt is None:
            entries.pop(name, None)
        elif key == "servers":
            entries[name] = receipt["hash"].removeprefix("sha256:")
            document |= {"added": receipt["added"]} if "added" in receipt else {}
        elif receipt.get("transformation") == BLOCK:
            entries[name] = {("blockHash" if k == "hash" else k): receipt[k] for k in receipt}
        else:
            entries[name] = receipt
    if not entries and document.keys() <= {key, *_OUR_KEYS[key]}:
        return None
    document[key] = dict(sorted(entries.items())) if ours else _ours_sorted(entries)
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return text.encode(errors="backslashreplace") + b"\n"


def _ours_sorted(entries: Json) -> Json:
    """Other providers' entries keep their order, so that removal gives their file back."""
    theirs = {name: entry for name, entry in entries.items() if entry.get("provider") != PROVIDER}
    ours = sorted(entries.keys() - theirs)
    return theirs | {name: dict(sorted(entries[name].items())) for name in ours}
