"""The run's log: what it keeps of OMP's frames, and reading it back."""

import json
import time
from collections.abc import Iterator

from aiwg_omp.omp.rpc.client import Frame
from aiwg_omp.runs.agent.frames import event_of, text_of, value_at
from aiwg_omp.runs.model import LIVE, Event
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.redaction import Redactor
from aiwg_omp.runs.states import current
from aiwg_omp.runs.store import Store

POLL_SECONDS = 0.2
_TOOL_CHARACTERS = 500
_ERROR_LINES = 4
# The argument that says most about a call. What a tool writes or reads is left to the transcript.
_MAIN_ARGUMENTS = ("command", "pattern", "query", "path", "code")


def log_frame(record: Record, frame: Frame, redactor: Redactor) -> None:
    agent, event = event_of(frame)
    kind, tool = value_at(event, "type"), value_at(event, "toolName")
    who = f"[{agent}] " if agent else ""
    if kind == "tool_execution_start":
        call = redactor.text(f"{who}{tool} {_main_argument(value_at(event, 'args'))}")
        record.log("tool", call if len(call) <= _TOOL_CHARACTERS else f"{call[:_TOOL_CHARACTERS]}…")
    elif kind == "tool_execution_end" and value_at(event, "isError"):
        lines = redactor.text(text_of(value_at(event, "result"))).split("\n")
        result = "\n".join([line[:200] for line in lines if line.strip()][-_ERROR_LINES:])
        record.log("error", f"{who}{tool}: {result}")
    elif kind == "message_end":
        message = value_at(event, "message")
        if value_at(message, "role") == "assistant" and (reply := text_of(message).strip()):
            record.log("reply", redactor.text(who + reply))


def _main_argument(arguments: object) -> str:
    for name in _MAIN_ARGUMENTS:
        if isinstance(value := value_at(arguments, name), str):
            return value
    if not isinstance(arguments, dict):
        return ""
    # The values stay as they are, since a secret with JSON's escapes in it would not be hidden.
    return " ".join(
        value.partition("\n")[0] if isinstance(value, str) else json.dumps(value)
        for value in arguments.values()
    )


def read_log(store: Store, typed: str, *, follow: bool) -> Iterator[Event]:
    """With `follow`, new events come until the run ends, pauses or is interrupted."""
    seen = 0
    while True:
        run, state = current(store, typed)  # first, so that the last events are not missed
        events = store.events(run.id, seen)
        seen += len(events)
        yield from events
        if not follow or state not in LIVE:
            return
        time.sleep(POLL_SECONDS)
