"""The state of a run, from its record and from whether its supervisor is alive."""

from collections.abc import Collection
from contextlib import suppress

import psutil

from aiwg_omp.errors import AiwgError
from aiwg_omp.runs.model import RETRYABLE, Run, State
from aiwg_omp.runs.store import Store

NEXT_STEPS = {
    State.RUNNING: "you can `pause` or `stop` it",
    State.PAUSING: "it pauses when its turn ends; `resume` takes that back",
    State.WAITING: "you can `approve`, `deny` or `stop` it",
    State.WAITING_FOR_PROVIDER: "it goes on by itself; you can `pause` or `stop` it",
    State.PAUSED: "you can `resume`, `handoff` or `stop` it",
    State.INTERRUPTED: "you can `resume` or `stop` it",
    State.COMPLETED: "`aiwg auto start` begins a new run",
    **dict.fromkeys(RETRYABLE, "`retry` goes on from where it ended, and takes --message"),
}


def process_identity(pid: int) -> float:
    """Tells a process from a later one with its number, whatever the clock has done since."""
    return round(psutil.Process(pid).create_time() - psutil.boot_time(), 2)


def supervisor_of(run: Run) -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process(run.pid)
        is_same = run.pid and abs(process_identity(run.pid) - run.pid_started) < 1.5
        return process if is_same and process.status() != psutil.STATUS_ZOMBIE else None
    return None


def state_of(run: Run) -> State:
    if run.state != State.RUNNING:
        return State(run.state) if run.state in tuple(State) else State.FAILED
    with suppress(psutil.Error):
        # A suspended supervisor supervises nothing, and may be replaced.
        if (process := supervisor_of(run)) and process.status() != psutil.STATUS_STOPPED:
            if run.question and not run.answer:
                return State.WAITING
            if run.outage:
                return State.WAITING_FOR_PROVIDER
            return State.PAUSING if run.request == "pause" else State.RUNNING
    return State.INTERRUPTED


def current(store: Store, typed: str) -> tuple[Run, State]:
    run = store.run(typed)
    if (state := state_of(run)) == State.INTERRUPTED:  # or it has ended between the two looks
        run = store.run(run.id)
        state = state_of(run)
    return run, state


def require_state(store: Store, typed: str, action: str, states: Collection[State]) -> Run:
    run, state = current(store, typed)
    if state not in states:
        message = f"cannot {action} run {run.id}: its state is {state.words}"
        raise AiwgError(message, NEXT_STEPS[state])
    return run
