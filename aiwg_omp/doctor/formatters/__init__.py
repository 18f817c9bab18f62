"""Formatters that would rewrite deployed files, and the lines that keep them away."""

import os
from collections.abc import Iterable, Iterator

from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.formatters.folder import Folder
from aiwg_omp.doctor.formatters.hooks import pre_commit
from aiwg_omp.doctor.formatters.tools import biome, black, dprint, markdownlint, prettier, ruff
from aiwg_omp.omp.scope import ancestors
from aiwg_omp.receipts.paths import WORKSPACE

TOOLS = (prettier, biome, dprint, markdownlint, ruff, black, pre_commit)


def check_formatters(environment: Environment, deployed: Iterable[str]) -> Iterator[Finding]:
    scope = environment.scope
    # WORKSPACE.md is meant to be edited, and the layout of a server's entry is no edit.
    paths = [path for path in deployed if path != WORKSPACE and "#" not in path]
    if not (scope.is_project and paths):
        return
    roots = sorted({_root_of(path, [scope.home, *scope.folders.values()]) for path in paths})
    for location in ancestors(scope.base):
        below = os.path.relpath(scope.base, location).replace(os.sep, "/")
        prefix = "" if below == "." else f"{below}/"
        folder = Folder(location, [prefix + p for p in paths], [prefix + root for root in roots])
        for tool in TOOLS:
            if (found := tool(folder)) and found.files:
                file = environment.show(os.path.join(location, found.settings_file))
                fix = "\n  ".join([f"in {file}, {found.instruction}:", *found.lines])
                yield Finding("formatter", found.name, own_fix=fix)


def _root_of(path: str, folders: Iterable[str]) -> str:
    return next((f"{folder}/" for folder in folders if path.startswith(f"{folder}/")), path)
