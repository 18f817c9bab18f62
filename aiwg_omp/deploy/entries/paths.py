"""The paths that a deployment manages."""

import os

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, ancestors, is_git_root
from aiwg_omp.receipts.manifest import MANIFEST, MCP_FILE, MCP_RECEIPTS
from aiwg_omp.system.files import TEMPORARY, is_within

CONTEXT = ".omp/AGENTS.md"
GUIDE = "AIWG.md"
WORKSPACE = "WORKSPACE.md"
# The names in `.omp/`'s manifest. AIWG's own provider writes the last.
HOME_ENTRIES = {
    "AGENTS.md": CONTEXT,
    f"../{GUIDE}": GUIDE,
    f"../{WORKSPACE}": WORKSPACE,
    "RULES-BOUND.md": ".omp/RULES-BOUND.md",
}
_HOME_NAMES = {path: name for name, path in HOME_ENTRIES.items()}
_NEVER_MANAGED = frozenset({"", ".", "..", ".git", MANIFEST, TEMPORARY})
_SEPARATORS = frozenset("/\\:\0")
NESTED_KINDS = ("skill", "extension")


def mcp_path(scope: Scope) -> str:
    return f"{scope.home}/{MCP_FILE}"


def server_path(scope: Scope, name: str) -> str:
    """A server entry is owned like a file, under this made-up path."""
    return f"{mcp_path(scope)}#{name}"


def server_name(scope: Scope, path: str) -> str | None:
    prefix = server_path(scope, "")
    return path.removeprefix(prefix) if path.startswith(prefix) else None


def receipt_place(scope: Scope, path: str) -> tuple[str, str]:
    """The receipt file that records `path`, and the name that it has there."""
    if scope.is_project and path in _HOME_NAMES:
        return f"{scope.home}/{MANIFEST}", _HOME_NAMES[path]
    if (name := server_name(scope, path)) is not None:
        return f"{scope.home}/{MCP_RECEIPTS}", name
    folder, _, name = path.rpartition("/")
    return f"{folder}/{MANIFEST}", name


def is_plain_name(name: str) -> bool:
    is_text = name.isascii() or name.encode(errors="ignore").decode() == name
    return is_text and name.lower() not in _NEVER_MANAGED and _SEPARATORS.isdisjoint(name)


def is_managed(scope: Scope, path: str) -> bool:
    """Whether we could ever have written `path`. A cloned journal may claim anything."""
    if (scope.is_project and path in _HOME_NAMES) or server_name(scope, path) is not None:
        return True
    for kind, folder in scope.folders.items():
        if path.startswith(f"{folder}/"):
            parts = path[len(folder) + 1 :].split("/")
            return all(map(is_plain_name, parts)) and (len(parts) == 1 or kind in NESTED_KINDS)
    return False


def check_links(scope: Scope) -> None:
    """A cloned repository's links must not lead our writes away. The user's own may."""
    if not scope.is_project:
        return
    roots = (".omp", ".agents")
    for path in (*roots, *scope.folders.values()):
        location = scope.locate(path)
        if os.path.islink(location):
            target = os.path.realpath(location)
            if path in roots:
                allowed = not _came_with_clone(scope, path)
            else:  # as in `.agents/skills -> ../.claude/skills`
                allowed = is_within(target, scope.base) and ".git" not in target.split(os.sep)
                allowed = allowed and os.path.basename(target) == os.path.basename(location)
            if not allowed:
                raise AiwgError(
                    f"{path} is a link to {target}, which aiwg does not manage",
                    "replace the link with a folder",
                )


def _came_with_clone(scope: Scope, path: str) -> bool:
    from aiwg_omp.system.git import GitFailed, run_git

    if not is_git_root(list(ancestors(scope.base))[-1]):
        return False
    try:
        settings = {"core.fsmonitor": "false"}
        return bool(run_git("-C", scope.base, "ls-files", "--", path, settings=settings))
    except GitFailed:
        return True
