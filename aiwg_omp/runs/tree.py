"""The working tree's state as a git tree id. Nothing is written to the project's repository."""

import os
import shutil
from contextlib import suppress

from aiwg_omp.errors import AiwgError
from aiwg_omp.files import replace_user_file
from aiwg_omp.gitrun import GitFailed, run_git
from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.runs.model import Ending, Json, State

MAX_FILES = 50
# A snapshot must not start a daemon, or leave an index that refers to files in `.git`.
_SETTINGS = {"core.fsmonitor": "false", "core.splitIndex": "false", "core.safecrlf": "false"}
_WITHOUT_GIT_IGNORE = b"node_modules/\n.venv/\n__pycache__/\n"


class Snapshots:
    """The index and new objects live in `folder`, which is the run's own."""

    def __init__(self, tree: str, folder: str) -> None:
        self._tree = tree
        self._store = os.path.join(folder, "snapshots")

    def baseline(self) -> Json:
        """The tree before the run, and what was uncommitted then. No run starts without it."""
        try:
            state: Json = {"tree": self._snapshot(), "commit": None, "dirty": None}
        except GitFailed as failure:
            raise Ending(State.FAILED, f"git cannot read {self._tree}: {failure.cause}") from None
        with suppress(GitFailed):  # no repository, or no commit yet
            state["commit"] = self._git("rev-parse", "--verify", "HEAD").strip()
            state["dirty"] = self._summary(state["commit"], state["tree"])
        return state

    def change(self, baseline: Json | None) -> Json | None:
        """What the run has done so far, apart from what was dirty before it."""
        with suppress(GitFailed, AiwgError, OSError):
            if baseline:
                now = self._snapshot()
                return {"tree": now, **self._summary(baseline["tree"], now)}
        return None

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
            self._git("add", "--all", "--ignore-errors")
        except GitFailed as failure:
            if (
                failure.status != 1
            ):  # 1 says that something, such as an empty submodule, was skipped
                raise
        return self._git("write-tree").strip()

    def _summary(self, old: str, new: str) -> Json:
        listing = self._git("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new)
        files = [
            {"path": path[:300], "added": _count(added), "deleted": _count(deleted)}
            for added, deleted, path in (row.split("\t", 2) for row in listing.split("\0") if row)
        ]
        return {"fileCount": len(files), "files": files[:MAX_FILES]}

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
        output = run_git("-C", self._tree, *arguments, settings=_SETTINGS, variables=variables)
        return output.decode(errors="replace")


def _count(lines: str) -> int | None:
    """Git counts no lines in a binary file."""
    return int(lines) if lines.isdigit() else None
