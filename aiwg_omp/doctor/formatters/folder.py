"""A folder in which a formatter may be set up, and the deployed files as seen from there."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from aiwg_omp.omp.loader.ignores import Pattern, ignoring_pattern, read_patterns
from aiwg_omp.omp.loader.imports import read_text
from aiwg_omp.omp.yaml import load_yaml

MARKDOWN = (".md", ".markdown")
SCRIPTS = (".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs")
JSON = (".json", ".jsonc")
YAML = (".yml", ".yaml")
PYTHON = (".py",)
WEB = (*SCRIPTS, *JSON, ".css")

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])')


class Formatter(NamedTuple):
    name: str
    files: Sequence[str]  # ours that it can reach
    settings_file: str
    instruction: str  # what to do with the lines
    lines: Sequence[str]


class Folder(NamedTuple):
    """Its paths are relative to `location`."""

    location: str
    files: Sequence[str]
    roots: Sequence[str]  # the few paths that cover `files`; a folder ends in a slash

    def first(self, pattern: str) -> str:
        """The first file here whose whole name fits the regular expression, or nothing."""
        names = os.listdir(self.location) if os.access(self.location, os.R_OK) else []
        return min((name for name in names if re.fullmatch(pattern, name)), default="")

    def text(self, name: str) -> str:
        return (read_text(os.path.join(self.location, name)) or "").removeprefix("\ufeff")

    def setting(self, name: str, *keys: str) -> Any:
        """A value in a JSON, YAML or TOML file. The formatter itself reports a damaged file."""
        try:
            value = _parse(name, self.text(name))
        except (ValueError, RecursionError):
            return None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def listed(self, name: str, *keys: str) -> list[str]:
        value = self.setting(name, *keys)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

    def ending_in(self, suffixes: tuple[str, ...]) -> list[str]:
        return [path for path in self.files if path.endswith(suffixes)]

    def not_ignored(self, files: Iterable[str], ignore_file: str) -> list[str]:
        patterns = read_patterns(os.path.join(self.location, ignore_file), self.location)
        return self._not_matching(files, list(patterns))

    def not_excluded(self, files: Iterable[str], globs: Sequence[str]) -> list[str]:
        patterns = [Pattern(re.sub(r"^\./", "/", glob), "", 0, self.location) for glob in globs]
        return self._not_matching(files, patterns[::-1])

    def _not_matching(self, files: Iterable[str], patterns: Sequence[Pattern]) -> list[str]:
        @cache
        def is_matched(path: str, is_folder: bool) -> bool:
            parent, location = os.path.dirname(path), os.path.join(self.location, path)
            if parent and is_matched(parent, True):
                return True
            return ignoring_pattern(location, patterns, is_folder=is_folder) is not None

        return [path for path in files if not is_matched(path, False)]


def _parse(name: str, text: str) -> Any:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith(YAML):
        return load_yaml(text)
    # These tools allow comments and a comma after the last item.
    return json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", _STRING_OR_COMMENT.sub(r"\1", text)))
