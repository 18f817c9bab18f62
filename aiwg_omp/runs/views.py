"""What a run looks like from outside. Nothing here writes."""

import math
import time
from collections.abc import Iterator

from aiwg_omp.runs.disk import full_disk
from aiwg_omp.runs.evidence import Hop, chain
from aiwg_omp.runs.model import ACTIVE, LIVE, Json, Run, State, Turn, owners_project
from aiwg_omp.runs.states import current
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.verdict import has_succeeded, verdict
from aiwg_omp.runs.work.protection import is_covered

NO_SANDBOX = "none: tools run with your permissions, and a policy only selects among them"
POLL_SECONDS = 0.1


def goes_on(state: State) -> bool:
    """A paused run may be resumed from elsewhere. An interrupted one will not end by itself."""
    return state in ACTIVE and state != State.INTERRUPTED


def states_until_end(store: Store, typed: str, seconds: float | None) -> Iterator[State]:
    """Each new state of a run that goes on, for `seconds` at most."""
    deadline, seen = time.monotonic() + (seconds or math.inf), State.RUNNING
    while goes_on(state := current(store, typed)[1]) and time.monotonic() < deadline:
        if state != seen:
            seen = state
            yield state
        time.sleep(POLL_SECONDS)


def summary(store: Store, typed: str) -> Json:
    """For lists: no objective and no transcript."""
    run, state = current(store, typed)
    turn_count, cost = store.totals(run.id)
    turns = store.turns(run.id) if state == State.COMPLETED else []
    end = time.time() if state in LIVE else run.ended_at
    known = isinstance(end, float) and isinstance(run.started_at, float) and end >= run.started_at
    return {
        "id": run.id,
        "title": run.title,
        "project": owners_project(run),
        "worktree": {"path": run.tree, "applied": bool(run.applied)} if run.origin else None,
        "state": state,
        "verdict": verdict(run, turns),
        "succeeded": has_succeeded(run, turns),
        "reason": _reason(store, run, state),
        "question": run.question if state == State.WAITING else None,
        "waitsUntil": run.outage["until"] if run.outage and state in LIVE else None,
        "model": run.model,
        "turns": turn_count,
        "lastTurn": _turn_summary(store.last_turn(run.id)),
        "cost": round(cost, 6),
        "costKnown": not run.unpriced,
        "startedAt": run.started_at,
        "seconds": round(end - run.started_at, 1) if end and known else None,
    }


def _reason(store: Store, run: Run, state: State) -> str:
    if state == State.INTERRUPTED:
        cause = full_disk(store.folder, run.tree)
        return f"its supervisor is gone, and {cause}" if cause else "its supervisor is gone"
    return str(run.outage["cause"]) if run.outage else run.reason


def _turn_summary(turn: Turn | None) -> Json | None:
    if turn is None:
        return None
    check = (turn.verification or {}).get("outcome")
    return {"number": turn.number, "status": turn.status, "claim": turn.claim, "check": check}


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
        turns, notes, messages = store.turns(run.id), store.notes(run.id), store.messages(run.id)
    is_under_way = facts["state"] in LIVE and bool(turns) and turns[-1].receipt is None
    return facts | {
        "mission": {
            "objective": run.objective,
            "done": run.done,
            "verify": run.verify,
            "protect": run.protect,
            "unprotect": run.unprotect,
            "protectedFiles": [
                path
                for path in (run.baseline or {}).get("watched", ())
                if not is_covered(run, path, run.unprotect)
            ],
            "notify": run.notify,
            "turnCap": run.turn_cap,
            "maxCost": run.max_cost,
            "turnSeconds": run.turn_seconds,
            "verifySeconds": run.verify_seconds,
            "waitSeconds": run.wait_seconds,
        },
        "disclosure": disclosure(run),
        "session": {"id": run.session_id, "file": run.session_file},
        "supervisor": {"generation": run.generation, "pid": run.pid},
        "evidence": [
            _hop(hop, is_pending=is_under_way and hop.turn == turns[-1].number)
            for hop in chain(run, turns)
        ],
        "undone": run.undone,
        "messages": [{"at": m.at, "text": m.text, "turn": m.turn or None} for m in messages],
        "notes": [{"at": note.at, "text": note.text} for note in notes],
    }


def _hop(hop: Hop, *, is_pending: bool) -> Json:
    place = {"hop": hop.name, "turn": hop.turn}
    if is_pending:
        return place | {"status": "pending", "why": "the turn is in progress"}
    if hop.facts is None:
        return place | {"status": "unavailable", "why": hop.why_not}
    return place | {"status": "recorded", "digest": hop.digest, "facts": hop.facts}
