"""Ignore files, as OMP applies them to rules and extensions.

Git answers another question. OMP starts its walk inside the folder, so ignoring that folder hides
nothing, while a pattern for the files does. It also reads `.ignore`, and expands braces.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from wcmatch import glob

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import ancestors, is_git_root
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.git import GitFailed, run_git

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.CASE | glob.FORCEUNIX


class Pattern(NamedTuple):
    text: str
    file: str
    line: int
    base: str  # the folder that it counts from

    @property
    def negated(self) -> bool:
        return self.text.startswith("!")

    def matches(self, location: str, *, is_folder: bool) -> bool:
        text = self.text.removeprefix("!")
        if text.endswith("/") and not is_folder:
            return False
        text = text.rstrip("/")
        text = text.removeprefix("/") if "/" in text else f"**/{text}"
        text = f"{text}/*" if text.endswith("/**") else text  # the inside, not the folder
        return glob_matches(os.path.relpath(location, self.base).replace(os.sep, "/"), text)


def glob_matches(path: str, pattern: str) -> bool:
    matcher = _compiled(pattern)
    return matcher is not None and matcher.match(path)


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> "glob.WcMatcher[str] | None":
    try:
        return glob.compile(pattern, flags=_FLAGS)
    except Exception:  # too many braces, for which the library has no public class
        return None


def patterns_for(folder: str) -> list[Pattern]:
    """Those that count inside `folder`, the strongest first."""
    above = list(ancestors(folder))
    in_repository = is_git_root(above[-1])
    folders = above if in_repository else [folder]
    files = [(f"{base}/{name}", base) for name in (".ignore", ".gitignore") for base in folders]
    if in_repository:
        files.append((f"{above[-1]}/.git/info/exclude", above[-1]))
    patterns = [
        pattern
        for file, base in files
        for pattern in _without_covering(
            list(read_patterns(file, base)), above[: above.index(base)]
        )
    ]
    return [*patterns, *read_patterns(_global_file(), above[-1])] if in_repository else patterns


def hiding_pattern(location: str, folder: str, patterns: Sequence[Pattern]) -> Pattern | None:
    parent = os.path.dirname(location)
    by_folder = parent != folder and ignoring_pattern(parent, patterns, is_folder=True)
    return by_folder or ignoring_pattern(location, patterns, is_folder=False)


def ignoring_pattern(path: str, patterns: Sequence[Pattern], *, is_folder: bool) -> Pattern | None:
    """Only `path` itself is tested, not the folders above it."""
    first = next((p for p in patterns if p.matches(path, is_folder=is_folder)), None)
    return None if first is None or first.negated else first


def _without_covering(patterns: list[Pattern], folders: Sequence[str]) -> list[Pattern]:
    """Where a file ignores the walk's own folder, OMP sets aside the patterns that do so."""
    covering = [p for p in patterns if any(p.matches(each, is_folder=True) for each in folders)]
    if not covering or covering[0].negated:
        return patterns
    return [pattern for pattern in patterns if pattern not in covering]


def read_patterns(file: str, base: str) -> Iterator[Pattern]:
    """The last line first."""
    with suppress(OSError):
        lines = read_bytes(file).decode("utf-8-sig", "replace").splitlines()
        for number, line in reversed(list(enumerate(lines, 1))):
            if line.strip() and not line.startswith("#"):
                yield Pattern(line.rstrip(), file, number, base)


def _global_file() -> str:
    with suppress(GitFailed, AiwgError):
        return os.fsdecode(run_git("config", "--global", "--path", "core.excludesFile")).strip()
    return f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/git/ignore"
