"""Server entries in OMP's `mcp.json`, each owned on its own."""

import json
from collections.abc import Mapping
from typing import Any

from aiwg_omp.deploy.entries.json_text import member_value, members, with_member, without_member
from aiwg_omp.errors import AiwgError

SERVERS = "mcpServers"


def entry_bytes(entry: object) -> bytes:
    """What AIWG hashes: compact JSON in the entry's own key order."""
    return json.dumps(entry, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")


def read_servers(content: bytes | None, shown: str, key: str = SERVERS) -> dict[str, Any]:
    try:
        document = {} if content is None else json.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        # A decoding error would quote the file's bytes, and they may be a secret.
        cause = str(error) if isinstance(error, json.JSONDecodeError) else "not UTF-8"
        raise AiwgError(f"{shown}: not valid JSON: {cause}", "mend the file") from None
    except RecursionError:
        raise AiwgError(f"{shown}: nested too deeply", "mend the file") from None
    servers = document.get(key, {}) if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise AiwgError(f"{shown}: `{key}` is not an object", "mend the file")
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
        text = with_member(text, root, SERVERS, {})
    servers = member_value(text, root, SERVERS) or 0
    for name, entry in changes.items():
        if entry is None:
            text = without_member(text, servers, name)
        else:
            text = with_member(text, servers, name, json.loads(entry))
    if added in ("file", "key") and not members(text, servers)[0]:
        text = without_member(text, root, SERVERS)
        if added == "file" and not members(text, root)[0]:
            return None
    return text.encode()
