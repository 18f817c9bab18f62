"""Close a turn that was cut short, so that its changes can be shown and undone."""

import time

from aiwg_omp.runs.evidence import receipt_for
from aiwg_omp.runs.model import Run, State, Turn
from aiwg_omp.runs.record import last_sign_of_life
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.work.changes import change_of, written_since
from aiwg_omp.runs.work.snapshots import Snapshots

# The time that OMP and its tools get to notice that their supervisor is gone.
_GRACE_SECONDS = 2.0


def open_turn(store: Store, run_id: str) -> Turn | None:
    """The last turn, if its change has not been recorded yet."""
    last = store.last_turn(run_id)
    return last if last and last.change is None and last.receipt is None else None


def closed(run: Run, turns: list[Turn], state: State, snapshots: Snapshots) -> Turn:
    """The last of `turns`, with its change and its receipt. Its OMP must be gone."""
    change = change_of(run, turns, snapshots) if run.baseline else None
    turn = turns[-1]._replace(status=state, ended_at=time.time(), change=change)
    return turn._replace(receipt=receipt_for(run, turns[:-1], turn))


def unwatched_files(store: Store, run: Run, snapshots: Snapshots) -> list[str]:
    """What was written after a supervisor died in a turn is probably the owner's work."""
    turn, moment = open_turn(store, run.id), last_sign_of_life(store, run.id)
    if not turn or not turn.start_tree or moment is None:
        return list(run.unwatched)
    return sorted({*run.unwatched, *written_since(moment + _GRACE_SECONDS, turn, snapshots)})


def close_abandoned_turn(store: Store, run: Run, snapshots: Snapshots) -> Run:
    """For a run that has ended, and whose supervisor could not close its last turn."""
    if not open_turn(store, run.id):
        return run
    unwatched = unwatched_files(store, run, snapshots)
    turn = closed(run, store.turns(run.id), State(run.state), snapshots)
    with store.fenced(run.id, run.generation) as latest:
        store.put(turn)
        return store.put(latest._replace(unwatched=unwatched))
