"""An untrusted folder: every listing and file is checked against the source's limits."""

import json
import os
import re
import stat
from functools import lru_cache
from operator import attrgetter
from typing import Any

from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.model import SourceFile
from aiwg_omp.system.cache import Stamp, file_stamp
from aiwg_omp.system.files import is_within, read_bytes

MAX_FILE_BYTES = 32 * 2**20
MAX_DOCUMENT_BYTES = 4 * 2**20
MAX_ENTRIES = 200_000
MAX_SUPPORT_FILES = 5_000
MAX_DEPTH = 32
MAX_NAME_BYTES = 200

NEVER_READ = frozenset({".git", "node_modules", "__pycache__", ".venv", ".DS_Store"})
# Surrogates stand for bytes that are not UTF-8.
_UNPORTABLE = re.compile(
    r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|[. ]\Z|\A(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z)',
    re.IGNORECASE | re.ASCII,
)

_BY_NAME = attrgetter("name")

Listing = dict[str, "os.DirEntry[str]"]


@lru_cache(maxsize=64)  # most files are called SKILL.md
def name_fault(name: str) -> str:
    """Why `name` cannot be a file name on every system; empty if it can."""
    if not name or _UNPORTABLE.search(name):
        return f"the name {name!r} is not a legal file name on every system"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"the name is longer than {MAX_NAME_BYTES} bytes"
    return ""


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


class Tree:
    """Paths are relative to `root`, with forward slashes; the root itself is ""."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self._listings: dict[str, Listing] = {}
        self._entries = 0
        # Of all that was looked at. Where a link leads can change unseen, so it has none.
        self.stamps: dict[str, Stamp | None] = {}

    def list(self, folder: str) -> Listing:
        """The entries of `folder` by name, sorted. The caller has checked any link to it."""
        listing = self._listings.get(folder)
        if listing is None:
            if folder.count("/") >= MAX_DEPTH:
                raise self._too_large(folder, f"folders are nested more than {MAX_DEPTH} deep")
            location = f"{self.root}/{folder}"
            self.stamps[location] = file_stamp(os.stat(location))
            entries = sorted(os.scandir(location), key=_BY_NAME)
            listing = {entry.name: entry for entry in entries if entry.name not in NEVER_READ}
            self._listings[folder] = listing
            self._entries += len(listing)
            if self._entries > MAX_ENTRIES:
                raise self._too_large(folder, f"the source has more than {MAX_ENTRIES:,} files")
        return listing

    def entry(self, path: str) -> "os.DirEntry[str] | None":
        """None if `path` is absent, climbs, or passes through a link that leaves the source."""
        folder, _, name = path.rpartition("/")
        return self.list(folder).get(name) if self.is_folder(folder) else None

    def is_folder(self, path: str) -> bool:
        if not path or path in self._listings:
            return True
        entry = self.entry(path)
        return entry is not None and not self.link_fault(entry) and entry.is_dir()

    def link_fault(self, entry: "os.DirEntry[str]") -> str:
        if not entry.is_symlink():
            return ""
        self.stamps[self.root] = None
        target = os.path.realpath(entry.path)
        if not is_within(target, self.root) or ".git" in target[len(self.root) :].split(os.sep):
            return "a link that leaves the source"
        if not os.path.exists(target):
            return "a link to nothing"
        if is_within(os.path.realpath(os.path.dirname(entry.path)), target):
            return "a link to a folder that holds it"
        return ""

    def file(self, path: str, entry: "os.DirEntry[str]", limit: int) -> tuple[SourceFile, str]:
        """The file, and why it must not be read, if there is a reason."""
        fault = self.link_fault(entry) or name_fault(entry.name)
        if not fault:
            status = entry.stat()
            stamp = self.stamps[entry.path] = file_stamp(status)
            if not stat.S_ISREG(status.st_mode):
                fault = "not a regular file"
            elif status.st_size > limit:
                fault = f"larger than {limit // 2**20} MiB"
            else:
                executable = bool(status.st_mode & stat.S_IXUSR)
                return SourceFile(path, entry.path, stamp, executable), ""
        return SourceFile(path, entry.path, None, False), fault

    def json(self, path: str) -> dict[str, Any] | None:
        """The object in a JSON file, or None without the file. Raises ValueError."""
        entry = self.entry(path)
        if entry is None:
            return None
        file, fault = self.file(path, entry, MAX_DOCUMENT_BYTES)
        if fault:
            raise ValueError(fault)
        try:
            value = json.loads(read_bytes(file.location))
        except RecursionError:
            raise ValueError("nested too deeply") from None
        if not isinstance(value, dict):
            raise ValueError("not a JSON object")
        return value

    def _too_large(self, folder: str, cause: str) -> AiwgError:
        return AiwgError(
            f"{os.path.join(self.root, folder)}: {cause}",
            "point --source at the folder that holds the resources",
        )
