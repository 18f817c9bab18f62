"""Follow one turn in OMP, from its prompt to its end."""

import re
from contextlib import suppress
from time import monotonic

from aiwg_omp.omp.rpc.client import Frame, RpcClient, ends_turn, is_dialog
from aiwg_omp.omp.rpc.errors import CommandRefused, OmpError
from aiwg_omp.runs.meter import Meter, number_at
from aiwg_omp.runs.model import ANSWERED, Ending, Json, Run, State, Turn
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.redaction import Redactor
from aiwg_omp.runs.session import name_of, needs_approval

POLL_SECONDS = 0.1
CANCEL_SECONDS = 10.0
IDLE_SECONDS = 5.0
_CLAIM = re.compile(
    r"(?im)\bstatus[*_` ]*:[*_` ]*(done|continue|blocked)\b|^[*_` ]*(done)[*_`.! ]*\Z"
)


class Follower:
    """`turn` is what is known so far, also after a failure."""

    def __init__(self, record: Record, client: RpcClient, turn: Turn, redactor: Redactor) -> None:
        self.turn = turn
        self._record = record
        self._client = client
        self._redactor = redactor
        self._questions: list[Frame] = []
        self._last_message: Json = {}
        self._cost_before = turn.cost  # of an attempt that was interrupted
        self._meter = Meter()
        self._silent_since: float | None = None  # since an end that OMP did not call final

    def follow(self) -> Turn:
        """Raises Ending if the run must end with this turn, and OmpError if OMP failed."""
        session_cost = self._session_cost()
        for _ in self._client.events(0.01):  # an earlier turn's end must not pass for this one's
            pass
        run = self._record.check_in()
        prompt_id = self._client.send("prompt", message=self.turn.prompt)
        try:
            self._until_end(run, prompt_id)
        except Ending:
            self._cancel()
            raise
        finally:
            self._withdraw_questions()
        self._count_cost(at_least=self._session_cost() - session_cost)
        return self._answered()

    def _until_end(self, run: Run, prompt_id: str) -> None:
        time_left, checked = run.turn_seconds, monotonic()
        while True:
            frame = self._client.next_event(POLL_SECONDS)
            if ends_turn(frame) if frame else self._has_gone_idle():
                return
            if frame:
                self._take(frame, run, prompt_id)
            if (elapsed := monotonic() - checked) >= POLL_SECONDS:
                checked += elapsed
                time_left -= 0 if self._questions else elapsed  # the owner's time is not the turn's
                self._pass_on_answer(self._record.check_in())
                if time_left <= 0:
                    raise Ending(State.TIMED_OUT, f"a turn took more than {run.turn_seconds:g} s")

    def _take(self, frame: Frame, run: Run, prompt_id: str) -> None:
        goes_on = self._meter.take(frame)
        self._count_cost()
        # A last message may cross the cap: its turn is paid for, and is still worth verifying.
        if goes_on and self._record.store.totals(run.id)[1] - run.cost_before >= run.max_cost:
            raise cost_cap(run)
        if frame["type"] == "message_end" and isinstance(message := frame.get("message"), dict):
            self._take_message(message)
        elif frame["type"] in ("agent_start", "agent_end"):
            self._silent_since = monotonic() if frame["type"] == "agent_end" else None
        elif frame.get("id") == prompt_id and frame.get("success") is False:
            cause = self._redactor.error(str(frame.get("error")))
            raise Ending(State.FAILED, f"OMP refused the prompt: {cause}")
        elif is_dialog(frame) and needs_approval(frame):
            self._questions.append(frame)
            if len(self._questions) == 1:
                self._ask()
        elif is_dialog(frame):
            title = self._redactor.text(str(frame.get("title")), 300)
            self._record.update(f"dismissed an extension's dialog: {title}")
        elif frame.get("method") == "cancel" and self._questions:
            first = self._questions[0]
            self._questions = [q for q in self._questions if q.get("id") != frame.get("targetId")]
            if first not in self._questions:
                self._ask()

    def _take_message(self, message: Json) -> None:
        if message.get("role") == "assistant":
            self._last_message = message
            if (actual := name_of(message, "model")) != self.turn.model:
                cause = f"asked for the model {self.turn.model}, but {actual} answered"
                raise Ending(State.FAILED, cause)

    def _has_gone_idle(self) -> bool:
        """When compaction gives up, OMP announces more work and then does none."""
        if self._silent_since is None or monotonic() - self._silent_since < IDLE_SECONDS:
            return False
        self._silent_since = monotonic()
        state = self._client.request("get_state") or {}
        is_busy = any(map(state.get, ("isStreaming", "isCompacting", "queuedMessageCount")))
        return not is_busy and self._last_message.get("stopReason") == "stop"

    def _count_cost(self, at_least: float = 0.0) -> None:
        cost = self._cost_before + max(self._meter.cost, at_least)
        if cost > self.turn.cost:
            self.turn = self._record.save(self.turn._replace(cost=cost))

    def _session_cost(self) -> float:
        with suppress(CommandRefused):
            return number_at(self._client.request("get_session_stats"), "cost")
        return 0.0

    def _ask(self, note: str = "") -> None:
        parts = [
            str(q[key]) for q in self._questions[:1] for key in ("title", "message") if key in q
        ]
        self._record.update(note, question=self._redactor.text("\n".join(parts)), answer="")

    def _pass_on_answer(self, run: Run) -> None:
        if run.answer and self._questions:
            question, approved = self._questions.pop(0), run.answer == "approve"
            self._ask()  # recorded first, so that one answer is never used twice
            choice = "Approve" if approved else "Deny"
            self._client.answer(question, approved if question["method"] == "confirm" else choice)

    def _withdraw_questions(self) -> None:
        if self._questions:
            self._questions.clear()
            self._ask("the question lapsed with its turn")

    def _cancel(self) -> None:
        with suppress(OmpError):  # it is about to be stopped in any case
            for question in self._questions:
                self._client.answer(question, None)
            abort_id = self._client.send("abort")
            for frame in self._client.events(CANCEL_SECONDS):
                self._meter.take(frame)
                if ends_turn(frame) or frame.get("id") == abort_id:
                    break
        self._count_cost()

    def _answered(self) -> Turn:
        message = self._last_message
        if not message or message.get("stopReason") in ("error", "aborted"):
            cause = self._redactor.error(str(message.get("errorMessage") or "no answer"))
            raise Ending(State.FAILED, f"turn {self.turn.number} failed: {cause}")
        content = message.get("content")
        parts = [part for part in content if isinstance(part, dict)] if content else []
        reply = "\n".join(str(part.get("text")) for part in parts if part.get("type") == "text")
        claims = _CLAIM.findall(reply.rstrip())
        return self.turn._replace(
            status=ANSWERED,
            reply=self._redactor.text(reply),
            claim="".join(claims[-1]).lower() if claims else "",
        )


def cost_cap(run: Run) -> Ending:
    return Ending(State.CAP_REACHED, f"the cost reached its cap of ${run.max_cost:g}")
