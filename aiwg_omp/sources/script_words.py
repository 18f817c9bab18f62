"""The paths that a script seems to import or open. A guess that errs towards too many. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_COMMENT = re.compile(r"\s*(?:#|//|/?\*)")
_PYTHON_IMPORT = re.compile(r"\s*(?:from +([\w.]+) +import +\(?|import +(?!.*['\"]))([\w., ]*)")
# A line that builds a path from where the script is, or from a folder that it has found.
_BUILDS_PATH = re.compile(
    r"__dirname|__file__|import\.meta|\.parent|['\"]\.\.['\"]|ROOT|_DIR\b|[a-z]Root\b|_root\b"
    r"|(?:join|resolve|Path)\(\s*(?:here|HERE|root|base|BASE)|\w / ['\"]"
)
_BETWEEN_PARTS = re.compile(r"""['"]\s*[,/]\s*['"]""")  # join("lib", "x") and "lib" / "x"
_QUOTED_PATH = re.compile(r"""['"`]([\w.@/-]+)['"`]""")
_ANCHORED_PATH = re.compile(r"""(?:\$\w+|[})]|(?<![\w./])\.\.?)["']?((?:/[\w.@-]+)+)""")
_LEADING_DOTS = re.compile(r"\A(?:\.{0,2}(?:/|\Z))+")
_CLIMBS = re.compile(
    r"\.\.[/'\"]|\.parent\.parent|\.parents\b|dirname\W.*dirname|dirname\(\w*(?:dir|DIR|ere|ERE)"
    r"|(?:dir|DIR|here|HERE)\.parent|PLUGIN_ROOT|sys\.path|from \.\."
)


class ScriptWords(NamedTuple):
    paths: list[str]  # each starts in the script's folder, or in one above it
    modules: list[str]  # Python's, with slashes for dots
    climbs: bool  # whether it shows any way to the folders above its own


def script_words(text: str) -> ScriptWords:
    lines = [line for line in text.splitlines() if not _COMMENT.match(line)]
    paths = (_LEADING_DOTS.sub("", path) for line in lines for path in _paths(line))
    modules = (module for line in lines for module in _modules(line))
    return ScriptWords(
        list(dict.fromkeys(filter(None, paths))),
        list(dict.fromkeys(filter(None, modules))),
        any(_CLIMBS.search(line[:500]) for line in lines),
    )


def _paths(line: str) -> Iterator[str]:
    yield from _ANCHORED_PATH.findall(line)
    if _BUILDS_PATH.search(line):
        yield from _QUOTED_PATH.findall(_BETWEEN_PARTS.sub("/", line))


def _modules(line: str) -> Iterator[str]:
    if match := _PYTHON_IMPORT.match(line):
        package = match[1] or ""
        names = [words[0] for name in match[2].split(",") if (words := name.split())]
        for module in (package, *(f"{package}.{name}" for name in names)):
            yield module.strip(".").replace(".", "/")
