"""How to start the script that a skill declares as `script: {entrypoint, runtime, cwd}`."""

import os
from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.markdown.document import parse_document
from aiwg_omp.search.source_files import read_beside
from aiwg_omp.search.texts import Referred, read_own_file
from aiwg_omp.sources.aiwg_root import aiwg_root_of
from aiwg_omp.sources.catalog import Card

# Each runtime with the endings that `auto` takes for it.
RUNTIMES = {
    "node": (".js", ".mjs", ".cjs"),
    "python3": (".py",),
    "bash": (".sh", ".bash"),
    "sh": (),
    "pwsh": (".ps1",),
    "ruby": (".rb",),
}


class CannotStart(AiwgError):
    exit_code = 127


class Script(NamedTuple):
    command: list[str]
    cwd: str
    variables: dict[str, str]


def script_of(skill: Card, project: str) -> Script:
    origin = skill.resource.file.location
    if skill.facts.fault:
        raise AiwgError(f"{origin}: {skill.facts.fault}", "correct the source")
    declared = parse_document(read_own_file(skill).content, skill.id.kind).get("script")
    if not isinstance(declared, dict) or not isinstance(declared.get("entrypoint"), str):
        raise AiwgError(
            f"{origin}: the header has no `script` with an `entrypoint`",
            f"read the skill with `aiwg show {skill.id}`, and follow it",
        )
    try:
        file = read_beside(skill, declared["entrypoint"])
    except AiwgError as error:
        raise CannotStart(error.message, error.hint) from None

    folders = {
        "project-root": project,
        "skill-dir": os.path.dirname(origin),
        "aiwg-root": aiwg_root_of(skill.owner.source) or skill.owner.source.root,
    }
    cwd = str(declared.get("cwd") or "project-root")
    if cwd not in folders:
        raise CannotStart(f"{origin}: script.cwd is `{cwd}`", f"use one of {', '.join(folders)}")
    variables = {
        "AIWG_PROJECT_ROOT": project,
        "AIWG_SKILL_DIR": folders["skill-dir"],
        "AIWG_ROOT": folders["aiwg-root"],
    }
    program = _program(str(declared.get("runtime") or "auto"), file, origin)
    return Script([*program, file.location], folders[cwd], variables)


def _program(runtime: str, file: Referred, origin: str) -> list[str]:
    runtime = {"python": "python3"}.get(runtime, runtime)
    if runtime in RUNTIMES:
        return [runtime]
    hint = f"set script.runtime to one of {', '.join(RUNTIMES)}"
    if runtime != "auto":
        raise CannotStart(f"{origin}: script.runtime is `{runtime}`", hint)
    for name, endings in RUNTIMES.items():
        if file.location.lower().endswith(endings):
            return [name]
    # The line is read here, because a file from an archive may have lost its right to run.
    first_line = file.content.partition(b"\n")[0].decode(errors="replace")
    if first_line.startswith("#!") and (words := first_line[2:].split()):
        return words
    raise CannotStart(f"{file.location}: neither its ending nor a #! line names a runtime", hint)
