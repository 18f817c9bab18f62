"""The paths that a deployment manages."""

import os
from collections.abc import Iterable

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, ancestors, is_git_root
from aiwg_omp.system.files import is_within
from aiwg_omp.system.git import GitFailed, run_git


def check_links(scope: Scope) -> None:
    """A cloned repository's links must not lead our writes away. The user's own may."""
    if not scope.is_project:
        return
    roots = sorted({folder.partition("/")[0] for folder in scope.managed_folders})
    for path in (*roots, *scope.managed_folders):
        location = scope.locate(path)
        if os.path.islink(location):
            target = os.path.realpath(location)
            if path in roots:
                allowed = tracked_by_git(scope, [path]) == set()
            else:  # as in `.agents/skills -> ../.claude/skills`
                allowed = is_within(target, scope.base) and ".git" not in target.split(os.sep)
                allowed = allowed and os.path.basename(target) == os.path.basename(location)
            if not allowed:
                raise AiwgError(
                    f"{path} is a link to {target}, which aiwg does not manage",
                    "replace the link with a folder",
                )


def tracked_by_git(scope: Scope, paths: Iterable[str]) -> set[str] | None:
    """The files at or below `paths` that the project's repository has. None if git cannot tell."""
    if not is_git_root(list(ancestors(scope.base))[-1]):
        return set()
    try:
        settings = {"core.fsmonitor": "false"}
        listed = run_git("-C", scope.base, "ls-files", "-z", "--", *paths, settings=settings)
    except (GitFailed, AiwgError):
        return None
    return set(os.fsdecode(listed).split("\0")[:-1])
