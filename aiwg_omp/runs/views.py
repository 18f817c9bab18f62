"""What a run looks like from outside. Nothing here writes."""

import time
from contextlib import suppress

import psutil

from aiwg_omp.runs.evidence import chain, verdict
from aiwg_omp.runs.model import LIVE, Json, Run, State
from aiwg_omp.runs.store import Store

NO_SANDBOX = "none: tools run with your permissions, and a policy only selects among them"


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
            return State.PAUSING if run.request == "pause" else State.RUNNING
    return State.INTERRUPTED


def current(store: Store, typed: str) -> tuple[Run, State]:
    run = store.run(typed)
    if (state := state_of(run)) == State.INTERRUPTED:  # or it has ended between the two looks
        run = store.run(run.id)
        state = state_of(run)
    return run, state


def summary(store: Store, typed: str) -> Json:
    """For lists: no objective and no transcript."""
    run, state = current(store, typed)
    turns, cost = store.totals(run.id)
    end = time.time() if state in LIVE else run.ended_at
    known = isinstance(end, float) and isinstance(run.started_at, float) and end >= run.started_at
    return {
        "id": run.id,
        "title": run.title,
        "project": run.project,
        "state": state,
        "verdict": verdict(run, store.turns(run.id)) if state == State.COMPLETED else None,
        "model": run.model,
        "turns": turns,
        "cost": round(cost, 6),
        "startedAt": run.started_at,
        "seconds": round(end - run.started_at, 1) if end and known else None,
    }


def disclosure(run: Run) -> Json:
    runtime, setup = run.runtime or {}, run.setup or {}
    provider, _, model = str(runtime.get("model", "")).partition("/")
    return {
        "runtime": {"name": "OMP", "version": setup.get("version"), "path": setup.get("binary")},
        "provider": provider or None,
        "model": model or None,
        "tools": runtime.get("tools"),
        "extensions": setup.get("extensions"),
        "permissions": setup.get("permissions"),
        "sandbox": NO_SANDBOX,
    }


def details(store: Store, typed: str) -> Json:
    facts = summary(store, typed)
    with store.transaction("DEFERRED"):
        run = store.run(facts["id"])
        turns, notes = store.turns(run.id), store.notes(run.id)
    is_gone = facts["state"] == State.INTERRUPTED
    return facts | {
        "reason": "its supervisor is gone" if is_gone else run.reason,
        "question": run.question if facts["state"] == State.WAITING else None,
        "mission": {
            "objective": run.objective,
            "done": run.done,
            "verify": run.verify,
            "turnCap": run.turn_cap,
            "maxCost": run.max_cost,
            "turnSeconds": run.turn_seconds,
            "verifySeconds": run.verify_seconds,
        },
        "disclosure": disclosure(run),
        "session": {"id": run.session_id, "file": run.session_file},
        "supervisor": {"generation": run.generation, "pid": run.pid},
        "evidence": [
            {"hop": hop.name, "turn": hop.turn, "status": "unavailable", "why": hop.why_not}
            if hop.facts is None
            else {
                "hop": hop.name,
                "turn": hop.turn,
                "status": "recorded",
                "digest": hop.digest,
                "facts": hop.facts,
            }
            for hop in chain(run, turns)
        ],
        "notes": [{"at": note.at, "text": note.text} for note in notes],
    }
