"""What lint can find, and how much each matters to a library's author."""

import os
from typing import NamedTuple

from aiwg_omp.diagnostics import CODES, Meaning
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.model import Source
from aiwg_omp.system.files import read_bytes


class Finding(NamedTuple):
    path: str  # in the library
    line: int
    code: str
    detail: str = ""


# They follow from what a user chooses, and no change to the library would help.
USERS_CHOICES = frozenset({"model-unmapped", "tool-guarded", "nested", "setting-needed"})

# An error is what would not work. A deploy's advice is for users, so some codes get their own.
MEANINGS = CODES | {
    "unreadable": Meaning("error", "cannot be read, so it is not deployed", "correct the file"),
    "code-unreadable": Meaning(
        "error", "cannot be read, so nothing in it runs", "correct the file"
    ),
    "refused": Meaning("error", "refused, so it is not deployed", "correct the file"),
    "manifest-invalid": Meaning(
        "error", "cannot be read, so its bundle is not deployed or checked", "correct the JSON"
    ),
    "marketplace-invalid": Meaning(
        "error", "cannot be read, so nothing is deployed or checked", "correct the JSON"
    ),
    "condition-invalid": Meaning(
        "error",
        "OMP skips a condition that is not a regular expression",
        "put a backslash before a character that means itself",
    ),
    "plugin-elsewhere": Meaning(
        "error",
        "a marketplace entry is not in the library, and git cannot fetch it",
        "correct its `source`",
    ),
    "unknown-name": Meaning(
        "error",
        "the library has no agent or skill of this name",
        "correct the name, or add what it names",
    ),
    "unknown-command": Meaning(
        "warning",
        "no command of the library has this name in OMP",
        "write /NAME, or /PLUGIN:NAME with the name in the plugin's manifest",
    ),
    "outside-name": Meaning(
        "warning",
        "names an agent or skill of another library",
        "list that plugin under `dependencies` in plugin.json, or tell users to add it",
    ),
    "missing-file": Meaning(
        "error", "the library has no such file", "correct the path, or add the file"
    ),
    "dead-link": Meaning(
        "warning", "a link leads to no file of the library", "correct the path, or add the file"
    ),
    "dead-reference": CODES["dead-reference"]._replace(fix=""),
    "packages-needed": CODES["packages-needed"]._replace(severity="note", fix=""),
    "prompt-throws": CODES["prompt-throws"]._replace(severity="error"),
    "model-misspelled": Meaning("error", "no model or role has this name", "correct the spelling"),
    "model-not-an-id": CODES["model-not-an-id"]._replace(
        fix="write provider/model, or a word for a role, such as sonnet"
    ),
    "tool-omitted": CODES["tool-omitted"]._replace(
        fix="check the spelling; OMP cannot grant a part of a tool, such as Bash(git *)"
    ),
    "tool-denial": CODES["tool-denial"]._replace(fix="deny the whole tool"),
    "tool-unguarded": CODES["tool-unguarded"]._replace(fix="guard it with a command hook"),
    "server-left-out": CODES["server-left-out"]._replace(fix=""),
    "replaces-bundled": CODES["replaces-bundled"]._replace(fix="give it another name"),
    "prefixed": CODES["prefixed"]._replace(fix="give one of them another name"),
    "hidden-characters": CODES["hidden-characters"]._replace(fix="delete them"),
    "header-repaired": Meaning(
        "warning",
        "the header is not valid YAML, so other tools may misread it",
        "put quotes around a value that holds `: ` or starts with a bracket",
    ),
    # The author meant these.
    "unpublished": CODES["unpublished"]._replace(severity="note", fix=""),
    "set-aside": Meaning("note", "is not deployed", ""),
    "left-out": CODES["left-out"]._replace(fix=""),
}


def text_of(file: SourceFile) -> str:
    return read_bytes(file.location).decode(errors="replace")


def file_at(source: Source, path: str) -> SourceFile:
    return SourceFile(path, os.path.join(source.root, path), stamp=None, executable=False)


def line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1
