"""The TypeScript extension and the guard policy."""

import os
from collections.abc import Iterable

BRIDGE_FILE = "aiwg-bridge.ts"
# By scope. OMP loads one extension of each name, and a project must not replace the user's guard.
GUARD_FILES = {"project": "aiwg-guard.ts", "user": "aiwg-user-guard.ts"}


def bridge_source() -> bytes:
    return typescript(BRIDGE_FILE).encode()


def typescript(name: str) -> str:
    """A file of this package. Text mode gives LF line endings, whatever git checked out."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


def joined_modules(names: Iterable[str]) -> str:
    """Several modules as one text, since OMP takes every file beside ours for an extension."""
    lines = "\n".join(map(typescript, names)).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("import "))
