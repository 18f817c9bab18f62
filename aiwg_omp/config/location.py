"""Where a deployment's config is, and which deployment a command means."""

import os

from aiwg_omp.config.model import CONFIG_FILE
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, ancestors, is_git_root, project_scope, user_scope
from aiwg_omp.receipts.journal import JOURNAL
from aiwg_omp.receipts.manifest import MANIFEST, MCP_RECEIPTS
from aiwg_omp.system import inputs
from aiwg_omp.system.files import read_if_present


def config_path(scope: Scope) -> str:
    return f"{scope.home}/{CONFIG_FILE}"


def config_text(scope: Scope) -> bytes | None:
    location = scope.locate(config_path(scope))
    if os.path.lexists(location) and not os.path.isfile(location):
        shown = scope.show(config_path(scope))
        raise AiwgError(f"{shown}: not a regular file", "replace it with the config itself")
    return read_if_present(location)


def has_deployment(folder: str) -> bool:
    return any(
        os.path.lexists(os.path.join(folder, ".omp", name))
        for name in (CONFIG_FILE, MANIFEST, JOURNAL, f"agents/{MANIFEST}", MCP_RECEIPTS)
    )


def project_folders(folder: str) -> list[str]:
    """`folder` and those above it that can be its project.

    A repository in the home folder keeps dotfiles. It is not the project of what lies below it.
    """
    user_home = inputs.real_path(inputs.with_home("~"))
    return [each for each in ancestors(folder) if each == folder or each != user_home]


def find_scope(name: str, target: str | None, *, read_only: bool = False) -> Scope:
    """Outside a git repository, only commands that change nothing look in the folders above."""
    if name == "user":
        return user_scope()
    if target is not None:
        if not os.path.isdir(target):
            raise AiwgError(f"{target}: no such folder", "create it, or correct --target")
        return project_scope(target)
    folders = project_folders(os.getcwd())
    in_repository = is_git_root(folders[-1])
    if not in_repository and not read_only:
        return project_scope(folders[0])
    default = folders[-1] if in_repository else folders[0]
    return project_scope(next(filter(has_deployment, folders), default))


def outer_deployments(scope: Scope) -> list[str]:
    """The projects that hold this one, nearest first."""
    above = project_folders(scope.base)[1:]
    return [folder for folder in above if inputs.is_file(f"{folder}/.omp/{MANIFEST}")]
