"""A run's own git repository, which holds its snapshots byte for byte.

It shares no object with the project, so `git gc` there cannot harm it. It reads none of the
owner's git settings, so no filter and no line-ending rule changes a file on its way in or out.
"""

import os
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from aiwg_omp.runs.model import Json
from aiwg_omp.system.files import replace_user_file
from aiwg_omp.system.git import GitFailed, run_git

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"  # git's modes
_ABSENT = "000000"
_AS_THEY_ARE = b"* -text -filter -ident !eol !diff !working-tree-encoding\n"


class Entry(NamedTuple):
    mode: str
    blob: str


class Difference(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


class Objects:
    def __init__(self, folder: str, borrowed: str = "") -> None:
        """`borrowed` is a further folder of objects to read from."""
        self.folder = folder
        self._borrowed = borrowed

    def create(self) -> None:
        attributes = os.path.join(self.folder, "info", "attributes")
        if not os.path.exists(attributes):
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            self.git("init", "--quiet", "--bare", "--template=")
            replace_user_file(attributes, _AS_THEY_ARE)

    def differences(self, old: str, new: str) -> list[Difference]:
        fields = self._compare(old, new, "--raw").split("\0")
        found = []
        for row, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old_blob, new_blob, _ = row.removeprefix(":").split()
            if SUBMODULE not in (old_mode, new_mode):
                found.append(
                    Difference(path, _entry(old_mode, old_blob), _entry(new_mode, new_blob))
                )
        return found

    def line_counts(self, old: str, new: str) -> list[Json]:
        rows = [row.split("\t", 2) for row in self._compare(old, new, "--numstat").split("\0")]
        return [
            {"path": path, "added": _count(added), "deleted": _count(deleted)}
            for added, deleted, path in rows[:-1]
        ]

    def patch(self, old: str, new: str) -> bytes:
        return self.git("-c", "core.quotePath=false", "diff-tree", "-p", "--binary", old, new)

    def read(self, blob: str) -> bytes:
        return self.git("cat-file", "blob", blob)

    def write(self, content: bytes) -> str:
        return self.git("hash-object", "-w", "--stdin", given=content).decode().strip()

    def merged(self, ours: bytes, base: bytes, theirs: bytes) -> bytes | None:
        """None if the two sides conflict, or are not text."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            paths = [os.path.join(scratch, name) for name in ("ours", "base", "theirs")]
            for path, content in zip(paths, (ours, base, theirs), strict=True):
                replace_user_file(path, content)
            try:
                return self.git("merge-file", "--stdout", *paths)
            except GitFailed:
                return None

    def git(
        self, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None
    ) -> bytes:
        environment = dict.fromkeys(name for name in os.environ if name.startswith("GIT_"))
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        environment |= {"GIT_DIR": self.folder, "GIT_LITERAL_PATHSPECS": "0", **(variables or {})}
        environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = self._borrowed or None
        folder = environment.get("GIT_WORK_TREE") or self.folder
        return run_git("-C", folder, *arguments, variables=environment, stdin=given)

    def _compare(self, old: str, new: str, form: str) -> str:
        if old == new:
            return ""
        return os.fsdecode(self.git("diff-tree", "-r", "-z", "--no-renames", form, old, new))


def _entry(mode: str, blob: str) -> Entry | None:
    return None if mode == _ABSENT else Entry(mode, blob)


def _count(lines: str) -> int | None:
    """Git counts no lines in a binary file."""
    return int(lines) if lines.isdigit() else None
