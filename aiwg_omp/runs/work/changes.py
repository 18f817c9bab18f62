"""What the record says of a run's tree: the baseline, and the change after each turn."""

import os
from collections.abc import Sequence
from contextlib import suppress

from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.runs.model import Json, Run, Turn
from aiwg_omp.runs.work import repository
from aiwg_omp.runs.work.objects import Difference, Objects
from aiwg_omp.runs.work.protection import (
    first_settings,
    protected_changes,
    watched_files,
    watched_scripts,
)
from aiwg_omp.runs.work.snapshots import Snapshots
from aiwg_omp.runs.work.steps import Step, joined
from aiwg_omp.system.git import GitFailed

MAX_FILES = 50


def baseline_of(run: Run, snapshots: Snapshots) -> Json:
    """The tree before the run, and what was uncommitted then."""
    tree, commit = snapshots.take(), repository.commit_of(run.tree)
    return {
        "tree": tree,
        "commit": commit,
        "branch": repository.branch_of(run.tree),
        "branches": repository.branches_of(run.tree),
        "dirty": _dirty(snapshots, commit, tree) if is_git_root(run.tree) else None,
        "origin": _origin(run.origin) if run.origin else None,
        "leftOut": snapshots.left_out[:MAX_FILES],
        "watched": watched_files(run),
        "scripts": watched_scripts(run),
        "settings": first_settings(run, snapshots),
        "staged": repository.staged_blobs(run.tree),
        "stashes": repository.stashes_of(run.tree),
    }


def change_of(run: Run, turns: Sequence[Turn], snapshots: Snapshots) -> Json:
    """What the model has done up to now, which is the end of the last of `turns`."""
    objects, start, tree = snapshots.objects, (run.baseline or {})["tree"], snapshots.take()
    in_this_turn = {each.path for each in objects.differences(turns[-1].start_tree or start, tree)}
    touched = in_this_turn | _touched(objects, start, turns[:-1])
    differences = objects.differences(start, tree)
    # The check runs the model's code, so what it does to a protected file is the run's doing.
    answerable = touched.union(*((turn.verification or {}).get("changed", ()) for turn in turns))
    by_run = [each for each in differences if each.path in answerable]
    by_others = {each.path for each in differences} - answerable
    files = [file for file in objects.line_counts(start, tree) if file["path"] in touched]
    return {
        "tree": tree,
        "commit": repository.commit_of(run.tree),
        "branch": repository.branch_of(run.tree),
        **_summary(files),
        "turnFileCount": len(in_this_turn),
        "protected": protected_changes(run, snapshots, by_run, by_others),
        "stashed": _has_stashed_owners_work(run, by_run),
        "leftOut": snapshots.left_out[:MAX_FILES],
    }


def written_since(moment: float, turn: Turn, snapshots: Snapshots) -> list[str]:
    """The files that were changed in an open turn, and last written after `moment`."""
    late = []
    for difference in snapshots.objects.differences(turn.start_tree, snapshots.take()):
        with suppress(OSError):
            if os.lstat(os.path.join(snapshots.tree, difference.path)).st_mtime > moment:
                late.append(difference.path)
    return late


def _has_stashed_owners_work(run: Run, by_run: Sequence[Difference]) -> bool:
    """Whether there is a new stash, and the run changed a file that was not committed before it."""
    baseline = run.baseline or {}
    if run.origin or not baseline.get("dirty") or "stashes" not in baseline:
        return False
    dirty = {file["path"] for file in baseline["dirty"]["files"]}
    if dirty.isdisjoint(each.path for each in by_run):
        return False
    return not set(repository.stashes_of(run.tree)) <= set(baseline["stashes"])


def _touched(objects: Objects, start: str, turns: Sequence[Turn]) -> set[str]:
    """Each turn's own changes, which leaves out what the owner edited during a pause."""
    steps = joined(
        Step(turn.number, turn.start_tree or start, turn.change["tree"])
        for turn in turns
        if turn.change
    )
    return {each.path for step in steps for each in objects.differences(step.old, step.new)}


def _dirty(snapshots: Snapshots, commit: str | None, tree: str) -> Json:
    status = repository.status_of(snapshots.tree)
    counts = {}
    if commit and (status.changed or status.untracked):
        with_project = Objects(snapshots.objects.folder, repository.objects_of(snapshots.tree))
        with suppress(GitFailed):  # such as in a partial clone
            counts = {file["path"]: file for file in with_project.line_counts(commit, tree)}
    paths = _dirty_paths(status)
    return _summary([counts.get(p, {"path": p, "added": None, "deleted": None}) for p in paths])


def _origin(tree: str) -> Json:
    """How the owner's own tree stood when a worktree was made from it."""
    paths = _dirty_paths(repository.status_of(tree))
    dirty = _summary([{"path": path} for path in paths])
    return {"branch": repository.branch_of(tree), "dirty": dirty}


def _dirty_paths(status: repository.Status) -> list[str]:
    """Dot folders come last, or an uncommitted deployment would hide the owner's own work."""
    return sorted((*status.changed, *status.untracked), key=lambda path: (path[0] == ".", path))


def _summary(files: list[Json]) -> Json:
    return {"fileCount": len(files), "files": files[:MAX_FILES]}
