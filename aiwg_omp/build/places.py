"""Where a plugin's files are deployed, and how its commands reach them there."""

import os
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.markdown.forms import PLUGIN_PATH
from aiwg_omp.markdown.scan import scan
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.files import SCRIPT_ENDINGS, has_script_name, is_script
from aiwg_omp.sources.model import Owner
from aiwg_omp.sources.plugin_contents import gathered_at, is_present
from aiwg_omp.sources.targets import candidates
from aiwg_omp.sources.tree import Tree
from aiwg_omp.system import inputs
from aiwg_omp.system.files import read_bytes, short_key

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


ROOT_VARIABLE = "${CLAUDE_PLUGIN_ROOT}"
_PROJECT_OR_HOME = r"""(?: \$(?:CLAUDE_PROJECT_DIR|HOME|PWD)
    | \$\{(?:CLAUDE_PROJECT_DIR|HOME|PWD) (?::?-(?:[^{}]|\{[^{}]*\})*)? \}
    | \$\((?:pwd|git\s+rev-parse\s+--show-toplevel[^()]*)\) )"""
_PROJECT_PATH = rf"""(?x)(?<![\w/.$}}~-])(?<![\w}}]")
        (?P<start> "{_PROJECT_OR_HOME}"/ | {_PROJECT_OR_HOME}/ | ~/ | \./ | )
        (?P<path> [\w.@+-]+ (?:/[\w.@+-]+)* )"""
_SCRIPT_WORD = (
    rf"""(?<![^\s"'=;&|])[^\s"'=;&|<>():*]*/[^\s"';&|<>():*]+"""
    rf"""(?:{"|".join(map(re.escape, SCRIPT_ENDINGS))})(?![^\s"';&|)])"""
)


class Place(NamedTuple):
    root: str  # what CLAUDE_PLUGIN_ROOT stands for, as a path of the scope
    in_place: bool  # the source is the project itself, so nothing is copied


def place_of(owner: Owner, scope: Scope) -> Place:
    own_roots = (scope.base, os.path.join(scope.base, ".claude"))
    if not scope.is_project or owner.source.root not in own_roots:
        return Place(plugin_folder(scope, owner), in_place=False)
    return Place(owner.bundle.root or ".claude", in_place=True)


def pointed_at_copy(text: str, owner: Owner) -> str:
    """Settings and agents name their scripts as files of the project that they were written for.

    Here they are files of the source. Any other path still means the project.
    """

    def rewritten(match: re.Match[str]) -> str:
        path = match["path"]
        in_claude = path.startswith(".claude/")
        is_in_home = "HOME" in match["start"] or match["start"] == "~/"
        is_run = match["start"] and not text[: match.start()].strip("\"' ")
        is_script = is_run or path.endswith(SCRIPT_ENDINGS) or "hooks/" in path
        if in_claude and has_script_name(path):
            is_script = True
        if not is_script or (is_in_home and not in_claude) or ".." in path.split("/"):
            return match[0]
        for inner in (path, path.removeprefix(".claude/")):
            location = posixpath.join(owner.source.root, owner.bundle.root, inner)
            if inputs.is_file(location) or (path == ".claude/hooks" and inputs.is_folder(location)):
                return f"{ROOT_VARIABLE}/{inner}"
        return match[0]

    return re.sub(_PROJECT_PATH, rewritten, text)


def plugin_paths(texts: Sequence[str], owner: Owner) -> list[str]:
    """The paths in the source that commands name from the plugin's root."""
    found = (
        each for text in texts for each in scan(text, is_main=True) if each.form == PLUGIN_PATH
    )
    paths = (candidates(owner, "", None, PLUGIN_PATH, each.typed)[:1] for each in found)
    # A program may also read the variable by itself, as in `process.env.CLAUDE_PLUGIN_ROOT`.
    is_used = any("CLAUDE_PLUGIN_ROOT" in text for text in texts)
    return (
        list(dict.fromkeys(path for each in paths for path in each))
        or [owner.bundle.root] * is_used
    )


def absent_scripts(texts: Sequence[str], owner: Owner, tree: Tree, scope: Scope) -> list[str]:
    """The scripts that commands start, and that will not be there."""

    def is_there(typed: str, command: str) -> bool:
        if paths := plugin_paths([typed], owner):
            return is_present(tree, paths[0])
        path = re.sub(rf"(?x)\A{_PROJECT_OR_HOME}", _folder_of_variable, typed)
        is_in_project = scope.is_project and "CLAUDE_PLUGIN_ROOT" not in command
        if "$" not in path and (is_in_project or path.startswith(("/", "~"))):
            return bool(inputs.target_of(os.path.join(scope.base, inputs.with_home(path))))
        return True  # where it counts from is not known

    absent = []
    for text in texts:
        scripts = {
            typed: is_there(typed, text)
            for typed in re.findall(_SCRIPT_WORD, text.replace('"/', "/"))
        }
        # A command may look for one script in several places.
        found = {posixpath.basename(typed) for typed in scripts if scripts[typed]}
        absent += [typed for typed in scripts if posixpath.basename(typed) not in found]
    return [typed.removeprefix(f"{ROOT_VARIABLE}/") for typed in dict.fromkeys(absent)]


def absent_helpers(texts: Sequence[str], owner: Owner, tree: Tree, scope: Scope) -> list[str]:
    """The source's files that its scripts look for in the project's `.claude/`."""
    scripts = (
        file
        for file, fault in gathered_at(tree, plugin_paths(texts, owner))
        if not fault and is_script(file)
    )
    pattern = rb"""CLAUDE_PROJECT_DIR\}?"?/(\.claude/[\w./-]*\w)"""
    paths = {
        each.decode() for file in scripts for each in re.findall(pattern, read_bytes(file.location))
    }
    return [
        path
        for path in sorted(paths)
        if has_script_name(path)
        and is_present(tree, posixpath.join(owner.bundle.root, path))
        and not inputs.exists(scope.locate(path))
    ]


def _folder_of_variable(match: re.Match[str]) -> str:
    return "~" if "HOME" in match[0] else "."
