"""The files of code that OMP loads for a project. Those of installed plugins are not among them."""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import suppress

from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.loader.switches import disabling_switch
from aiwg_omp.omp.scope import Scope
from aiwg_omp.omp.settings import Settings
from aiwg_omp.system.files import read_bytes

_SUFFIXES = (".ts", ".js")


def extension_files(project: str, user: Scope, settings: Settings) -> list[str]:
    """In OMP's order: its own folders, its hooks, then what its settings list."""
    by_name: dict[str, str] = {}
    for scope, home in (("project", f"{project}/.omp"), ("user", user.locate(user.home))):
        for file in _in_folder(os.path.join(home, EXTENSION.folder)):
            name = _name_of(file)
            if not disabling_switch(settings, EXTENSION.name, name, scope):
                by_name.setdefault(name, file)
    found = [*by_name.values(), *_hooks(project, user, settings), *_listed(project, settings)]
    return list(dict.fromkeys(map(os.path.normpath, found)))


def _hooks(project: str, user: Scope, settings: Settings) -> Iterator[str]:
    """One of each name, and the project's comes first."""
    if "native" in settings.listed("disabledProviders"):
        return
    taken = set(settings.listed("disabledExtensions"))
    for home in (os.path.join(project, ".omp"), user.locate(user.home)):
        for when in ("pre", "post"):
            for file in _modules(os.path.join(home, "hooks", when)):
                identity = f"hook:{when}:{_name_of(file)}:{os.path.basename(file)}"
                if identity not in taken:
                    taken.add(identity)
                    yield file


def _listed(project: str, settings: Settings) -> Iterator[str]:
    """A path that does not exist is among them: OMP tries to load it, and fails."""
    for listed in settings.listed("extensions"):
        path = os.path.join(project, os.path.expanduser(listed))
        if not os.path.isdir(path):
            yield path
            continue
        for file in _entries(path) or _in_folder(path):
            if f"extension-module:{_name_of(file)}" not in settings.listed("disabledExtensions"):
                yield file


def _in_folder(folder: str) -> list[str]:
    subfolders = sorted(glob.glob(os.path.join(glob.escape(folder), "*", "")))
    return [*_modules(folder), *(file for each in subfolders for file in _entries(each))]


def _modules(folder: str) -> list[str]:
    paths = sorted(glob.glob(os.path.join(glob.escape(folder), "*")))
    return [path for path in paths if path.endswith(_SUFFIXES) and os.path.isfile(path)]


def _entries(folder: str) -> list[str]:
    """What the folder's `package.json` declares, or else its index file."""
    declared = []
    with suppress(OSError, ValueError, AttributeError, TypeError):
        package = json.loads(read_bytes(os.path.join(folder, "package.json")))
        manifest = package.get("omp") or package.get("pi")
        declared = [os.path.join(folder, path) for path in manifest.get("extensions")]
    files = [file for path in declared for file in (_index(path) or [path])]
    return list(filter(os.path.isfile, files)) if declared else _index(folder)


def _index(folder: str) -> list[str]:
    paths = (os.path.join(folder, f"index{suffix}") for suffix in _SUFFIXES)
    return list(filter(os.path.isfile, paths))[:1]


def _name_of(file: str) -> str:
    folder, name = os.path.split(os.path.normpath(file))
    stem = os.path.splitext(name)[0]
    return os.path.basename(folder) if stem == "index" else stem
