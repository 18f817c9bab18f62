"""Which files a snapshot covers. Those of submodules and nested repositories are among them."""

import os
from collections.abc import Iterator, Mapping

from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.runs.work.repository import git_rows, status_of
from aiwg_omp.system.secrets import is_secret_file

# Tools fill these by themselves, also in a project that has no ignore rule for them.
_CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"})
_GENERATED = _CACHES | {"node_modules", ".venv", ".tox", ".nox", ".coverage", ".DS_Store"}


def covered_files(tree: str, variables: Mapping[str, str] | None) -> Iterator[tuple[str, bool]]:
    """Each path, and whether git tracks it. `variables` lend git to a folder without one."""
    tracked = git_rows(tree, "ls-files", "--cached", variables=variables)
    tracked = [path for path in tracked if _CACHES.isdisjoint(path.split("/"))]  # `git add -A`
    untracked = git_rows(tree, "ls-files", "--others", "--exclude-standard", variables=variables)
    wanted = [path for path in untracked if not _unwanted_part(path)]
    for paths, is_tracked in ((tracked, True), (wanted, False)):
        for path in paths:
            if _is_nested_repository(tree, path):
                for inner, is_inner_tracked in covered_files(os.path.join(tree, path), None):
                    yield f"{path.rstrip('/')}/{inner}", is_inner_tracked
            else:
                yield path, is_tracked


def uncovered_paths(tree: str, variables: Mapping[str, str] | None) -> Iterator[str]:
    """The files and folders that are there now, and that no snapshot covers."""
    status = status_of(tree, variables)
    yield from (path.rstrip("/") for path in status.ignored)
    yield from filter(None, map(_unwanted_part, status.untracked))
    for path in (*git_rows(tree, "ls-files", "--cached", variables=variables), *status.untracked):
        if _is_nested_repository(tree, path):
            for inner in uncovered_paths(os.path.join(tree, path), None):
                yield f"{path.rstrip('/')}/{inner}"


def is_generated(path: str) -> bool:
    return not _GENERATED.isdisjoint(path.split("/"))


def with_parents(path: str) -> list[str]:
    """`a/b/c` gives `a`, `a/b` and `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]


def _is_nested_repository(tree: str, path: str) -> bool:
    location = os.path.join(tree, path.rstrip("/"))
    return is_git_root(location) and not os.path.islink(location)


def _unwanted_part(untracked: str) -> str:
    """The start of the path, up to a name that is generated or holds credentials."""
    for part in with_parents(untracked):
        name = part.rpartition("/")[2]
        if name in _GENERATED or is_secret_file(name):
            return part
    return ""
