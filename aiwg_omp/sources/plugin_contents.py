"""The files that come along from a plugin: the documents that are named, or all of it.

We do not work out what a script needs. If any code is used, the whole plugin comes.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.conventions import INSTALLER_FILES, KIND_FOLDERS, stays_behind
from aiwg_omp.sources.dialects import TOOL_FOLDERS
from aiwg_omp.sources.model import Source, SourceFile, has_script_name
from aiwg_omp.sources.tree import MAX_FILE_BYTES, Tree, join
from aiwg_omp.system.filenames import name_fault
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.secrets import shaped_secrets

# A tool's settings are its user's, and may hold keys.
_SETTINGS = re.compile(r"(?:\A|/)(?:\.mcp\.json|\.[^/]+/(?:settings|mcp)\.json)\Z")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".mp4", ".mov", ".webm")
# These come too, unless a hook or a server in them has a credential.
_DECLARATIONS = ("hooks.json", "plugin.json", "marketplace.json")
# A tool keeps its user's records and logins in its own folder, so only these come from there.
_IN_A_TOOL_FOLDER = frozenset({*KIND_FOLDERS, "hooks", "scripts", "bin", "lib"})


class Gathered(NamedTuple):
    file: SourceFile
    fault: str  # why it must not be read


def is_present(tree: Tree, path: str) -> bool:
    entry = tree.entry(path)
    if entry is None:
        return not path
    is_private = _SETTINGS.search(f"{tree.root}/{path}") or tree.holds_secret(entry)
    return entry.name.lower() not in INSTALLER_FILES and not is_private


def gathered_at(tree: Tree, paths: Iterable[str]) -> list[Gathered]:
    """The files at or below `paths`."""
    return [_checked(tree, path) for path in _files_at(tree, sorted(set(paths)))]


def _files_at(tree: Tree, paths: Sequence[str]) -> Iterator[str]:
    """A folder stands for all in it. So does a SKILL.md, which names its files in many ways."""
    for path in paths:
        if path.endswith(SKILL.main_file):
            path = posixpath.dirname(path)
        if is_present(tree, path):
            yield from _files_in(tree, path) if tree.is_folder(path) else [path]


def whole_plugin(tree: Tree, folder: str, source: Source) -> Iterator[Gathered]:
    roots = (bundle.root for bundle in source.bundles)
    other_plugins = [root for root in roots if root and not f"{folder}/".startswith(f"{root}/")]
    names = tree.list(folder)
    is_tool_folder = posixpath.basename(f"{tree.root}/{folder}".rstrip("/")) in TOOL_FOLDERS
    for name in names:
        path = join(folder, name)
        if is_tool_folder:
            comes = name in _IN_A_TOOL_FOLDER if tree.is_folder(path) else has_script_name(name)
        else:  # Python does not build a package without the README that it names
            comes = not stays_behind(name) or (name == "README.md" and "pyproject.toml" in names)
        for file in _files_at(tree, [path]) if comes and path not in other_plugins else ():
            is_in_a_skill = f"/{SKILL.folder}/" in f"/{file.removeprefix(folder)}"
            is_picture = file.lower().endswith(_PICTURES) and not is_in_a_skill
            if not is_picture and not file.startswith(tuple(f"{p}/" for p in other_plugins)):
                yield _checked(tree, file)


def _files_in(tree: Tree, folder: str) -> Iterator[str]:
    if tree.submodule_fault(folder):
        yield folder  # its copy names the fault
    for name in tree.list(folder):
        path = join(folder, name)
        # A `.gitignore` would keep some of the copies out of the operator's commit.
        if name.startswith(".git") or not is_present(tree, path):
            continue
        if tree.is_folder(path):
            yield from _files_in(tree, path)
        elif name not in _DECLARATIONS or not any(True for _ in shaped_secrets(_text(tree, path))):
            yield path


def _checked(tree: Tree, path: str) -> Gathered:
    folder, _, name = path.rpartition("/")
    file, fault = tree.file(path, tree.list(folder)[name], MAX_FILE_BYTES)
    return Gathered(file, fault or max(map(name_fault, path.split("/"))))


def module_type(tree: Tree, root: str, folder: str) -> str:
    """What the nearest `package.json` of the plugin at `root` tells Node about `folder`."""
    while not tree.entry(join(folder, "package.json")) and folder not in (root, ""):
        folder = posixpath.dirname(folder)
    with suppress(ValueError):
        kind = (tree.json(join(folder, "package.json")) or {}).get("type")
        return kind if kind in ("module", "commonjs") else ""
    return ""


def packages_in(tree: Tree, manifest: str) -> list[str]:
    """The names of the packages that this file says its code needs."""
    text = _text(tree, manifest)
    with suppress(ValueError, AttributeError, TypeError):
        if manifest.endswith(".json"):
            return list(json.loads(text).get("dependencies", ()))
        if manifest.endswith(".toml"):
            import tomllib  # few plugins have such a file

            text = "\n".join(tomllib.loads(text).get("project", {}).get("dependencies", ()))
        return re.findall(r"(?m)^[A-Za-z0-9][\w.-]*", text)
    return []


def _text(tree: Tree, path: str) -> str:
    file, fault = _checked(tree, path)
    with suppress(OSError):
        return "" if fault else read_bytes(file.location).decode(errors="replace")
    return ""
