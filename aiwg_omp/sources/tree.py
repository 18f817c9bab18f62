"""An untrusted folder: every listing and file is checked against the source's limits."""

import json
import os
import re
import stat
from operator import attrgetter
from typing import Any

from aiwg_omp.errors import AiwgError
from aiwg_omp.sources import stand_ins
from aiwg_omp.sources.conventions import NEVER_READ
from aiwg_omp.sources.files import SourceFile, checkouts, is_below_any
from aiwg_omp.system import inputs
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.filenames import name_fault
from aiwg_omp.system.files import is_executable, is_within, read_bytes, status_of
from aiwg_omp.system.secrets import holds_issued_token, is_key_file, is_secret_file, may_be_key_file
from aiwg_omp.system.working_tree import git_view, is_blob

MAX_FILE_BYTES = 32 * 2**20
MAX_DOCUMENT_BYTES = 4 * 2**20
MAX_ENTRIES = 200_000
MAX_SUPPORT_FILES = 5_000
MAX_DEPTH = 32


# What editors and systems leave behind. Windows shows a colon as U+F03A.
_DEBRIS = re.compile(
    r".*\.sw[nop]|.+~|\.#.*|#.*#|\._.*|\.~lock\..*|~\$.*"
    r"|.*[:\uf03a]Zone\.Identifier|Thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)

# What editors allow outside strings: comments, and then a comma after the last member.
_STRING = rb'("(?:\\.|[^"\\])*")'
_NOT_JSON = (_STRING + rb"|//[^\n]*|/\*(?s:.*?)\*/", _STRING + rb"|,(?=\s*[}\]])")

_BY_NAME = attrgetter("name")

Entry = os.DirEntry[str]
Listing = dict[str, Entry]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


class Tree:
    """Paths are relative to `root`, with forward slashes; the root itself is "".

    What git ignores, and what is private by its name, is in no listing. A `fetched` tree came
    with aiwg or from a commit, so a repository around it has no say.
    """

    def __init__(self, root: str, *, fetched: bool = False, cache: Cache | None = None) -> None:
        self.root = inputs.real_path(root)
        self.fetched = fetched
        self._cache = cache or Cache("", fresh=True)
        self.left_out: set[str] = set()  # the paths that are no part of the source on purpose
        self.private: set[str] = set()  # those of them that git does not ignore
        self.with_tokens: set[str] = set()  # the files that were found to hold an issued token
        self.withheld: dict[str, str] = {}  # those that do not come with a plugin, each with why
        self._has_token: dict[str, bool] = {}
        self._listings: dict[str, Listing] = {}
        self._entries = 0
        self._has_links = False
        # By their paths without links.
        self._ignored: set[str] = set()
        self._submodules: set[str] = set()
        self._links_in_git: set[str] = set()
        # By path, git's id of the content. In a working tree, a file may have changed since.
        self._blobs: dict[str, str] = {}
        if verified := checkouts.get(self.root):
            self._blobs = verified()

    def list(self, folder: str) -> Listing:
        """The entries of `folder` by name, sorted. The caller has checked any link to it."""
        listing = self._listings.get(folder)
        if listing is None:
            if folder.count("/") >= MAX_DEPTH:
                raise self._too_large(folder, f"folders are nested more than {MAX_DEPTH} deep")
            listing = self._listings[folder] = self._read_listing(folder)
            self._entries += len(listing)
            if self._entries > MAX_ENTRIES:
                raise self._too_large(folder, f"the source has more than {MAX_ENTRIES:,} files")
        return listing

    def _read_listing(self, folder: str) -> Listing:
        location = f"{self.root}/{folder}"
        self._stamp(location, os.stat(location))
        entries = {entry.name: entry for entry in sorted(os.scandir(location), key=_BY_NAME)}
        real = self._without_links(folder)
        self._learn_from_git(real, entries)
        listing = {}
        for name, entry in entries.items():
            if self._ignored and join(real, name) in self._ignored:
                self.left_out.add(join(folder, name))
            elif is_secret_file(name) or _DEBRIS.fullmatch(name):
                self.skip_private(join(folder, name))
            elif name not in NEVER_READ:
                listing[name] = entry
        return listing

    def _learn_from_git(self, folder: str, entries: Listing) -> None:
        for name in entries.keys() & {".gitignore", ".gitmodules"}:
            inputs.watch(entries[name].path, is_at_rest=self.fetched)
        if ".gitmodules" in entries and entries[".gitmodules"].is_file(follow_symlinks=False):
            declared = stand_ins.declared_submodules(read_bytes(entries[".gitmodules"].path))
            self._submodules.update(join(folder, path) for path in declared)
        if self.fetched or (folder and ".git" not in entries):
            return
        location = os.path.normpath(os.path.join(self.root, folder))
        view = git_view(location)
        self._ignored.update(join(folder, path) for path in view.ignored)
        self._submodules.update(join(folder, path) for path in view.submodules)
        self._links_in_git.update(join(folder, path) for path in view.links)
        self._blobs.update((join(folder, path), blob) for path, blob in view.blobs.items())

    def _without_links(self, path: str) -> str:
        if not self._has_links:
            return path
        return self.path_of(os.path.realpath(f"{self.root}/{path}"))

    def path_of(self, location: str) -> str:
        """`location` is inside the root, and resolved."""
        return location[len(self.root) :].replace(os.sep, "/").lstrip("/")

    def entry(self, path: str) -> Entry | None:
        """None if `path` is absent, climbs, or passes through a link that leaves the source."""
        folder, _, name = path.rpartition("/")
        return self.list(folder).get(name) if self.is_folder(folder) else None

    def is_folder(self, path: str) -> bool:
        if not path or path in self._listings:
            return True
        entry = self.entry(path)
        return entry is not None and not self.link_fault(entry) and entry.is_dir()

    def is_tracked(self, path: str) -> bool:
        """False for every file of a folder that is in no repository."""
        return self.fetched or self._without_links(path) in self._blobs

    def skip_private(self, path: str) -> None:
        self.left_out.add(path)
        self.private.add(path)

    def is_left_out(self, path: str) -> bool:
        self.entry(path)  # lists the folders on the way
        return is_below_any(path, self.left_out)

    def holds_secret(self, entry: Entry) -> bool:
        """By its content, since a key can have any name."""
        if self.link_fault(entry) or not entry.is_file():
            return False
        name = os.path.basename(os.path.realpath(entry.path)) if entry.is_symlink() else entry.name
        if may_be_key_file(name, entry.stat().st_size):
            self._stamp(entry.path, status_of(entry))
            if is_key_file(name, _content(entry)):
                return True
        return bool(self.token_fault(entry))

    def token_fault(self, entry: Entry) -> str:
        """A token that git tracks was shared on purpose, and is most often a test's."""
        if self.fetched or self.link_fault(entry) or not entry.is_file():
            return ""
        path = self.path_of(entry.path)
        if path not in self._has_token and entry.stat().st_size <= MAX_FILE_BYTES:
            stamp = self._stamp(entry.path, status_of(entry))
            key = stamp and ("token", entry.path, stamp)
            has_token = self._cache.get(key, lambda: holds_issued_token(_content(entry)))
            self._has_token[path] = has_token and not is_blob(
                _content(entry), self._blobs.get(self._without_links(path), "")
            )
        if not self._has_token.get(path):
            return ""
        self.with_tokens.add(path)
        return "holds a token that git does not track"

    def _stamp(self, location: str, status: os.stat_result) -> inputs.Stamp | None:
        return inputs.stamp(location, status, is_at_rest=self.fetched)

    def link_fault(self, entry: Entry) -> str:
        if not entry.is_symlink():
            return ""
        self._has_links = True
        target = inputs.target_of(entry.path)
        if not target:
            return "a link to nothing"
        if not is_within(target, self.root) or ".git" in self.path_of(target).split("/"):
            return "a link that leaves the source"
        if is_within(os.path.realpath(os.path.dirname(entry.path)), target):
            return "a link to a folder that holds it"
        if self.is_left_out(self.path_of(target)):
            return "a link to a private or git-ignored file"
        return ""

    def submodule_fault(self, folder: str) -> str:
        """A commit has no empty folders, so in a fetched tree each one is a submodule."""
        if self.list(folder) or os.listdir(f"{self.root}/{folder}"):
            return ""
        if self.fetched:
            return stand_ins.WHEN_FETCHED[stand_ins.SUBMODULE]
        return stand_ins.SUBMODULE if self._without_links(folder) in self._submodules else ""

    def file(self, path: str, entry: Entry, limit: int) -> tuple[SourceFile, str]:
        """The file, and why it must not be read, if there is a reason."""
        fault = self.link_fault(entry) or name_fault(entry.name)
        if not fault:
            status = status_of(entry)
            stamp = self._stamp(entry.path, status)
            fault = self._content_fault(path, entry, limit)
            if not fault:
                # A link's own blob only says where it leads.
                is_committed = self.fetched and not entry.is_symlink()
                blob = self._blobs.get(path, "") if is_committed else ""
                return SourceFile(path, entry.path, stamp, is_executable(status), blob), ""
        return SourceFile(path, entry.path, None, False), fault

    def _content_fault(self, path: str, entry: Entry, limit: int) -> str:
        status = entry.stat()
        if stat.S_ISDIR(status.st_mode):
            return self.submodule_fault(path) or "not a regular file"
        if not stat.S_ISREG(status.st_mode):
            return "not a regular file"
        if status.st_size > limit:
            return f"larger than {limit // 2**20} MiB"
        if path in self._links_in_git and not entry.is_symlink() and b"\n" not in _content(entry):
            return stand_ins.TEXT_LINK
        if status.st_size <= stand_ins.MAX_STAND_IN_BYTES:
            fault = stand_ins.stand_in_fault(entry.path, _content(entry))
            return stand_ins.WHEN_FETCHED.get(fault, fault) if self.fetched else fault
        return ""

    def text(self, path: str) -> str:
        """Empty for a file that is absent, or that we may not read."""
        entry = self.entry(path)
        if entry is None or self.file(path, entry, MAX_FILE_BYTES)[1]:
            return ""
        return _content(entry).decode(errors="replace")

    def json(self, path: str, *, with_comments: bool = False) -> dict[str, Any] | None:
        """The object in a JSON file, or None without the file. Raises ValueError."""
        entry = self.entry(path)
        if entry is None:
            return None
        file, fault = self.file(path, entry, MAX_DOCUMENT_BYTES)
        if fault:
            raise ValueError(fault)
        try:
            content = read_bytes(file.location)
            for pattern in _NOT_JSON if with_comments else ():
                content = re.sub(pattern, rb"\1", content)
            value = json.loads(content)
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


def _content(entry: Entry) -> bytes:
    """Empty if the file cannot be read. Whoever needs its bytes reports that."""
    try:
        return read_bytes(entry.path)
    except OSError:
        return b""
