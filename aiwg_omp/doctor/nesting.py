"""Folders in which a starting OMP would not see the project's deployment."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from aiwg_omp.bridge import SUBFOLDERS_FILE
from aiwg_omp.config.location import has_deployment, outer_deployments
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.loader.imports import expand
from aiwg_omp.omp.scope import ancestors, is_git_root
from aiwg_omp.receipts.paths import CONTEXT
from aiwg_omp.system.files import is_within

MAX_FOLDERS = 5_000  # the shallowest; those above the current folder are always looked at
_NOT_ENTERED = frozenset({"node_modules", "__pycache__"})


def check_nesting(environment: Environment, here: str) -> Iterator[Finding]:
    root = environment.scope.base
    if not environment.scope.is_project:
        return
    if outer := outer_deployments(environment.scope):
        detail = f"hides the agents, prompts, rules and policy of {outer[0]}"
        yield Finding("nested-omp", ".omp", detail, "deploy here whatever this folder needs too")
    between = [folder for folder in ancestors(here) if folder != root and is_within(folder, root)]
    if between:
        yield _subdirectory(environment, here)
    for folder in dict.fromkeys([*between, *islice(_folders_below(root), MAX_FOLDERS)]):
        # A nested deployment was asked for, and has its own examination.
        if not has_deployment(folder) and (hidden := _hidden_from(environment, folder)):
            yield Finding("nested-omp", environment.show(f"{folder}/.omp"), f"hides {hidden}")


def _subdirectory(environment: Environment, here: str) -> Finding:
    user, shown = environment.user, environment.show(here)
    fix = f"start OMP in {environment.scope.base}"
    if os.path.isfile(user.locate(f"{user.folders[EXTENSION.name]}/{SUBFOLDERS_FILE}")):
        return Finding("subdirectory", shown, own_fix=fix)
    fix += "; `aiwg deploy omp --scope user` enforces its policy in every subfolder"
    return Finding("subdirectory", shown, "the project's guard is off too", fix)


def _hidden_from(environment: Environment, folder: str) -> str:
    try:
        if not os.listdir(f"{folder}/.omp"):
            return ""
    except OSError:
        return ""
    hidden = []
    if environment.locate(CONTEXT) not in expand(f"{folder}/{CONTEXT}").texts:
        hidden.append(CONTEXT)
    if os.path.isdir(f"{folder}/.omp/agents"):
        hidden.append(".omp/agents")
    return " and ".join(path for path in hidden if os.path.exists(environment.locate(path)))


def _folders_below(root: str) -> Iterator[str]:
    waiting = deque([root])
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                skipped = entry.name.startswith(".") or entry.name in _NOT_ENTERED
                if (
                    not skipped
                    and entry.is_dir(follow_symlinks=False)
                    and not is_git_root(entry.path)
                ):
                    yield entry.path
                    waiting.append(entry.path)
