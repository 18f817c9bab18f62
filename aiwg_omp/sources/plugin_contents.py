"""The files that come along from a plugin: the documents that are named, or all of it.

We do not work out what a script needs. If any code is used, the whole plugin comes.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.conventions import INSTALLER_FILES, KIND_FOLDERS, is_authors_own, stays_behind
from aiwg_omp.sources.dialects import TOOL_FOLDERS
from aiwg_omp.sources.files import SourceFile, has_script_name, is_script
from aiwg_omp.sources.model import Source
from aiwg_omp.sources.tree import MAX_FILE_BYTES, Tree, join
from aiwg_omp.system.filenames import name_fault
from aiwg_omp.system.secrets import shaped_secrets

# A tool's settings are its user's, and may hold keys.
_SETTINGS = re.compile(r"(?:\A|/)(?:\.mcp\.json|\.[^/]+/(?:settings|mcp)\.json)\Z")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".mp4", ".mov", ".webm")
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
    return [_checked(tree, path) for each in sorted(set(paths)) for path in _files_at(tree, each)]


def whole_plugin(tree: Tree, folder: str, source: Source) -> list[Gathered]:
    roots = (bundle.root for bundle in source.bundles)
    others = tuple(f"{root}/" for root in roots if root and not f"{folder}/".startswith(f"{root}/"))
    tops = [join(folder, name) for name in tree.list(folder) if _comes(tree, folder, name)]
    paths = [
        path
        for top in tops
        if not f"{top}/".startswith(others)
        for path in _files_at(tree, top)
        if not (path.startswith(others) or _is_decoration(path, folder))
    ]
    files = [_checked(tree, path) for path in paths]
    if not _is_tool_folder(tree, folder):  # there, what a script names is its user's own
        named = _named_by_scripts(tree, folder, [file for file, fault in files if not fault])
        files += gathered_at(tree, named.difference(paths))
    if not any(tree.is_tracked(file.path) for file, _ in files):
        return files
    # In an author's working tree, what git does not know yet may well be notes or a login.
    strays = {f.path for f, _ in files if not (tree.is_tracked(f.path) or is_script(f))}
    tree.withheld.update(dict.fromkeys(strays, "git does not track it"))
    return [each for each in files if each.file.path not in strays]


def _comes(tree: Tree, folder: str, name: str) -> bool:
    """For what lies at the top of a plugin."""
    if _is_tool_folder(tree, folder):
        is_folder = tree.is_folder(join(folder, name))
        return name in _IN_A_TOOL_FOLDER if is_folder else has_script_name(name)
    # Python does not build a package without the README that it names.
    return not stays_behind(name) or (name == "README.md" and "pyproject.toml" in tree.list(folder))


def _is_tool_folder(tree: Tree, folder: str) -> bool:
    return posixpath.basename(f"{tree.root}/{folder}".rstrip("/")) in TOOL_FOLDERS


def _is_decoration(path: str, folder: str) -> bool:
    is_in_a_skill = f"/{SKILL.folder}/" in f"/{path.removeprefix(folder)}"
    return path.lower().endswith(_PICTURES) and not is_in_a_skill


def _named_by_scripts(tree: Tree, folder: str, files: Iterable[SourceFile]) -> set[str]:
    """The files whose whole path in the plugin stands in a script, after a slash."""
    tops = "|".join(re.escape(name) for name in tree.list(folder) if not is_authors_own(name))
    pattern = re.compile(rf"/((?:{tops})(?:/[\w.@+-]+)*)(?<!\.)")
    scripts = (tree.text(file.path) for file in files if is_script(file))
    paths = {join(folder, path) for text in scripts for path in pattern.findall(text)}
    return {path for path in paths if tree.entry(path) and not tree.is_folder(path)}


def _files_at(tree: Tree, path: str) -> Iterator[str]:
    """A folder stands for all in it. So does a SKILL.md, which names its files in many ways."""
    if path.endswith(SKILL.main_file):
        path = posixpath.dirname(path)
    return _files_in(tree, path)


def _files_in(tree: Tree, path: str) -> Iterator[str]:
    if not is_present(tree, path):
        return
    if not tree.is_folder(path):
        if path.endswith(".json") and _declares_a_credential(path, tree.text(path)):
            tree.withheld[path] = "a hook or a server in it has a credential"
        else:
            yield path
        return
    if tree.submodule_fault(path):
        yield path  # its copy names the fault
    for name in tree.list(path):
        # A `.gitignore` would keep some of the copies out of the operator's commit.
        if not name.startswith(".git"):
            yield from _files_in(tree, join(path, name))


def _declares_a_credential(path: str, text: str) -> bool:
    """By the same tests that keep the hook or the server itself out of a project."""
    if posixpath.basename(path) in _DECLARATIONS and any(True for _ in shaped_secrets(text)):
        return True
    if '"command"' not in text and '"url"' not in text:
        return False
    from aiwg_omp.omp.server_secrets import leaks_in  # few files get here

    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        document = json.loads(text)
        holders = [document, *document.get("plugins", ())]
        sections = (each.get(key) for each in holders for key in ("mcpServers", "servers"))
        servers = (
            server for each in sections if isinstance(each, dict) for server in each.values()
        )
        return any(leaks_in(server, {}) for server in servers)
    return False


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
    text = tree.text(manifest)
    with suppress(ValueError, AttributeError, TypeError):
        if manifest.endswith(".json"):
            return list(json.loads(text).get("dependencies", ()))
        if manifest.endswith(".toml"):
            import tomllib  # few plugins have such a file

            text = "\n".join(tomllib.loads(text).get("project", {}).get("dependencies", ()))
        return re.findall(r"(?m)^[A-Za-z0-9][\w.-]*", text)
    return []
