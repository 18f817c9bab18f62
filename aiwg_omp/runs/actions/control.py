"""Steer a run. Each action checks the run's state and changes it in one transaction."""

import os
import time
from contextlib import suppress

import psutil

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.rpc.errors import OmpError
from aiwg_omp.omp.rpc.sweep import MARKER, new_marker, sweep
from aiwg_omp.runs.agent import model_choice, session
from aiwg_omp.runs.agent.setup import prepare
from aiwg_omp.runs.closing import close_abandoned_turn
from aiwg_omp.runs.model import ACTIVE, LIVE, Ending, Message, Run, State
from aiwg_omp.runs.notify import notify
from aiwg_omp.runs.record import markers_up_to, record_ending, stopped
from aiwg_omp.runs.redaction import redactor_for
from aiwg_omp.runs.states import current, require_state, supervisor_of
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.work.snapshots import snapshots_of
from aiwg_omp.system.git import GitFailed

POLL_SECONDS = 0.05
STOP_SECONDS = 5.0


def refuse_inside_a_run() -> None:
    if MARKER in os.environ:
        raise AiwgError("a run cannot start, steer or approve runs", "ask the run's owner")


def refuse_credential(run: Run, text: str) -> None:
    if redactor_for(run).holds_credential(text):
        raise AiwgError(
            "the text or an option holds a credential, which the record would keep",
            "put it in a variable, and write '$NAME' in single quotes",
        )


def pause(store: Store, typed: str) -> Run:
    states = (State.RUNNING, State.WAITING, State.WAITING_FOR_PROVIDER)
    with store.transaction():
        run = require_state(store, typed, "pause", states)
        return store.put(run._replace(request=run.request or "pause"))


def answer(store: Store, typed: str, word: str) -> Run:
    """`word` is "approve" or "deny"."""
    with store.transaction():
        run = require_state(store, typed, word, (State.WAITING,))
        decision = "approved" if word == "approve" else "denied"
        store.note(run.id, f"{decision}: {run.question[:2000]}")
        return store.put(run._replace(answer=word))


def say(store: Store, typed: str, text: str) -> Run:
    with store.transaction():
        run = require_state(store, typed, "send a message to", ACTIVE)
        add_message(store, run, text)
    return run


def add_message(store: Store, run: Run, text: str) -> None:
    if text:
        refuse_credential(run, text)
        store.put(Message(run.id, time.time(), text))
        store.log(run.id, "owner", text)


def handoff(store: Store, typed: str, typed_model: str) -> Run:
    run = require_state(store, typed, "hand off", (State.PAUSED,))
    model = ready_model(store, run._replace(setup=prepare(run.project)), typed_model)
    with store.transaction():
        run = require_state(store, run.id, "hand off", (State.PAUSED,))
        store.note(run.id, f"handed off from {run.model} to {model}")
        return store.put(run._replace(model=model, runtime={**(run.runtime or {}), "model": model}))


def ready_model(store: Store, run: Run, typed: str) -> str:
    """Starts OMP to see that it knows the model, and has credentials for it."""
    target = run._replace(model=model_choice.model_asked_for(typed, run.setup))
    try:
        with session.started(target, store.folder_of(run.id), new_marker(), "--no-session") as omp:
            state = model_choice.ready_state(omp, target.model)
    except (Ending, OmpError) as error:
        cause = error.reason if isinstance(error, Ending) else error.likely_cause or error.message
        message = f"cannot hand off to {typed}: {redactor_for(target).error(cause)}"
        raise AiwgError(message, f"name it as provider/id; the run keeps {run.model}") from None
    return target.model if "/" in target.model else model_choice.name_of(state["model"])


def stop(store: Store, typed: str) -> Run:
    """A supervisor that does not stop by itself in time is fenced off and killed."""
    with store.transaction():
        run = store.put(require_state(store, typed, "stop", ACTIVE)._replace(request="stop"))
    deadline = time.monotonic() + STOP_SECONDS
    while current(store, run.id)[1] in LIVE and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    with store.transaction():
        run = store.run(run.id)
        supervisor = supervisor_of(run) if run.state == State.RUNNING else None
        ends_here = run.state in (State.RUNNING, State.PAUSED)
        if ends_here:
            run = record_ending(store, run._replace(generation=run.generation + 1), stopped())
    if supervisor:
        with suppress(psutil.Error):
            supervisor.kill()
    sweep(*markers_up_to(run.id, run.generation))
    if ends_here:
        with suppress(GitFailed, OSError):  # the run is stopped, even if its folder is gone
            run = close_abandoned_turn(store, run, snapshots_of(run, store.folder_of(run.id)))
        notify(store, run.id)
    return run
