"""Read OMP's own settings. We never write them."""

import json
import os
from typing import Any

from aiwg_omp.errors import AiwgError
from aiwg_omp.files import read_if_present
from aiwg_omp.omp.names import CONTEXT_FILES


def read_settings(folder: str) -> dict[str, Any]:
    """The settings in one of OMP's folders; `config.yml` outranks `settings.json`."""
    settings: dict[str, Any] = {}
    for name in ("settings.json", "config.yml"):
        path = os.path.join(folder, name)
        if content := read_if_present(path):
            from ruamel.yaml import YAML
            from ruamel.yaml.error import YAMLError

            yaml = YAML(typ="safe")
            yaml.allow_duplicate_keys = True
            try:
                loaded = json.loads(content) if name.endswith(".json") else yaml.load(content)
            except (ValueError, YAMLError) as error:
                cause = " ".join(str(error).split())
                raise AiwgError(f"{path}: {cause}", "mend it; OMP cannot read it either") from None
            settings |= loaded if isinstance(loaded, dict) else {}
    return settings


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
