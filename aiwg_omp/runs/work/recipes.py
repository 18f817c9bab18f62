"""The files that a check names, and the scripts and recipes that it runs through."""

import glob
import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.runs.work.snapshots import MAX_UNTRACKED_BYTES
from aiwg_omp.runs.work.suite import TEST_FILE
from aiwg_omp.system.files import read_bytes

PACKAGE = "package.json"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
# The files in which these programs find what to run.
_RECIPES = {
    "make": MAKEFILES,
    "just": ("justfile", "Justfile"),
    "tox": ("tox.ini",),
    "nox": ("noxfile.py",),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), (PACKAGE,)),
}
# A recipe also names the code under test. Only these of its files are part of the check.
_CHECK_SCRIPT = re.compile(
    r"\.mk$|(?:^|/)(?:run[-_]?)?(?:checks?|verify|lint|ci)\.(?:sh|bash|py|[cm]?js)$"
    r"|(?:^|/)run[-_]?tests?(?:\.\w+)?$|(?:^|/)(?:bin|scripts?)/(?:test|check|ci)$"
)
_HOLDS_COMMANDS = re.compile(r"(?:^|/)[^./]+$|\.(?:sh|bash|mk)$")
_FOLDER_VARIABLE = re.compile(r"""\$(?:\w+|\{\w+\}|\(\w+\))"?/""")  # as in $(ROOT)/check.sh
_OUTPUT_FILE = re.compile(r"(?:>>?|\btee(?: +-a)?) *[^\s;|&]+")


class Reach(NamedTuple):
    files: set[str]
    words: set[str]  # of the check, and of all the commands that it leads to


def reach_of(check: str, project: str) -> Reach:
    words = _words_of(check)
    files = _existing(project, words, _named_by(words, project))
    while True:
        found = words.union(*(_words_in(file, words) for file in files))
        scripts = _existing(project, found, filter(_is_part_of_check, _named_by(found, project)))
        if found == words and scripts <= files:
            return Reach(files, words)
        words, files = found, files | scripts


def package_scripts(text: str, words: set[str]) -> dict[str, str]:
    """Those of a package.json that the words run. Raises ValueError if it cannot be read."""
    names = {*words, "test"} if "t" in words else words
    names = {f"{prefix}{name}" for name in names for prefix in ("", "pre", "post")}
    try:
        scripts = json.loads(text).get("scripts", {})
        return {name: str(scripts[name]) for name in sorted(names & scripts.keys())}
    except AttributeError as error:
        raise ValueError(error) from None


def text_at(location: str) -> str:
    """Empty for what is large, or no plain file. A pipe would never end."""
    with suppress(OSError):
        if os.path.isfile(location) and os.path.getsize(location) <= MAX_UNTRACKED_BYTES:
            return read_bytes(location).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return ""


def _existing(project: str, words: set[str], names: Iterator[str]) -> set[str]:
    # The check may change into any folder that it names.
    folders = [project, *filter(os.path.isdir, (os.path.join(project, word) for word in words))]
    locations = {os.path.join(folder, name) for name in set(names) for folder in folders}
    return set(map(os.path.normpath, filter(os.path.isfile, locations)))


def _is_part_of_check(name: str) -> bool:
    is_recipe = any(os.path.basename(name) in names for names in _RECIPES.values())
    is_shell_test = name.endswith((".sh", ".bash")) and TEST_FILE.search(name)
    return bool(is_recipe or is_shell_test or _CHECK_SCRIPT.search(name))


def _words_in(location: str, words: set[str]) -> set[str]:
    if os.path.basename(location) == PACKAGE:
        with suppress(ValueError):
            return _words_of("\n".join(package_scripts(text_at(location), words).values()))
    elif _HOLDS_COMMANDS.search(location) and "\0" not in (text := text_at(location)):
        return _words_of(_FOLDER_VARIABLE.sub("", text))
    return set()


def _words_of(command: str) -> set[str]:
    """Both with quotes, for a name with spaces, and without, for a command inside a command."""
    command = _OUTPUT_FILE.sub(" ", command)
    words = {word.lstrip("@") for word in re.split(r"""[\s;|&<>()"'`=,]+|::""", command)}
    with suppress(ValueError):
        words.update(shlex.split(command))
    return {os.path.expanduser(os.path.expandvars(word)) for word in words if word}


def _named_by(words: set[str], project: str) -> Iterator[str]:
    for word in words:
        yield from (word, *_RECIPES.get(os.path.basename(word), ()))
        if TEST_FILE.search(module := f"{word.replace('.', '/')}.py"):
            yield module
        if "*" in word and not word.startswith("/*"):
            yield from filter(TEST_FILE.search, glob.glob(word, root_dir=project))
