"""Where a bundle's code runs, and how its commands reach the files of the source there."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from aiwg_omp.deploy.wanted.plugin_files import plugin_folder
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.model import SCRIPT_ENDINGS, has_script_name
from aiwg_omp.sources.other_files import OtherFiles
from aiwg_omp.sources.owners import Owner

ROOT_VARIABLE = "${CLAUDE_PLUGIN_ROOT}"
_PROJECT_OR_HOME = r"""(?: \$(?:CLAUDE_PROJECT_DIR|HOME|PWD)
    | \$\{(?:CLAUDE_PROJECT_DIR|HOME|PWD) (?::?-(?:[^{}]|\{[^{}]*\})*)? \}
    | \$\((?:pwd|git\s+rev-parse\s+--show-toplevel[^()]*)\) )"""
_PROJECT_PATH = re.compile(
    rf"""(?<![\w/.$}}~-])(?<![\w}}]")
        (?P<start> "{_PROJECT_OR_HOME}"/ | {_PROJECT_OR_HOME}/ | ~/ | \./ | )
        (?P<path> [\w.@+-]+ (?:/[\w.@+-]+)* )""",
    re.VERBOSE,
)
_PLUGIN_PATH = re.compile(
    r"""CLAUDE_PLUGIN_ROOT (?::-[^}]*)? \}? (?: ["']? / ["']? ([^"'`;&|<>()\n]*) )?""", re.VERBOSE
)
_RELATIVE_PATH = re.compile(r"""(?<![^\s"'])(?:\./)?([\w.-]+(?:/[\w.-]+)+)""")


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
            if os.path.isfile(location) or (path == ".claude/hooks" and os.path.isdir(location)):
                return f"{ROOT_VARIABLE}/{inner}"
        return match[0]

    return _PROJECT_PATH.sub(rewritten, text)


def plugin_paths(texts: Iterable[str], root: str, files: OtherFiles) -> Iterator[str]:
    """What commands need of the plugin at `root`. An empty path is all of it."""
    exists = partial(_exists, root, files)
    for text in texts:
        paths = [_path_at_start(match[1] or "", exists) for match in _PLUGIN_PATH.finditer(text)]
        # Some commands go to the plugin's root, or start a launcher, and name a script from there.
        words = _RELATIVE_PATH.findall(text) if paths else ()
        scripts = [word for word in words if word.endswith(SCRIPT_ENDINGS) and exists(word)]
        if scripts and "" in paths:  # their top folders, and not a whole repository
            paths = [path for path in paths if path] + [each.split("/")[0] for each in scripts]
        yield from (*paths, *scripts)


def absent_scripts(paths: Iterable[str], root: str, files: OtherFiles) -> list[str]:
    """A command may make any other file itself, such as a log."""
    scripts = (path for path in dict.fromkeys(paths) if path.endswith(SCRIPT_ENDINGS))
    return [path for path in scripts if not _exists(root, files, path)]


def lost_helpers(paths: Iterable[str], root: str, files: OtherFiles) -> list[str]:
    """Scripts are not rewritten, so one that loads another from `.claude` does not find it."""
    scripts = (posixpath.normpath(f"/{root}/{path}").lstrip("/") for path in paths)
    present = (path for path in scripts if files.has(path) and not files.is_folder(path))
    return list(dict.fromkeys(each for path in present for each in files.sought_in_claude(path)))


def _exists(root: str, files: OtherFiles, path: str) -> bool:
    return files.has(posixpath.normpath(f"/{root}/{path}").lstrip("/"))


def _path_at_start(text: str, exists: Callable[[str], bool]) -> str:
    """A space may end the path, or be a part of it. A pattern stands for its folder."""
    words = text.split(" ")
    for count in range(len(words), 0, -1):
        if (path := " ".join(words[:count])) and exists(path):
            return path
    fixed = re.split(r"[*?$\[{]", words[0])[0]
    return fixed if fixed == words[0] else posixpath.dirname(fixed)
