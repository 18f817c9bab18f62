"""The project's own instructions, which `.omp/AGENTS.md` would hide, and the block that imports
them. Each text reaches the model once.
"""

import os
from collections.abc import Sequence

from aiwg_omp.build.model import Project
from aiwg_omp.config.location import config_path
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.loader.imports import expand, read_text
from aiwg_omp.omp.names import CONTEXT_FILES, ONLY_OMP_18_READS
from aiwg_omp.omp.settings import context_switch, present_context_files, project_settings
from aiwg_omp.receipts.paths import CONTEXT, GUIDE, WORKSPACE
from aiwg_omp.sources.dialects import INSTRUCTION_FILES
from aiwg_omp.sources.model import Source
from aiwg_omp.system import inputs

AUTO, NONE = "auto", "none"


def recorded_context(recorded: str, project: Project) -> str:
    """The file that OMP read before there was a block. It is recorded, so the team has one."""
    scope = project.scope
    if not scope.is_project:
        return recorded
    if recorded not in ("", AUTO, NONE, *CONTEXT_FILES):
        raise AiwgError(
            f"{config_path(scope)}: rootContext is `{recorded}`",
            f"use {AUTO}, {NONE} or one of {', '.join(CONTEXT_FILES)}",
        )
    present = present_context_files(scope.base)
    if recorded == NONE or recorded in present:
        return recorded
    if not recorded and (project.operators_text.strip() or inputs.is_link(scope.locate(CONTEXT))):
        return NONE  # the operator's own file has been hiding it all along
    if not present:
        return AUTO
    return next(iter(_readable(scope.base)), NONE)


def _readable(project: str) -> list[str]:
    settings = project_settings(project)
    return [name for name in present_context_files(project) if not context_switch(settings, name)]


def instruction_files(project: str, root_file: str, own: Source | None) -> list[str]:
    """What any OMP read before. With the project's `own` source, its other instructions too."""
    if root_file not in CONTEXT_FILES:
        return []
    names = [root_file]
    if root_file in ONLY_OMP_18_READS:
        names += [name for name in _readable(project) if name not in ONLY_OMP_18_READS][:1]
    return list(dict.fromkeys([*names, *_all_instructions(project, own)]))


def _all_instructions(project: str, own: Source | None) -> list[str]:
    present = present_context_files(project)
    return [n for n in INSTRUCTION_FILES if own and n in present and not own.leaves_out(n)]


def each_text_once(project: Project, imports: Sequence[str]) -> list[str]:
    """Leave out the imports whose text arrives anyway: OMP 19 expands a file each time.

    `imports` count from OMP's folder.
    """
    scope = project.scope
    own_text = project.operators_text.decode(errors="replace")
    by_the_operator = _brought_by(scope.locate(CONTEXT), own_text)
    locations = {path: os.path.normpath(f"{scope.locate(scope.home)}/{path}") for path in imports}
    # This run may write these two, so their text on disk says nothing.
    ours = {f"../{WORKSPACE}"} if not project.has_own_workspace else set()
    texts = {
        path: "" if path in ours or path.endswith(f"/{GUIDE}") else read_text(location) or ""
        for path, location in locations.items()
    }
    brought = {path: _brought_by(locations[path], texts[path]) for path in imports}
    kept = list(imports)
    for path in reversed(imports):  # of two with one text, the earlier stays
        others = by_the_operator.union(*(brought[other] for other in kept if other != path))
        if locations[path] in others or _plain(texts[path]) in others - {""}:
            kept.remove(path)
    return kept


def _brought_by(location: str, text: str) -> set[str]:
    """The location and the text of a file, and of all that it imports, present or not."""
    texts, failed = expand(location, text)
    absent = (each.target for each in failed if not (each.open_fence or each.too_deep))
    return {*texts, *map(_plain, texts.values()), *absent}


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def unread_instructions(project: Project, own: Source) -> list[Diagnostic]:
    """For a block that imports none. The operator's part of `.omp/AGENTS.md` may do so."""
    imports = [f"../{name}" for name in _all_instructions(project.scope.base, own)]
    return [
        Diagnostic("not-carried", path[3:], f"to load it, add the line @{path} to {CONTEXT}")
        for path in each_text_once(project, imports)
    ]


def hidden_instructions(
    project: Project, root_file: str, imports: Sequence[str]
) -> list[Diagnostic]:
    """A file that OMP prefers to the recorded one. It may be personal, so it is not imported."""
    first = next(iter(_readable(project.scope.base)), "") if root_file in CONTEXT_FILES else ""
    path = f"../{first}"
    if not first or path in imports or path not in each_text_once(project, [*imports, path]):
        return []
    return [Diagnostic("instructions-hidden", first, f"@{path}")]
