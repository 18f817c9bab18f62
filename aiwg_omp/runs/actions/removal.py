"""Free the space of runs that have ended: their record, snapshots, transcript and worktree."""

import os
import time
from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.runs.actions.results import ignored_results, unapplied_step
from aiwg_omp.runs.agent.session import transcript_folder
from aiwg_omp.runs.model import ACTIVE, RETRYABLE, Run, State
from aiwg_omp.runs.states import require_state
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.work.snapshots import snapshots_of
from aiwg_omp.runs.work.worktree import remove_worktree
from aiwg_omp.system.files import delete_folder
from aiwg_omp.system.git import GitFailed

_ENDED = (State.COMPLETED, *RETRYABLE)
_DAY_SECONDS = 24 * 3600


class Pruned(NamedTuple):
    removed: list[Run]
    kept: list[Run]  # they hold work that was never applied


def remove(store: Store, typed: str, *, force: bool) -> Run:
    run = require_state(store, typed, "remove", _ENDED)
    if not force and _has_unapplied_work(store, run):
        raise AiwgError(
            f"run {run.id} has work that was never applied, in {run.tree}",
            f"run `aiwg auto apply {run.id}` first, or add --force to throw the work away",
        )
    _delete(store, run)
    store.shrink()
    return run


def prune(store: Store, *, days: float, force: bool, dry_run: bool) -> Pruned:
    """All runs that ended at least `days` ago."""
    pruned = Pruned(removed=[], kept=[])
    for run in store.runs():
        if run.state in ACTIVE or (run.ended_at or 0) > time.time() - days * _DAY_SECONDS:
            continue
        if not force and _has_unapplied_work(store, run):
            pruned.kept.append(run)
        else:
            pruned.removed.append(run)
    if not dry_run:
        for run in pruned.removed:
            _delete(store, run)
        store.shrink()
    return pruned


def _has_unapplied_work(store: Store, run: Run) -> bool:
    if not run.origin or not run.baseline:
        return False
    snapshots = snapshots_of(run, store.folder_of(run.id))
    try:
        if not run.applied and ignored_results(run, snapshots):
            return True
        step = unapplied_step(store, run, snapshots)
    except (GitFailed, OSError):
        return True  # what cannot be looked at is kept
    # What only the first check wrote is nobody's work.
    return step.new not in (step.old, run.baseline.get("check", {}).get("treeAfter"))


def _delete(store: Store, run: Run) -> None:
    """The record goes last, so that running the command again finishes an interrupted removal."""
    with store.transaction():  # a retry may have come in between
        require_state(store, run.id, "remove", _ENDED)
    if run.origin:
        remove_worktree(run)
    folders = [store.folder_of(run.id)]
    if run.setup:
        folders.append(transcript_folder(run))
    for folder in filter(os.path.isdir, folders):
        delete_folder(folder)
    with store.transaction():
        store.forget(run.id)
