"""The state of a working tree, as the id of a git tree in the run's own repository."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.runs.model import Run
from aiwg_omp.runs.work.listing import covered_files, is_generated, uncovered_paths, with_parents
from aiwg_omp.runs.work.objects import FILE, Objects
from aiwg_omp.runs.work.repository import objects_of
from aiwg_omp.system.files import read_if_present, replace_user_file

MAX_UNTRACKED_BYTES = 10 * 1000**2
MAX_TRACKED_BYTES = 100 * 1000**2
PLACEHOLDER = b"aiwg left this large file out of the snapshot: "


def placeholder_for(facts: os.stat_result) -> bytes:
    """It stands in for a large file, so that a change to that file still shows."""
    return PLACEHOLDER + f"{facts.st_size} bytes, last written at {facts.st_mtime_ns}\n".encode()


class Snapshots:
    """`left_out` names the large files of the last snapshot."""

    def __init__(self, tree: str, run_folder: str, borrowed: str = "") -> None:
        self.tree = tree
        self.objects = Objects(os.path.join(run_folder, "snapshots"), borrowed)
        self.left_out: list[str] = []
        self._index = os.path.join(self.objects.folder, "last-index")
        self._private = os.path.join(self.objects.folder, "private-files")

    def take(self) -> str:
        """Two processes may do this at once, since each works on a copy of the index."""
        self.objects.create()
        with tempfile.TemporaryDirectory(dir=self.objects.folder) as scratch:
            index = os.path.join(scratch, "index")
            with suppress(FileNotFoundError):
                shutil.copy2(self._index, index)  # it knows which files need no hashing
            snapshot = self._write_tree({"GIT_INDEX_FILE": index, "GIT_WORK_TREE": self.tree})
            with suppress(FileNotFoundError):
                os.replace(index, self._index)
        return snapshot

    def all_paths(self) -> list[str]:
        """With the files that git ignores, but not those inside an ignored folder."""
        covered = [path for path, _ in covered_files(self.tree, self._lent_git())]
        return [*covered, *uncovered_paths(self.tree, self._lent_git())]

    def new_uncovered_paths(self) -> list[str]:
        """What came after the first snapshot, and is in none. Caches are not among them."""
        paths = set(uncovered_paths(self.tree, self._lent_git())) - self._never_covered()
        return sorted(path for path in paths if not is_generated(path))

    def private_files(self) -> set[str]:
        """Those that only their owner could read, in any snapshot. Git does not record that."""
        return set(_split(read_if_present(self._private) or b""))

    def _write_tree(self, variables: Mapping[str, str]) -> str:
        def git(*arguments: str, rows: Iterable[str] = ()) -> bytes:
            return self.objects.git(*arguments, given=_joined(rows), variables=variables)

        known = _split(git("ls-files", "-z"))
        whole, large = self._files(known)
        self.left_out = sorted(large)
        git("update-index", "--force-remove", "-z", "--stdin", rows=set(known) - whole)
        git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", rows=sorted(whole))
        if large:
            rows = [f"{FILE} {self.objects.write(text)}\t{path}" for path, text in large.items()]
            git("update-index", "-z", "--index-info", rows=rows)
        return git("write-tree").decode().strip()

    def _files(self, known: Iterable[str]) -> tuple[set[str], dict[str, bytes]]:
        """Those to store whole, and a placeholder for each large one."""
        # A file that was covered once stays so, even if the run makes git ignore it.
        is_tracked = dict.fromkeys(known, False) | dict(covered_files(self.tree, self._lent_git()))
        never_covered = self._never_covered()
        # At first, git may track a file in a folder whose other files are left out.
        already_covered = set(known) if os.path.exists(self._index) else set(is_tracked)
        is_link = cache(lambda path: os.path.islink(os.path.join(self.tree, path)))
        whole, large, private = set(), {}, set()
        for path, tracked in is_tracked.items():
            parts, location = with_parents(path), os.path.join(self.tree, path)
            is_left_out = path not in already_covered and not never_covered.isdisjoint(parts)
            if is_left_out or any(map(is_link, parts[:-1])):
                continue
            with suppress(OSError):
                facts = os.lstat(location)
                limit = MAX_TRACKED_BYTES if tracked else MAX_UNTRACKED_BYTES
                if stat.S_ISLNK(facts.st_mode):
                    whole.add(path)
                elif not stat.S_ISREG(facts.st_mode):
                    continue
                elif facts.st_size > limit or not os.access(location, os.R_OK):
                    large[path] = placeholder_for(facts)
                else:
                    whole.add(path)
                    if not facts.st_mode & (stat.S_IRGRP | stat.S_IROTH):
                        private.add(path)
        if private:
            replace_user_file(self._private, _joined(private | self.private_files()))
        return whole, large

    def _never_covered(self) -> set[str]:
        """What the first snapshot left out. If it came in later, an undo would delete it."""
        file = os.path.join(self.objects.folder, "never-covered")
        if (content := read_if_present(file)) is None:
            content = _joined(set(uncovered_paths(self.tree, self._lent_git())))
            replace_user_file(file, content)
        return set(_split(content))

    def _lent_git(self) -> dict[str, str] | None:
        """Lets git read the ignore files of a folder that is no repository."""
        if is_git_root(self.tree):
            return None
        folder = self.objects.folder
        no_index = os.path.join(folder, "no-index")
        return {"GIT_DIR": folder, "GIT_WORK_TREE": self.tree, "GIT_INDEX_FILE": no_index}


def snapshots_of(run: Run, run_folder: str) -> Snapshots:
    return Snapshots(run.tree, run_folder, objects_of(run.tree) if has_old_snapshots(run) else "")


def has_old_snapshots(run: Run) -> bool:
    """Those of 0.1.0 record no branch. They are not exact, and need the project's own objects."""
    return run.baseline is not None and "branch" not in run.baseline


def _joined(rows: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(row) + b"\0" for row in rows)


def _split(content: bytes) -> list[str]:
    return os.fsdecode(content).split("\0")[:-1]
