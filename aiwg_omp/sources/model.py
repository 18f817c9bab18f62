"""What every layout is read into."""

from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.system.cache import Stamp


class SourceFile(NamedTuple):
    path: str  # relative to the source's root, with forward slashes
    location: str  # where to open it
    stamp: Stamp | None
    executable: bool


class Resource(NamedTuple):
    """A resource that has been found, but not read: its name may be in its header."""

    kind: str
    stem: str  # the file's stem, or the folder's name
    bundle: str
    dialect: str  # whose conventions it follows: "aiwg", "claude", "copilot" or "omp"
    file: SourceFile
    support: tuple[tuple[str, SourceFile], ...] = ()  # by path within the resource's folder
    refusal: str = ""  # why it must not be read

    @property
    def files(self) -> tuple[SourceFile, ...]:
        return (self.file, *(file for _, file in self.support))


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

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    def place_in(self, prefer: Sequence[str]) -> int:
        """A bundle that the list does not name comes after all that it does."""
        places = (place for place, word in enumerate(prefer) if word.lower() in self.names)
        return next(places, len(prefer))


class Source(NamedTuple):
    location: str  # as recorded in the config
    root: str
    bundles: tuple[Bundle, ...]
    diagnostics: tuple[Diagnostic, ...] = ()


class Unreadable(Exception):
    """One resource is beyond recovery. The others still deploy."""

    def __init__(self, cause: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause)
