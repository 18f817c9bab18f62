"""The paths that receipts are kept for, besides those of resources."""

import json

from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import MANIFEST, MCP_FILE

CONTEXT = ".omp/AGENTS.md"


GUIDE = "AIWG.md"


WORKSPACE = "WORKSPACE.md"


def home_manifest(scope: Scope) -> str:
    return f"{scope.home}/{MANIFEST}"


def mcp_path(scope: Scope) -> str:
    return f"{scope.home}/{MCP_FILE}"


def server_path(scope: Scope, name: str) -> str:
    """A server entry is owned like a file, under this made-up path."""
    return f"{mcp_path(scope)}#{name}"


def server_name(scope: Scope, path: str) -> str | None:
    prefix = server_path(scope, "")
    return path.removeprefix(prefix) if path.startswith(prefix) else None


def entry_bytes(entry: object) -> bytes:
    """What AIWG hashes: compact JSON in the entry's own key order."""
    return json.dumps(entry, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
