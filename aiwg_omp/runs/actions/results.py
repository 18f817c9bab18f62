"""The morning after: show a run's changes, take them back, or bring them over from its worktree."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from filelock import FileLock

from aiwg_omp.errors import AiwgError
from aiwg_omp.runs.closing import close_abandoned_turn, open_turn
from aiwg_omp.runs.model import LIVE, RETRYABLE, Run, State
from aiwg_omp.runs.states import require_state, state_of
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.verdict import listed
from aiwg_omp.runs.work.replay import Plan, carry_out, plan_replay
from aiwg_omp.runs.work.repository import staged_blobs
from aiwg_omp.runs.work.snapshots import (
    MAX_UNTRACKED_BYTES,
    Snapshots,
    has_old_snapshots,
    snapshots_of,
)
from aiwg_omp.runs.work.steps import Step, joined, steps_of
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.git import GitFailed

_AT_REST = (State.COMPLETED, State.PAUSED, *RETRYABLE)


class Outcome(NamedTuple):
    run: Run
    folder: str
    written: list[str]
    deleted: list[str]
    kept: dict[str, str]  # why each of these files was left as it is
    has_commits: bool = False  # HEAD moved during the run, and stays where it is
    staged: Sequence[str] = ()  # undone files that were staged since the run began


def diff(store: Store, typed: str, number: int | None) -> bytes:
    """A patch. Where the owner edited between two turns, it has a part for each side of that."""
    run = store.run(typed)
    with _snapshots(store, run) as snapshots:
        steps = steps_of(run, store.turns(run.id))
        if (last := open_turn(store, run.id)) and last.start_tree:
            steps.append(Step(last.number, last.start_tree, snapshots.take()))
        spans = joined(_of_turn(store, run, steps, number))
        return b"".join(snapshots.objects.patch(span.old, span.new) for span in spans)


def undo(store: Store, typed: str, number: int | None) -> Outcome:
    if has_old_snapshots(run := store.run(typed)):
        raise AiwgError(
            f"run {run.id} was started by aiwg 0.1.0, whose record mixes its edits with yours",
            f"read `aiwg auto diff {run.id}`, then pipe it to `git apply --reverse`",
        )
    with _changing(store, typed, "undo") as (run, snapshots):
        turns = store.turns(run.id)
        steps = _of_turn(store, run, steps_of(run, turns), number)
        if run.applied and number is None:
            steps = [Step(0, (run.baseline or {})["tree"], run.applied)]
        elif not run.applied:
            steps = [step for step in steps if step.turn not in run.undone]
        spans = [span.reversed() for span in reversed(joined(steps))]
        folder = run.origin if run.applied else run.tree
        kept = dict.fromkeys(run.unwatched, "it was written while the run had no supervisor")
        kept |= dict.fromkeys(run.already_there, "you had this change before `apply`")
        plan = _plan(store, run, snapshots, folder, spans, set(kept))
        if not run.applied and (only_copies := _only_copies(run, plan)):
            kept |= only_copies
            plan = _plan(store, run, snapshots, folder, spans, set(kept))
        for path, file in list(plan.files.items()):
            if file and file.is_placeholder:
                del plan.files[path]
                kept[path] = "the snapshots do not hold this large file"
        _refuse_conflicts(plan, "undo", f"`aiwg auto diff {run.id}` shows what the run did there")
        carry_out(plan, snapshots.private_files())
        if plan.files:
            what = "the run" if number is None else f"turn {number}"
            store.note(run.id, f"the changes of {what} were undone in {folder}")
            if not run.applied:
                undone = sorted({*run.undone, *(step.turn for step in steps)})
                run = store.put(run._replace(undone=undone))
            elif number is None:
                run = store.put(run._replace(applied="", already_there=()))
        commits = {
            (each or {}).get("commit") for each in (run.baseline, *(t.change for t in turns))
        }
        has_commits = not run.origin and len(commits - {None}) > 1
        staged_before = {} if run.origin else (run.baseline or {}).get("staged", {})
        staged = [
            path
            for path, blob in staged_blobs(folder).items()
            if path in plan.files and blob != staged_before.get(path)
        ]
        return _outcome(run, plan)._replace(kept=kept, has_commits=has_commits, staged=staged)


def apply(store: Store, typed: str) -> Outcome:
    """Brings over the worktree as it is now, with what the owner has corrected there."""
    with _changing(store, typed, "apply") as (run, snapshots):
        if not run.origin:
            raise AiwgError(
                f"run {run.id} has no worktree, so its changes are already in {run.tree}",
                f"`aiwg auto diff {run.id}` shows them",
            )
        step = unapplied_step(store, run, snapshots)
        plan = _plan(store, run, snapshots, run.origin, [step], set())
        hint = f"make them agree with `aiwg auto diff {run.id}`, or with the files in {run.tree}"
        _refuse_conflicts(plan, "apply", hint)
        carry_out(plan, snapshots.private_files(), large_files=run.tree)
        ignored = ignored_results(run, snapshots)
        if step.old != step.new or (ignored and not run.applied):
            store.note(run.id, f"applied to {run.origin}")
            already_there = sorted({*run.already_there, *plan.already_there} - set(plan.files))
            run = store.put(run._replace(applied=step.new, already_there=already_there))
        why = f"it is in no snapshot; if you need it, copy it from {run.tree}"
        return _outcome(run, plan)._replace(kept=dict.fromkeys(ignored, why))


def ignored_results(run: Run, snapshots: Snapshots) -> list[str]:
    """What the run made in its worktree, and `apply` does not bring over."""
    return snapshots.new_uncovered_paths() if run.baseline and os.path.isdir(run.tree) else []


def unapplied_step(store: Store, run: Run, snapshots: Snapshots) -> Step:
    if not run.baseline:
        return Step(0, "", "")
    start = run.applied or run.baseline["tree"]
    if os.path.isdir(run.tree):
        return Step(0, start, snapshots.take())
    steps = steps_of(run, store.turns(run.id))
    return Step(0, start, steps[-1].new if steps and not run.applied else start)


@contextmanager
def _snapshots(store: Store, run: Run) -> Iterator[Snapshots]:
    try:
        yield snapshots_of(run, store.folder_of(run.id))
    except GitFailed as failure:
        raise AiwgError(
            f"the snapshots of run {run.id} cannot be read or written: {failure.cause}",
            f"see that {store.folder_of(run.id)} and {run.tree} are there, and the disk has room",
        ) from None


@contextmanager
def _changing(store: Store, typed: str, action: str) -> Iterator[tuple[Run, Snapshots]]:
    """One at a time, since two runs may bring changes to the same file."""
    with FileLock(os.path.join(store.folder, "files.lock")):
        run = require_state(store, typed, action, _AT_REST)
        with _snapshots(store, run) as snapshots:
            yield close_abandoned_turn(store, run, snapshots), snapshots


def _of_turn(store: Store, run: Run, steps: Sequence[Step], number: int | None) -> list[Step]:
    count, _ = store.totals(run.id)
    if number is not None and number > count:
        hint = f"its last turn is {count}" if count else "it has had no turn yet"
        raise AiwgError(f"run {run.id} has no turn {number}", hint)
    return [step for step in steps if number in (None, step.turn)]


def _plan(
    store: Store, run: Run, snapshots: Snapshots, folder: str, steps: list[Step], spared: set[str]
) -> Plan:
    if not os.path.isdir(folder):
        raise AiwgError(f"{folder}: no such folder", f"`aiwg auto diff {run.id}` still works")
    for other in store.runs():
        if other.tree == folder and state_of(other) in LIVE:
            message = f"run {other.id} is working in {folder}"
            raise AiwgError(message, f"wait for it, or run `aiwg auto pause {other.id}`")
    return plan_replay(snapshots.objects, folder, steps, spared)


def _only_copies(run: Run, plan: Plan) -> dict[str, str]:
    """The files that an undo would delete, but which the run may have only moved there."""
    restored = {file.content for file in plan.files.values() if file}
    found = {}
    for path in (path for path, file in plan.files.items() if file is None):
        location = os.path.join(plan.folder, path)
        if os.path.islink(location) or not os.path.isfile(location):
            continue
        facts = os.stat(location)
        if facts.st_size > MAX_UNTRACKED_BYTES:
            found[path] = "it is large, and may be the only copy"
        elif facts.st_mtime < run.started_at and read_bytes(location) not in restored:
            found[path] = "it is older than the run, and may be the only copy"
    return found


def _refuse_conflicts(plan: Plan, action: str, hint: str) -> None:
    if paths := sorted(plan.conflicts):
        raise AiwgError(
            f"cannot {action}: other changes conflict in {listed(paths)}; nothing was changed",
            hint,
            conflicts=paths,
        )


def _outcome(run: Run, plan: Plan) -> Outcome:
    written = sorted(path for path, file in plan.files.items() if file)
    deleted = sorted(path for path, file in plan.files.items() if not file)
    return Outcome(run, plan.folder, written, deleted, kept={})
