"""A file of a source, and what its name says about it."""

from collections.abc import Callable, Container, Hashable
from typing import NamedTuple

from aiwg_omp.system.inputs import Stamp


class SourceFile(NamedTuple):
    path: str  # relative to the source's root, with forward slashes
    location: str  # where to open it
    stamp: Stamp | None
    executable: bool
    blob: str = ""  # git's id of its content, in a checkout of ours

    @property
    def version(self) -> Hashable:
        """Stands for its content in the key of a cache. None while nothing can."""
        return self.blob or (self.stamp and (self.location, self.stamp))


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


def is_below_any(path: str, others: Container[str]) -> bool:
    """Whether `path`, or a folder above it, is among `others`."""
    while path and path not in others:
        path = path.rpartition("/")[0]
    return bool(path)


# By its resolved root, each git checkout that this run has opened. The function repairs it if
# need be, and gives the id of each file. A run that takes all from a cache never calls it.
checkouts: dict[str, Callable[[], dict[str, str]]] = {}
