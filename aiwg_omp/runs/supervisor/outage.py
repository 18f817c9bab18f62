"""A rate limit or an outage of the provider, which a run waits out."""

import re
import time

from aiwg_omp.omp.rpc.client import Frame
from aiwg_omp.runs.agent.frames import event_of, number_at, value_at
from aiwg_omp.runs.model import Ending, Json, Run, State
from aiwg_omp.runs.notify import notify
from aiwg_omp.runs.record import Record, paused
from aiwg_omp.runs.redaction import Redactor

STATUS_KEY = "aiwg-provider"  # as in aiwg-run.ts
FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS = 2.0, 300.0
_TEMPORARY = re.compile(
    r"(?i)^(?:408|429|5\d\d)\b|rate.?limit|usage limit|too many requests|overloaded|unavailable"
    r"|server.error|network error|connect|socket|timed? ?out|fetch failed|stream (?:stall|ended)"
)
_NEEDS_MONEY = re.compile(r"(?i)insufficient.(?:quota|credit|balance|funds)|credit balance")
_RETRY_AFTER = re.compile(r"retry-after-ms=(\d+)")


def is_temporary(message: Json) -> bool:
    """Whether this answer of the model is an error that waiting can cure."""
    text, status = str(message.get("errorMessage")), number_at(message, "errorStatus")
    if message.get("stopReason") != "error" or _NEEDS_MONEY.search(text):
        return False
    if status >= 400:
        return status in (408, 429) or status >= 500
    return bool(_TEMPORARY.search(text))


class Outage:
    """Follows the provider through one turn. The bound starts anew after each whole answer."""

    def __init__(self, record: Record, redactor: Redactor) -> None:
        self.cause = ""  # empty while the provider answers
        self._record = record
        self._redactor = redactor
        self._waited = 0.0
        self._delay = FIRST_DELAY_SECONDS
        self._is_announced = False

    def take(self, frame: Frame) -> None:
        _, event = event_of(frame)
        kind, message = value_at(event, "type"), value_at(event, "message")
        if frame.get("statusKey") == STATUS_KEY:
            self._change(str(frame.get("statusText") or ""))
        elif kind == "auto_retry_start":
            self._change(str(value_at(event, "errorMessage")))
        elif isinstance(message, dict) and message.get("role") == "assistant":
            if kind == "message_update":
                self._change("")
            elif kind == "message_end" and is_temporary(message):
                self._change(str(message.get("errorMessage")))
            elif kind == "message_end" and message.get("stopReason") not in ("error", "aborted"):
                self._change("")
                self._waited, self._delay = 0.0, FIRST_DELAY_SECONDS

    def count(self, seconds: float, run: Run) -> None:
        """Raises Ending at the bound. A pause takes effect at once, as nothing is under way."""
        self._waited += seconds
        if run.request == "pause":
            raise paused()
        if self._waited >= run.wait_seconds:
            reason = f"the provider was not available for {run.wait_seconds:g} s: {self.cause}"
            raise Ending(State.FAILED, reason)

    def next_delay(self, message: Json) -> float:
        """How long to wait before the next try, once OMP has given up with `message`."""
        self._change(str(message.get("errorMessage")))
        asked = _RETRY_AFTER.search(str(message.get("errorMessage")))
        delay = max(self._delay, int(asked[1]) / 1000 if asked else 0.0)
        self._delay = min(self._delay * 2, MAX_DELAY_SECONDS)
        return delay

    def end(self) -> None:
        self._change("")

    def _change(self, cause: str) -> None:
        cause = self._redactor.error(cause)[:300] if cause else ""
        if cause == self.cause:
            return
        note = f"waiting for the provider: {cause}" if cause and not self.cause else ""
        self.cause = cause
        until = time.time() + self._record.store.run(self._record.id).wait_seconds - self._waited
        self._record.update(note, outage={"cause": cause, "until": until} if cause else None)
        if cause and not self._is_announced:
            self._is_announced = True
            notify(self._record.store, self._record.id)
