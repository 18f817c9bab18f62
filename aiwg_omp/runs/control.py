"""What an owner can do to a run. Each checks the run's state and changes it in one transaction."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import psutil

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.rpc.errors import OmpError
from aiwg_omp.omp.rpc.sweep import MARKER, new_marker, sweep
from aiwg_omp.runs import session
from aiwg_omp.runs.evidence import receipt_for
from aiwg_omp.runs.model import ACTIVE, DISPATCHED, LIVE, RETRYABLE, Ending, Json, Run, State
from aiwg_omp.runs.record import Record, ended, markers_up_to
from aiwg_omp.runs.redaction import redactor_for
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.views import current, process_identity, state_of, supervisor_of

MAX_ACTIVE = 8
POLL_SECONDS = 0.05
STOP_SECONDS = 5.0
NEXT_STEPS = {
    State.RUNNING: "you can `pause` or `stop` it",
    State.PAUSING: "it pauses when its turn ends; `resume` takes that back",
    State.WAITING: "you can `approve`, `deny` or `stop` it",
    State.PAUSED: "you can `resume`, `handoff` or `stop` it",
    State.INTERRUPTED: "you can `resume` or `stop` it",
    State.COMPLETED: "`aiwg auto start` begins a new run",
    **dict.fromkeys(RETRYABLE, "`retry` goes on from where it ended"),
}


def refuse_inside_a_run() -> None:
    if MARKER in os.environ:
        raise AiwgError("a run cannot start, steer or approve runs", "ask the run's owner")


def start(store: Store, run: Run) -> Run:
    if redactor_for(run).holds_credential(
        " ".join((run.title, run.objective, run.done, run.verify))
    ):
        raise AiwgError(
            "the objective or an option holds a credential, which the record would keep",
            "put it in a variable, and write '$NAME' in single quotes",
        )
    with store.transaction():
        _require_room(store, run)
        run = _next_generation(
            store, run._replace(model=session.model_asked_for(run.model, run.setup))
        )
    return _spawn(store, run)


def resume(store: Store, typed: str, prepare: Callable[[Run], Json]) -> Run:
    with store.transaction():
        run = store.run(typed)
        if run.request == "pause" and state_of(run) in LIVE:
            return store.put(run._replace(request=""))
    states = (State.PAUSED, State.INTERRUPTED)
    setup = prepare(_require(store, run.id, "resume", states))
    with store.transaction():
        run = _require(store, run.id, "resume", states)
        store.note(run.id, f"resumed, having been {state_of(run).words}")
        run = _next_generation(store, run._replace(setup=setup))
    return _spawn(store, run)


def retry(store: Store, typed: str, prepare: Callable[[Run], Json], caps: Json) -> Run:
    """`caps` replace the run's own. Either way they count from now."""
    setup = prepare(_require(store, typed, "retry", RETRYABLE))
    with store.transaction():
        run = _require(store, typed, "retry", RETRYABLE)
        _require_room(store, run)
        store.note(run.id, f"retried with fresh caps, having ended so: {run.reason}")
        turns = store.turns(run.id)
        run = run._replace(
            setup=setup,
            turns_before=sum(turn.status != DISPATCHED for turn in turns),
            cost_before=sum(turn.cost for turn in turns),
            **caps,
        )
        run = _next_generation(store, run)
    return _spawn(store, run)


def pause(store: Store, typed: str) -> Run:
    with store.transaction():
        run = _require(store, typed, "pause", (State.RUNNING, State.WAITING))
        return store.put(run._replace(request=run.request or "pause"))


def answer(store: Store, typed: str, word: str) -> Run:
    """`word` is "approve" or "deny"."""
    with store.transaction():
        run = _require(store, typed, word, (State.WAITING,))
        store.note(
            run.id, f"{'approved' if word == 'approve' else 'denied'}: {run.question[:2000]}"
        )
        return store.put(run._replace(answer=word))


def handoff(store: Store, typed: str, model: str, prepare: Callable[[Run], Json]) -> Run:
    run = _require(store, typed, "hand off", (State.PAUSED,))
    setup = prepare(run)
    target = run._replace(model=session.model_asked_for(model, setup), setup=setup)
    folder = os.path.join(store.folder, run.id)
    try:
        with session.started(target, folder, new_marker(), "--no-session") as client:
            name = session.name_of(session.ready_state(client, target.model)["model"])
    except (Ending, OmpError) as error:
        cause = error.reason if isinstance(error, Ending) else error.likely_cause or error.message
        message = f"cannot hand off to {model}: {redactor_for(target).error(cause)}"
        raise AiwgError(message, f"name it as provider/id; the run keeps {run.model}") from None
    with store.transaction():
        run = _require(store, run.id, "hand off", (State.PAUSED,))
        store.note(run.id, f"handed off from {run.model} to {name}")
        runtime = {**(run.runtime or {}), "model": name}
        return store.put(run._replace(model=target.model or name, runtime=runtime))


def stop(store: Store, typed: str) -> Run:
    """A supervisor that does not stop by itself in time is fenced off and killed."""
    with store.transaction():
        run = store.put(_require(store, typed, "stop", ACTIVE)._replace(request="stop"))
    deadline = time.monotonic() + STOP_SECONDS
    while current(store, run.id)[1] in LIVE and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    with store.transaction():
        run = store.run(run.id)
        supervisor = supervisor_of(run) if run.state == State.RUNNING else None
        if run.state in (State.RUNNING, State.PAUSED):
            _close_open_turn(store, run)
            stopped = ended(run, Ending(State.STOPPED, "stopped by its owner"))
            run = store.put(stopped._replace(generation=run.generation + 1))
    if supervisor:
        with suppress(psutil.Error):
            supervisor.kill()
    sweep(*markers_up_to(run.id, run.generation))
    return run


def _close_open_turn(store: Store, run: Run) -> None:
    turns = store.turns(run.id)
    if turns and turns[-1].status == DISPATCHED:
        turn = turns[-1]._replace(status=State.STOPPED)
        store.put(turn._replace(receipt=receipt_for(run, turns[:-1], turn)))


def _require(store: Store, typed: str, deed: str, states: Collection[State]) -> Run:
    run, state = current(store, typed)
    if state not in states:
        raise AiwgError(
            f"cannot {deed} run {run.id}: its state is {state.words}", NEXT_STEPS[state]
        )
    return run


def _require_room(store: Store, run: Run) -> None:
    active = [each for each in store.runs() if each.state in ACTIVE]
    for other in (each for each in active if each.tree == run.tree):
        raise AiwgError(
            f"{run.tree} already has a run, {other.id}, which is {state_of(other).words}",
            f"wait for it, run `aiwg auto stop {other.id}`, or use another git worktree",
        )
    if len(active) >= MAX_ACTIVE:
        raise AiwgError(
            f"{MAX_ACTIVE} runs are active, which is the limit",
            "`aiwg auto list` shows them; wait for one, or stop one",
        )


def _next_generation(store: Store, run: Run) -> Run:
    """This process stands in as the supervisor until it has started one."""
    cleared = run._replace(
        reason="", request="", question="", answer="", ended_at=None, runtime=None
    )
    return store.put(
        cleared._replace(
            state=State.RUNNING,
            generation=run.generation + 1,
            pid=os.getpid(),
            pid_started=process_identity(os.getpid()),
        )
    )


def _spawn(store: Store, run: Run) -> Run:
    """Returns once OMP has said what it runs with, or the run has ended."""
    # -P and this folder keep a project's own modules out of the supervisor.
    command = [sys.executable, "-P", "-X", "utf8", "-m", "aiwg_omp.runs"]
    process = subprocess.Popen(
        [*command, store.folder, run.id, str(run.generation)],
        cwd=store.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    record = Record(store, run.id, run.generation)
    record.update(pid=process.pid, pid_started=process_identity(process.pid))
    while True:
        run, state = current(store, run.id)
        if run.runtime or state not in LIVE:
            return run
        time.sleep(POLL_SECONDS)
