"""A supervisor's hold on its run. Once a newer generation exists, every call raises Stale."""

import time

from aiwg_omp.runs.model import Ending, Run, Stale, State, Turn
from aiwg_omp.runs.store import Store


def marker_of(run_id: str, generation: int, purpose: str = "omp") -> str:
    return f"{run_id}.{generation}.{purpose}"


def markers_up_to(run_id: str, generation: int) -> list[str]:
    numbers = range(1, generation + 1)
    return [
        marker_of(run_id, number, purpose) for number in numbers for purpose in ("omp", "verify")
    ]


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
        if run.request == "stop":
            raise Ending(State.STOPPED, "stopped by its owner")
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

    def end(self, ending: Ending) -> bool:
        """False if the owner took a pause back while it was settling."""
        with self.store.fenced(self.id, self.generation) as run:
            if ending.state == State.PAUSED and not run.request:
                return False
            self.store.put(ended(run, ending))
        return True


def ended(run: Run, ending: Ending) -> Run:
    if ending.state == State.PAUSED and run.request == "stop":
        ending = Ending(State.STOPPED, "stopped by its owner")
    cleared = run._replace(request="", question="", answer="")
    return cleared._replace(state=ending.state, reason=ending.reason, ended_at=time.time())
