"""What the project's own git says of a working tree. Nothing here writes to the repository."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.system.git import GitFailed, run_git


class Status(NamedTuple):
    """Paths from the top of the tree. A whole folder ends with a slash."""

    changed: list[str]
    untracked: list[str]
    ignored: list[str]


def git_text(tree: str, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
    # Looking must not start a daemon, or rewrite the owner's index.
    variables = {"GIT_OPTIONAL_LOCKS": "0", **(variables or {})}
    settings = {"core.fsmonitor": "false"}
    return os.fsdecode(run_git("-C", tree, *arguments, settings=settings, variables=variables))


def git_rows(tree: str, *arguments: str, variables: Mapping[str, str] | None = None) -> list[str]:
    rows = git_text(tree, *arguments, "-z", variables=variables).split("\0")
    return [row for row in rows if row]


def status_of(tree: str, variables: Mapping[str, str] | None = None) -> Status:
    options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching")
    status = Status(changed=[], untracked=[], ignored=[])
    lists = {"??": status.untracked, "!!": status.ignored}
    for row in git_rows(tree, "status", *options, variables=variables):
        lists.get(row[:2], status.changed).append(row[3:])
    return status


def staged_blobs(tree: str) -> dict[str, str]:
    """The id of each staged change."""
    rows = _ask(tree, "diff", "--cached", "--raw", "--no-abbrev", "--no-renames", "-z").split("\0")
    return {path: row.split()[3] for row, path in zip(rows[::2], rows[1::2], strict=False)}


def commit_of(tree: str) -> str | None:
    """None without a repository, or before its first commit."""
    return _ask(tree, "rev-parse", "--quiet", "--verify", "HEAD") or None


def branch_of(tree: str) -> str:
    """Empty without a repository, or with a detached HEAD."""
    return _ask(tree, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")


def branches_of(tree: str) -> list[str]:
    return _ask(tree, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()


def stashes_of(tree: str) -> list[str]:
    return _ask(tree, "stash", "list", "--format=%H").split()


def objects_of(tree: str) -> str:
    """The repository's folder of objects, if there is one."""
    folder = _ask(tree, "rev-parse", "--git-path", "objects")
    return os.path.join(tree, folder) if folder else ""


def _ask(tree: str, *arguments: str) -> str:
    if is_git_root(tree):
        with suppress(GitFailed):
            return git_text(tree, *arguments).strip()
    return ""
