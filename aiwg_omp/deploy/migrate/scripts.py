"""The code that OMP may load for a deployment. It is read, and never run."""

import os
import re
from collections.abc import Iterator

from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.omp.settings import load_settings, settings_files
from aiwg_omp.system.files import read_bytes

_CODE_FOLDERS = ("extensions", "hooks", "tools")
_SUFFIXES = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx")
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"""
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(?<!\\)(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]""")


def scripts_of(scope: Scope) -> Iterator[str]:
    """Those of the profile and of the project: either may import the other's bridge."""
    user = user_scope()
    project = scope.base if scope.is_project else os.getcwd()
    homes = (user.locate(user.home), os.path.join(project, ".omp"))
    places = [os.path.join(home, folder) for home in homes for folder in _CODE_FOLDERS]
    for file in settings_files(user, project):
        listed = load_settings([file]).listed("extensions")
        places += [os.path.join(project, os.path.expanduser(each)) for each in listed]
    seen: set[str] = set()
    for place in places:
        yield from _scripts_at(os.path.realpath(place), seen)


def _scripts_at(place: str, seen: set[str]) -> Iterator[str]:
    if place in seen:
        return
    seen.add(place)
    if os.path.isdir(place):
        for name in os.listdir(place):
            if name != "node_modules" and not name.startswith("."):
                yield from _scripts_at(os.path.realpath(os.path.join(place, name)), seen)
    elif place.endswith(_SUFFIXES) and os.path.isfile(place):
        yield place


def imported_from(script: str, bridge: str) -> dict[str, str]:
    """By location, the text without comments of `script` and of each file that it leads to."""
    texts: dict[str, str] = {}
    queue = [script]
    for location in queue:
        if location not in texts:
            texts[location] = _without_comments(read_bytes(location).decode(errors="replace"))
            for name in _IMPORT.findall(texts[location]):
                queue += _files_named(name, os.path.dirname(location), bridge)
    return texts


def _without_comments(text: str) -> str:
    """Each line keeps its number."""
    return _STRING_OR_COMMENT.sub(lambda m: "\n" * m[1].count("\n") if m[1] else m[0], text)


def _files_named(name: str, folder: str, bridge: str) -> list[str]:
    # TypeScript lets `./x.js` stand for `./x.ts`.
    stem = os.path.splitext(name)[0] if name.endswith(_SUFFIXES) else name
    candidates = [f"{stem}{index}{suffix}" for index in ("", "/index") for suffix in _SUFFIXES]
    files = [path for each in candidates if os.path.isfile(path := os.path.join(folder, each))]
    # An alias, or a path that is put together at run time, may well mean this bridge.
    if not files and os.path.basename(stem) == os.path.splitext(os.path.basename(bridge))[0]:
        return [bridge]
    return [os.path.realpath(file) for file in files]
