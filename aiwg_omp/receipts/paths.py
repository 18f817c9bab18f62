"""The paths that receipts are kept for, and the bytes of the entries that are parts of a file."""

import json
from collections.abc import Sequence

from aiwg_omp.omp.kinds import KINDS
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import MANIFEST, MCP_FILE

CONTEXT = ".omp/AGENTS.md"
GUIDE = "AIWG.md"
WORKSPACE = "WORKSPACE.md"

START = b"<!-- AIWG:omp-bootstrap:start -->"
END = b"<!-- AIWG:omp-bootstrap:end -->"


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


def block_of(imports: Sequence[str]) -> bytes:
    return b"\n".join([START, *(f"@{path}".encode() for path in imports), END])


def label_at(path: str, scope: Scope) -> str:
    """`kind/name` if `path` is the main document of a resource, and else empty."""
    for kind in KINDS.values():
        folder, _, name = path.removesuffix(kind.main_file).rpartition("/")
        if (
            path.endswith(kind.main_file)
            and folder == scope.folders[kind.name]
            and not kind.is_code
        ):
            return f"{kind.name}/{name}"
    return ""
