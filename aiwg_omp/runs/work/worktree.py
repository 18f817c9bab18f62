"""A git worktree of the run's own, so that several runs can share one repository."""

import os
import shutil
from contextlib import suppress

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.names import CONTEXT_FILES
from aiwg_omp.runs.model import Run
from aiwg_omp.runs.work.repository import commit_of, git_text
from aiwg_omp.system.files import data_folder, delete_folder
from aiwg_omp.system.git import GitFailed

# What steers and limits OMP in a project. It must be in force, whether it is committed or not.
_DEPLOYMENT = (
    *(".omp", ".agents", "AIWG.md", "WORKSPACE.md", *CONTEXT_FILES),
    *(".claude/settings.json", ".claude/hooks", ".codex/hooks"),
)


def in_new_worktree(run: Run) -> Run:
    """The worktree starts from the last commit, and belongs to no branch."""
    if not commit_of(run.tree):
        raise AiwgError(
            f"{run.tree}: a worktree needs a git repository with a commit",
            "commit the project first, or leave out --worktree",
        )
    parent = os.path.join(data_folder(), "worktrees")
    os.makedirs(parent, mode=0o700, exist_ok=True)
    tree = os.path.realpath(os.path.join(parent, run.id))
    project = os.path.normpath(os.path.join(tree, os.path.relpath(run.project, run.tree)))
    moved = run._replace(project=project, tree=tree, origin=run.tree)
    try:
        git_text(run.tree, "worktree", "add", "--quiet", "--detach", tree, "HEAD")
        os.makedirs(project, exist_ok=True)
        for path in _DEPLOYMENT:
            _copy(os.path.join(run.project, path), project, path)
    except (GitFailed, OSError) as error:
        remove_worktree(moved)
        message = f"{tree}: the worktree could not be made: {error}"
        raise AiwgError(message, "fix that, or leave out --worktree") from None
    return moved


def remove_worktree(run: Run) -> None:
    if os.path.isdir(run.tree):
        delete_folder(run.tree)
    with suppress(GitFailed):  # the repository is gone, or has forgotten the worktree
        git_text(run.origin, "worktree", "remove", "--force", run.tree)


def _copy(source: str, project: str, path: str) -> None:
    """Links are followed, since a relative one would lead elsewhere in the worktree."""
    target = os.path.join(project, path)
    if os.path.realpath(os.path.dirname(target)) != os.path.normpath(os.path.dirname(target)):
        return  # a committed link leads to this folder, and it may lead out of the worktree
    if os.path.islink(target) and os.path.isfile(target):
        return  # such as CLAUDE.md, which stays a link to AGENTS.md
    if os.path.islink(target) or os.path.isfile(target):
        os.unlink(target)
    elif os.path.isdir(target):
        delete_folder(target)
    if os.path.isdir(source):
        shutil.copytree(source, target, ignore=_dangling_links)
    elif os.path.isfile(source):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copy2(source, target)


def _dangling_links(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not os.path.exists(os.path.join(folder, name))]
