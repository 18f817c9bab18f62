"""What every layout is read into."""

from collections.abc import Container
from typing import NamedTuple

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.system.cache import Stamp


class SourceFile(NamedTuple):
    path: str  # relative to the source's root, with forward slashes
    location: str  # where to open it
    stamp: Stamp | None
    executable: bool


SCRIPT_ENDINGS = (
    ".sh",
    ".bash",
    ".zsh",
    ".py",
    ".js",
    ".cjs",
    ".mjs",
    ".ts",
    ".rb",
    ".pl",
    ".ps1",
    ".cmd",
)


def has_script_name(path: str) -> bool:
    """With no ending, it may be one."""
    return path.endswith(SCRIPT_ENDINGS) or "." not in path.rpartition("/")[2]


def is_script(file: SourceFile) -> bool:
    # Some libraries have the executable bit on every file.
    return file.path.endswith(SCRIPT_ENDINGS) or (file.executable and has_script_name(file.path))


def is_only_text(path: str) -> bool:
    """Among a plugin's files, these cannot run. What the last ones declare is reviewed as such."""
    name = path.rpartition("/")[2]
    declarations = ("hooks.json", "plugin.json", "marketplace.json")
    return name.endswith(".md") or name in ("LICENSE", "NOTICE", *declarations)


class Resource(NamedTuple):
    """A resource that has been found, but not read: its name may be in its header."""

    kind: str
    stem: str  # the file's stem, or the folder's name
    bundle: str
    dialect: str  # whose conventions it follows: "aiwg", "claude", or one in TOOL_FOLDERS
    file: SourceFile
    support: tuple[tuple[str, SourceFile], ...] = ()  # by path within the resource's folder
    refusal: str = ""  # why it must not be read
    aside: str = ""  # why it is an extra: a key of `extras.REASONS`

    @property
    def files(self) -> tuple[SourceFile, ...]:
        return (self.file, *(file for _, file in self.support))


# A file of the source, its hooks or its MCP servers as JSON, and why it cannot be read, if so.
Declaration = tuple[str, str, str]


class Bundle(NamedTuple):
    name: str
    role: str  # "framework", "addon", "extension", "local", "plugin" or "personas"
    resources: tuple[Resource, ...]
    description: str = ""
    aliases: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    comes_along: bool = False  # deployed with any framework of its source
    overrides: tuple[str, ...] = ()  # names that it takes from other bundles
    diagnostics: tuple[Diagnostic, ...] = ()
    extras: tuple[Resource, ...] = ()  # found, but not offered: see extras.py
    remote: SourceChoice | None = None  # fetches a marketplace entry that is hosted elsewhere
    root: str = ""  # the plugin's folder in its source
    folder: str | None = None  # of an AIWG bundle: where its templates, flows and behaviors are
    hooks: tuple[Declaration, ...] = ()
    servers: tuple[Declaration, ...] = ()
    disabled_servers: tuple[str, ...] = ()  # by its settings for Claude Code
    programs: tuple[str, ...] = ()  # the files in a plugin's `bin/`
    twins: tuple[str, ...] = ()  # its extensions for pi that do what its start-up hook does
    fault: bool = False  # it cannot be read, and its diagnostics say why. What it deployed stays

    @property
    def is_empty(self) -> bool:
        return not (self.resources or self.hooks or self.servers or self.fault)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


class Source(NamedTuple):
    location: str  # tells it from every other source: see `location_of`
    root: str  # empty for a source that is out of reach
    bundles: tuple[Bundle, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    left_out: frozenset[str] = frozenset()  # files and folders
    fetched: bool = False  # from a commit or with aiwg, and not from someone's working tree

    def leaves_out(self, path: str) -> bool:
        """Whether this file is no part of the source on purpose, such as one that git ignores."""
        return is_below_any(path, self.left_out)


def is_below_any(path: str, others: Container[str]) -> bool:
    """Whether `path`, or a folder above it, is among `others`."""
    while path and path not in others:
        path = path.rpartition("/")[0]
    return bool(path)


class Unreadable(Exception):
    """One resource is beyond recovery. The others still deploy."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)
