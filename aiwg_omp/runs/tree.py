"""The working tree's state as a git tree id. Nothing is written to the project's repository."""

import os
import shutil
from contextlib import suppress

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.runs.model import Ending, Json, State
from aiwg_omp.system.files import replace_user_file, short_key
from aiwg_omp.system.git import GitFailed, run_git

MAX_FILES = 50
# A snapshot must not start a daemon, or leave an index that refers to files in `.git`.
_SETTINGS = {"core.fsmonitor": "false", "core.splitIndex": "false", "core.safecrlf": "false"}
_WITHOUT_GIT_IGNORE = b"node_modules/\n.venv/\n__pycache__/\n"
_WITHOUT_CREDENTIALS = (":(exclude,glob)**/.env", ":(exclude,glob)**/.env.*")


class Snapshots:
    """The index and new objects live in `folder`, which is the run's own."""

    def __init__(self, tree: str, folder: str) -> None:
        self._tree = tree
        self._store = os.path.join(folder, "snapshots")

    def baseline(self) -> Json:
        """The tree before the run, and what was uncommitted then. No run starts without it."""
        try:
            state: Json = {"tree": self._snapshot(), "commit": None, "dirty": None}
            state["submodules"] = {path: each.baseline() for path, each in self._submodules()}
        except GitFailed as failure:
            raise Ending(State.FAILED, f"git cannot read {self._tree}: {failure.cause}") from None
        with suppress(GitFailed):  # no repository, or no commit yet
            state["commit"] = self._git("rev-parse", "--verify", "HEAD").strip()
            state["dirty"] = _summary(self._files(state["commit"], state["tree"]))
        return state

    def change(self, baseline: Json | None) -> Json | None:
        """What the run has done so far, apart from what was dirty before it."""
        with suppress(GitFailed, AiwgError, OSError):
            if baseline:
                trees, files = self._since(baseline, "")
                return {"tree": trees.pop(""), "submodules": trees, **_summary(files)}
        return None

    def _since(self, baseline: Json, prefix: str) -> tuple[dict[str, str], list[Json]]:
        """A submodule's uncommitted files are no part of the tree that holds it."""
        trees = {prefix: self._snapshot()}
        files = self._files(baseline["tree"], trees[prefix], prefix)
        for path, each in self._submodules():
            if earlier := baseline["submodules"].get(path):
                inner_trees, inner_files = each._since(earlier, f"{prefix}{path}/")
                trees, files = trees | inner_trees, files + inner_files
        return trees, files

    def _submodules(self) -> list[tuple[str, "Snapshots"]]:
        """Those of the last snapshot that are checked out."""
        rows = self._git("ls-files", "--stage", "-z").split("\0")
        paths = [row.partition("\t")[2] for row in rows if row.startswith("160000 ")]
        return [
            (path, Snapshots(tree, os.path.join(self._store, short_key(path))))
            for path in paths
            if is_git_root(tree := os.path.join(self._tree, path))
        ]

    def _snapshot(self) -> str:
        if not os.path.isdir(os.path.join(self._store, "objects")):
            run_git("init", "--quiet", "--bare", "--template=", self._store)
            replace_user_file(os.path.join(self._store, "info", "exclude"), _WITHOUT_GIT_IGNORE)
        index = os.path.join(self._store, "index")
        for leftover in (index, f"{index}.lock"):
            with suppress(FileNotFoundError):
                os.unlink(leftover)
        if is_git_root(self._tree):  # its index knows which files need no hashing
            with suppress(FileNotFoundError):
                shutil.copy2(self._git_path("index"), index)
        try:
            self._git("add", "--all", "--ignore-errors", "--", *_WITHOUT_CREDENTIALS)
        except GitFailed as failure:
            # 1 says that something, such as an empty submodule, was skipped.
            if failure.status != 1:
                raise
        return self._git("write-tree").strip()

    def _files(self, old: str, new: str, prefix: str = "") -> list[Json]:
        listing = self._git("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new)
        return [
            {"path": (prefix + path)[:300], "added": _count(added), "deleted": _count(deleted)}
            for added, deleted, path in (row.split("\t", 2) for row in listing.split("\0") if row)
        ]

    def _git_path(self, name: str) -> str:
        found = run_git("-C", self._tree, "rev-parse", "--git-path", name)
        return os.path.join(self._tree, os.fsdecode(found).strip())

    def _git(self, *arguments: str) -> str:
        if is_git_root(self._tree):
            variables = {
                "GIT_INDEX_FILE": os.path.join(self._store, "index"),
                "GIT_OBJECT_DIRECTORY": os.path.join(self._store, "objects"),
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": self._git_path("objects"),
            }
        else:
            variables = {"GIT_DIR": self._store, "GIT_WORK_TREE": self._tree}
        variables["GIT_LITERAL_PATHSPECS"] = "0"
        output = run_git("-C", self._tree, *arguments, settings=_SETTINGS, variables=variables)
        return output.decode(errors="replace")


def _summary(files: list[Json]) -> Json:
    return {"fileCount": len(files), "files": files[:MAX_FILES]}


def _count(lines: str) -> int | None:
    """Git counts no lines in a binary file."""
    return int(lines) if lines.isdigit() else None
