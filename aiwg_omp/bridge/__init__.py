"""The TypeScript extension and the guard policy."""

import os
import re

from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope

BRIDGE_FILE = "aiwg-bridge.ts"
CONTEXT_FILE = "aiwg-context.ts"
ROOT_FILE = "aiwg-root.ts"
# By scope. OMP loads one extension of each name, and a project must not replace the user's guard.
GUARD_FILES = {"project": "aiwg-guard.ts", "user": "aiwg-user-guard.ts"}
SUBFOLDERS_FILE = "aiwg-subfolders.ts"  # in user scope only
HOOK_FILES = {"project": "aiwg-hooks.ts", "user": "aiwg-user-hooks.ts"}


def bridge_source() -> bytes:
    own = re.sub(r'(?m)^import .* from "\./.*\n', "", typescript(BRIDGE_FILE))
    quotes = typescript("typed-quotes.ts")
    quotes = re.sub(r"(?m)^import type .*\n", "", quotes)  # the bridge has the same types
    return f"{own}\n{joined_modules('handlers')}\n{quotes}".encode()


def context_source() -> bytes:
    texts = f"{typescript(CONTEXT_FILE)}\n{typescript('calls/sessions.ts')}"
    return re.sub(r'(?m)^import .* from "\./.*\n', "", texts).encode()


def typescript(name: str) -> str:
    """A file of this package. Text mode gives LF line endings, whatever git checked out."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as file:
        return file.read()


def joined_modules(*folders: str) -> str:
    """These folders' modules as one text, since OMP takes every file beside ours for an extension.

    OMP also parses a file anew at each start if it imports another by path, which takes 70 ms.
    They are joined in the order of their names, so none may use another while it loads.
    """
    modules = [
        typescript(f"{folder}/{name}")
        for folder in folders
        for name in sorted(os.listdir(os.path.join(os.path.dirname(__file__), folder)))
        if name.endswith(".ts")
    ]
    return re.sub(r"(?m)^import [^;]*;\n", "", "\n".join(modules))


def hooks_path(scope: Scope) -> str:
    return f"{scope.folders[EXTENSION.name]}/{HOOK_FILES[scope.name]}"


def guard_path(scope: Scope) -> str:
    return f"{scope.folders[EXTENSION.name]}/{GUARD_FILES[scope.name]}"
