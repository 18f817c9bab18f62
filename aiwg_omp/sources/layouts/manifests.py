"""Bundle manifests, which are optional and loosely written."""

import posixpath
from typing import Any

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.tree import Tree


class InvalidManifest(AiwgError):
    def __init__(self, root: str, path: str, fault: ValueError) -> None:
        super().__init__(f"{root}/{path}: {fault}", "correct that file")
        self.path, self.fault = path, fault


def source_manifest(tree: Tree, path: str) -> dict[str, Any]:
    """One that names the source's bundles. Without it they would change names, and lose files."""
    try:
        return tree.json(path) or {}
    except ValueError as error:
        raise InvalidManifest(tree.root, path, error) from None


def read_manifest(tree: Tree, path: str) -> tuple[dict[str, Any], list[Diagnostic]]:
    try:
        return tree.json(path) or {}, []
    except ValueError as error:
        line = getattr(error, "lineno", 0)
        return {}, [Diagnostic("manifest-invalid", path, str(error), file=path, line=line)]


def strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def first_string(*values: object) -> str:
    return next((value for value in values if isinstance(value, str) and value.strip()), "")


def section(manifest: dict[str, Any], key: str) -> dict[str, Any]:
    value = manifest.get(key)
    return value if isinstance(value, dict) else {}


def path_from(folder: str, relative: str) -> str:
    """A manifest's path within the source. One that climbs out names nothing in the tree."""
    path = posixpath.normpath(posixpath.join(folder, relative.replace("\\", "/")))
    return "" if path == "." else f"..{path}" if path.startswith("/") else path


def bundle_name(text: str) -> str:
    """Names become file prefixes and are typed in commands, so they are kept plain."""
    plain = "".join(c if c.isalnum() or c in "._" else " " for c in text.lower())
    return "-".join(plain.split()).strip("._-")[:80] or "bundle"
