"""A supervisor's hold on its run. Once a newer generation exists, every call raises Stale."""

import time
from contextlib import suppress
from pathlib import Path

from aiwg_omp.runs.model import Ending, Message, Run, Stale, State, Turn
from aiwg_omp.runs.store import Store


def marker_of(run_id: str, generation: int, purpose: str = "omp") -> str:
    return f"{run_id}.{generation}.{purpose}"


def markers_up_to(run_id: str, generation: int) -> list[str]:
    numbers = range(1, generation + 1)
    return [
        marker_of(run_id, number, purpose) for number in numbers for purpose in ("omp", "verify")
    ]


def last_sign_of_life(store: Store, run_id: str) -> float | None:
    """When a supervisor of the run last checked in."""
    with suppress(OSError):
        return _heartbeat(store, run_id).stat().st_mtime
    return None


def _heartbeat(store: Store, run_id: str) -> Path:
    return Path(store.folder_of(run_id), "heartbeat")


class Record:
    def __init__(self, store: Store, run_id: str, generation: int) -> None:
        self.store = store
        self.id = run_id
        self.generation = generation

    def check_in(self) -> Run:
        """The run as it stands. Raises Ending if the owner has asked for a stop."""
        run = self.store.run(self.id)
        if run.generation != self.generation:
            raise Stale(self.id)
        with suppress(OSError):
            _heartbeat(self.store, self.id).touch()
        if run.request == "stop":
            raise stopped()
        return run

    def turns(self) -> list[Turn]:
        return self.store.turns(self.id)

    def update(self, note: str = "", **changes: object) -> Run:
        with self.store.fenced(self.id, self.generation) as run:
            if note:
                self.store.note(self.id, note)
            return self.store.put(run._replace(**changes))  # type: ignore[arg-type]

    def save(self, turn: Turn) -> Turn:
        with self.store.fenced(self.id, self.generation):
            return self.store.put(turn)

    def log(self, kind: str, text: str) -> None:
        with self.store.fenced(self.id, self.generation):
            self.store.log(self.id, kind, text.encode(errors="replace").decode())

    def unread_messages(self) -> list[Message]:
        return [message for message in self.store.messages(self.id) if not message.turn]

    def mark_read(self, message: Message, turn: Turn) -> None:
        with self.store.fenced(self.id, self.generation):
            self.store.put(message._replace(turn=turn.number))

    def end(self, ending: Ending) -> bool:
        """False if the owner has meanwhile taken a pause back, or has more to say."""
        with self.store.fenced(self.id, self.generation) as run:
            if ending.state == State.PAUSED and not run.request:
                return False
            if ending.state == State.COMPLETED and self.unread_messages():
                return False
            record_ending(self.store, run, ending)
        return True


def stopped() -> Ending:
    return Ending(State.STOPPED, "stopped by its owner")


def paused() -> Ending:
    return Ending(State.PAUSED, "paused by its owner")


def record_ending(store: Store, run: Run, ending: Ending) -> Run:
    if ending.state == State.PAUSED and run.request == "stop":
        ending = stopped()
    # The reason may name a file whose name is not UTF-8.
    reason = ending.reason.encode(errors="replace").decode()
    store.log(run.id, "end", f"{ending.state.words}: {reason}")
    cleared = run._replace(request="", question="", answer="", outage=None)
    return store.put(cleared._replace(state=ending.state, reason=reason, ended_at=time.time()))
