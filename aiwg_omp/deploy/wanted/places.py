"""Where a plugin's files are deployed. They keep their places, so its scripts find each other."""

import re

from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.owners import Owner
from aiwg_omp.system.files import short_key

TRANSFORMATION = "omp-plugin-file"
OUTSIDE = "_source"  # holds what lies in the source, but outside the plugin's folder


def plugin_folder(scope: Scope, owner: Owner) -> str:
    """It ends in the bundle's name, because a script may import the plugin by that name."""
    source = owner.name.rpartition("/")[0]
    if not source:
        return f"{scope.plugin_files}/{owner.name}"
    plain = source if re.fullmatch(r"[a-z0-9-]+", source) else short_key(source)[:8]
    return f"{scope.plugin_files}/_{plain}/{owner.bundle.name}"


def deployed_path(scope: Scope, owner: Owner, path: str) -> str:
    """Where the file or folder at `path` in the source is deployed."""
    root = owner.bundle.root
    is_inside = not root or f"{path}/".startswith(f"{root}/")
    inner = path.removeprefix(root).lstrip("/") if is_inside else f"{OUTSIDE}/{path}"
    return f"{plugin_folder(scope, owner)}/{inner}".rstrip("/")
