"""Read OMP's own settings. We never write them."""

import json
import os
from typing import Any

from aiwg_omp.errors import AiwgError
from aiwg_omp.files import read_if_present
from aiwg_omp.omp.names import CONTEXT_FILES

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
