"""Read OMP's own settings. We never write them."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.names import CONTEXT_FILES
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.files import read_if_present

SETTINGS_FILES = ("settings.json", "config.yml")  # the second outranks the first


def read_settings(folder: str) -> dict[str, Any]:
    """The settings in one of OMP's folders."""
    settings: dict[str, Any] = {}
    for name in SETTINGS_FILES:
        settings |= read_settings_file(os.path.join(folder, name))
    return settings


def read_settings_file(path: str) -> dict[str, Any]:
    if not (content := read_if_present(path)):
        return {}
    from aiwg_omp.omp.yaml import load_yaml

    try:
        loaded = json.loads(content) if path.endswith(".json") else load_yaml(content)
        if not isinstance(loaded, dict | None):
            raise ValueError("not a mapping of settings")
    except (ValueError, RecursionError) as error:
        raise AiwgError(f"{path}: {error}", "mend it; OMP cannot read it either") from None
    return loaded or {}


def settings_files(user: Scope, start: str) -> list[str]:
    """Those of an OMP that starts in `start`, the weakest first."""
    folders = (user.locate(user.home), os.path.join(start, ".omp"))
    return [os.path.join(folder, name) for folder in folders for name in SETTINGS_FILES]


@contextmanager
def settings_left_in_place(files: Sequence[str]) -> Iterator[None]:
    """OMP renames a settings file that its parser rejects, and ours accepts a few of those."""
    import glob

    def set_aside(file: str) -> set[str]:
        return set(glob.glob(f"{glob.escape(file)}.broken-*"))

    before = {file: set_aside(file) for file in map(os.path.realpath, files)}
    try:
        yield
    finally:
        for file, earlier in before.items():
            if not os.path.lexists(file) and (moved := set_aside(file) - earlier):
                os.rename(moved.pop(), file)


def listed(settings: dict[str, Any], key: str) -> list[str]:
    value = settings.get(key)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def present_context_files(project: str) -> list[str]:
    """The files that `.omp/AGENTS.md` hides, in OMP's order."""
    paths = {name: os.path.join(project, name) for name in CONTEXT_FILES}
    return [name for name, path in paths.items() if os.path.isfile(path) and os.path.getsize(path)]


def is_context_disabled(name: str, settings: dict[str, Any]) -> bool:
    by_file = f"context-file:project:{name.rpartition('/')[2]}"
    return CONTEXT_FILES[name] in listed(settings, "disabledProviders") or by_file in listed(
        settings, "disabledExtensions"
    )
