"""A run and its turns, as they are recorded."""

import os
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from aiwg_omp.errors import AiwgError

Json = dict[str, Any]


class State(StrEnum):
    RUNNING = "running"
    PAUSING = "pausing"
    PAUSED = "paused"
    WAITING = "waiting-for-approval"
    WAITING_FOR_PROVIDER = "waiting-for-provider"
    INTERRUPTED = "interrupted"  # never stored: it is a live state whose supervisor is gone
    COMPLETED = "completed"
    FAILED = "failed"
    STOPPED = "stopped"
    TIMED_OUT = "timed_out"
    CAP_REACHED = "cap_reached"
    STALLED = "stalled"

    @property
    def words(self) -> str:
        return self.replace("-", " ").replace("_", " ")


LIVE = (State.RUNNING, State.PAUSING, State.WAITING, State.WAITING_FOR_PROVIDER)
ACTIVE = (*LIVE, State.PAUSED, State.INTERRUPTED)
RETRYABLE = (State.FAILED, State.STOPPED, State.TIMED_OUT, State.CAP_REACHED, State.STALLED)

DISPATCHED, ANSWERED = "dispatched", "answered"  # any other status of a turn is a run's State
DONE, BLOCKED = "done", "blocked"  # the claims of a model that the supervisor acts on
DEFAULT_WAIT_SECONDS = 6 * 3600.0  # a subscription's usage limit can take five hours to reset


class Run(NamedTuple):
    id: str
    title: str
    project: str  # where OMP starts, which is inside the worktree if the run has one
    tree: str  # the working tree that holds the project
    objective: str
    done: str
    verify: str
    tools: str
    turn_cap: int
    max_cost: float
    turn_seconds: float
    verify_seconds: float
    model: str  # as asked for; empty until OMP has named its default
    setup: Json  # what OMP is started with
    started_at: float
    state: str = State.RUNNING
    reason: str = ""
    ended_at: float | None = None
    generation: int = 0
    pid: int = 0
    pid_started: float = 0.0
    request: str = ""  # "pause" or "stop", for the supervisor to act on
    question: str = ""  # what waits for approval
    answer: str = ""  # "approve" or "deny"
    runtime: Json | None = None  # what this generation's OMP reports of itself
    session_id: str = ""
    session_file: str = ""
    baseline: Json | None = None  # the tree before the first turn
    turns_before: int = 0  # spent before the last retry, which renews both caps
    cost_before: float = 0.0
    protect: Sequence[str] = ()
    unprotect: Sequence[str] = ()
    notify: str = ""
    wait_seconds: float = DEFAULT_WAIT_SECONDS
    outage: Json | None = None  # why it waits for the provider, and until when at most
    unpriced: bool = False  # OMP had no prices for one of its models
    expanded: str = ""  # what OMP made of an objective that names a deployed prompt
    origin: str = ""  # the working tree from which the run's own worktree was made
    applied: str = ""  # the snapshot that `apply` last brought to `origin`
    already_there: Sequence[str] = ()  # files that `apply` found as the run has them
    undone: Sequence[int] = ()  # the turns that were taken back
    unwatched: Sequence[str] = ()  # files that were written while it had no supervisor


def owners_project(run: Run) -> str:
    """The project in which the run was started, also if it works in a worktree."""
    if not run.origin:
        return run.project
    return os.path.normpath(os.path.join(run.origin, os.path.relpath(run.project, run.tree)))


class Turn(NamedTuple):
    run: str
    number: int
    model: str
    prompt: str
    started_at: float
    status: str = DISPATCHED
    attempts: int = 1
    cost: float = 0.0
    reply: str = ""
    claim: str = ""  # the model's own word, such as "done", "continue" or "blocked"
    ended_at: float | None = None
    change: Json | None = None
    verification: Json | None = None
    receipt: Json | None = None  # once it has one, the turn is over
    start_tree: str = ""  # the snapshot from before its prompt; 0.1.0 took none


class Note(NamedTuple):
    """For the owner. It never enters the model's conversation."""

    run: str
    at: float
    text: str


class Message(NamedTuple):
    """From the owner to the model."""

    run: str
    at: float
    text: str
    turn: int = 0  # in which the model got it; 0 until then


class Event(NamedTuple):
    """A line of the run's log."""

    run: str
    at: float
    kind: str  # such as "turn", "tool", "reply" or "check"
    text: str


class Ending(Exception):
    """Why the supervisor stops driving the run."""

    def __init__(self, state: State, reason: str) -> None:
        super().__init__(reason)
        self.state = state
        self.reason = reason


class Stale(AiwgError):
    def __init__(self, run_id: str) -> None:
        super().__init__(f"run {run_id} has a newer supervisor", f"see `aiwg auto show {run_id}`")
