"""The paths that a script seems to import or open. A guess that errs towards too many. Pure."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_COMMENT_STARTS = ("#", "//", "/*", "*")
_PYTHON_IMPORT = re.compile(r"(?:from +([\w.]+) +import +\(?|import +(?!.*['\"]))([\w., ]*)")
# A line that builds a path from where the script is, or from a folder that it has found.
_BUILDS_PATH = re.compile(
    r"__dirname|__file__|import\.meta|\.parent|['\"]\.\.['\"]|ROOT|_DIR\b|[a-z]Root\b|_root\b"
    r"|(?:join|resolve|Path)\(\s*(?:here|HERE|root|base|BASE)|\w / ['\"]"
)
_BETWEEN_PARTS = re.compile(r"""['"]\s*[,/]\s*['"]""")  # join("lib", "x") and "lib" / "x"
_QUOTED_PATH = re.compile(r"""['"`]([\w.@/-]+)['"`]""")
_ANCHORED_PATH = re.compile(r"""(?:\$\w+|[})]|(?<![\w./])(\.\.?))["']?((?:/[\w.@-]+)+)""")
_LEADING_DOTS = re.compile(r"\A(?:\.{0,2}(?:/|\Z))+")
_OWN_FILE = re.compile(r"__file__|__filename|import\.meta\.url|\$\{?0\b|BASH_SOURCE|argv\[0\]")
_OWN_FOLDER = re.compile(
    r"(?i)__dirname|import\.meta|PSScriptRoot|(?:script|skill|hook|self|bin)s?_?(?:dir|root)|\bhere\b|\$\{?DIR\b"
)
_STEP_UP = re.compile(r"(?<![.\w])\.\.(?![.\w])|\.parent\b|(?<!_)dirname\b|\.parents\[(\d)\]")
_IN_CLAUDES_FOLDER = re.compile(r"""(?:CLAUDE_PROJECT_DIR[^/\s]*|HOME\W*|~)/(\.claude/[\w./-]+)""")
ANY_HEIGHT = 99


class Word(NamedTuple):
    path: str  # without the dots that it starts with
    height: int  # how many folders those dots climb


class ScriptWords(NamedTuple):
    paths: list[Word]
    modules: list[Word]  # Python's, with slashes for dots
    height: int  # how many folders above its own the script may look, at most
    in_plugin: list[str]  # the paths on a line that starts from the plugin's root


def script_words(text: str) -> ScriptWords:
    lines = _code_lines(text)
    paths = (
        Word(_LEADING_DOTS.sub("", path), path.split("/").count("..")) for path in _paths(lines)
    )
    modules = (module for line in lines if "import" in line for module in _modules(line))
    in_plugin = [line for line in lines if "PLUGIN_ROOT" in line]
    climbing = [line for line in lines if ".." in line or ".parent" in line or "dirname" in line]
    return ScriptWords(
        [word for word in dict.fromkeys(paths) if word.path],
        [word for word in dict.fromkeys(modules) if word.path],
        ANY_HEIGHT if in_plugin else sum(map(_height, climbing)),
        [path.lstrip("/") for path in _paths(in_plugin)],
    )


def installed_paths(text: str) -> list[str]:
    """What it looks for in the `.claude` of the project, or of the home folder."""
    return [path for line in _code_lines(text) for path in _IN_CLAUDES_FOLDER.findall(line)]


def _code_lines(text: str) -> list[str]:
    """Each once, without its indentation."""
    distinct = dict.fromkeys(map(str.strip, text.splitlines()))
    return [line[:2000] for line in distinct if not line.startswith(_COMMENT_STARTS)]


def _height(line: str) -> int:
    """How far up this line goes from where the script is."""
    starts_at_file = _OWN_FILE.search(line)
    if not starts_at_file and not _OWN_FOLDER.search(line):
        return 0
    steps = sum(int(index) + 1 if index else 1 for index in _STEP_UP.findall(line))
    # The first step from a file only leads to its folder. A URL takes that step by itself.
    return max(0, steps - 1) if starts_at_file and "URL(" not in line else steps


def _paths(lines: Sequence[str]) -> Iterator[str]:
    """Most lines have no path, so the quick tests come first."""
    for line in [line for line in lines if "/" in line]:
        yield from map("".join, _ANCHORED_PATH.findall(line))
    for line in filter(_BUILDS_PATH.search, filter(_QUOTED_PATH.search, lines)):
        yield from _QUOTED_PATH.findall(_BETWEEN_PARTS.sub("/", line))


def _modules(line: str) -> Iterator[Word]:
    if match := _PYTHON_IMPORT.match(line):
        package = match[1] or ""
        names = [words[0] for name in match[2].split(",") if (words := name.split())]
        for module in (package, *(f"{package}.{name}" for name in names)):
            dots = len(module) - len(module.lstrip("."))
            yield Word(module.strip(".").replace(".", "/"), max(0, dots - 1))
