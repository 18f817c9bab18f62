"""Follow one turn in OMP, from its prompt to its end."""

import os
from contextlib import suppress
from time import monotonic

from aiwg_omp.bridge.hooks import PROMPT_BLOCKED
from aiwg_omp.omp.rpc.client import Frame, RpcClient, ends_turn, is_dialog
from aiwg_omp.omp.rpc.errors import OmpError
from aiwg_omp.runs.agent.frames import event_of, number_at, text_of, value_at
from aiwg_omp.runs.agent.model_choice import name_of
from aiwg_omp.runs.agent.prompts import claim_in, command_to_expand, steering_text
from aiwg_omp.runs.agent.session import brief_file, hold, needs_approval
from aiwg_omp.runs.agent.setup import COST_CAP_SETTING
from aiwg_omp.runs.endings import cost_cap
from aiwg_omp.runs.log import log_frame
from aiwg_omp.runs.model import ANSWERED, Ending, Json, Message, Run, State, Turn
from aiwg_omp.runs.notify import notify
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.redaction import Redactor
from aiwg_omp.runs.supervisor.outage import Outage, is_temporary
from aiwg_omp.system.files import replace_user_file

COST_KEY = "aiwg-cost"  # as in aiwg-run.ts


class Meter:
    """OMP's own total lacks background subagents, and shrinks when the session is compacted."""

    def __init__(self) -> None:
        self._finished = 0.0
        # By subagent. A message that waits for an approval is paid for before it ends.
        self._open: dict[str, float] = {}
        self._goes_on = False  # after the last message

    @property
    def cost(self) -> float:
        return self._finished + sum(self._open.values())

    def take(self, frame: Frame) -> bool:
        """Whether `frame` ends a request that is to be followed by another."""
        if frame.get("statusKey") == COST_KEY:
            self._finished += float(frame["statusText"])
            return self._goes_on
        agent, event = event_of(frame)
        kind, cost = value_at(event, "type"), number_at(event, "message", "usage", "cost", "total")
        if value_at(event, "message", "role") != "assistant":
            return False
        if kind == "message_update":
            self._open[agent] = cost
        elif kind == "message_end":
            self._finished += max(cost, self._open.pop(agent, 0.0))
            self._goes_on = bool(agent) or value_at(event, "message", "stopReason") == "toolUse"
            return self._goes_on
        return False


class Approvals:
    def __init__(self, record: Record, client: RpcClient, redactor: Redactor) -> None:
        self.questions: list[Frame] = []
        self._record = record
        self._client = client
        self._redactor = redactor

    def take(self, frame: Frame) -> None:
        if is_dialog(frame) and needs_approval(frame):
            self.questions.append(frame)
            if len(self.questions) == 1:
                self._ask()
        elif is_dialog(frame):
            title = self._redactor.text(str(frame.get("title")), 300)
            self._record.update(f"dismissed an extension's dialog: {title}")
        elif frame.get("method") == "cancel" and self.questions:
            first = self.questions[0]
            self.questions = [q for q in self.questions if q.get("id") != frame.get("targetId")]
            if first not in self.questions:
                self._ask()

    def pass_on_answer(self, run: Run) -> None:
        if run.answer and self.questions:
            question, approved = self.questions.pop(0), run.answer == "approve"
            self._ask()  # recorded first, so that one answer is never used twice
            choice = "Approve" if approved else "Deny"
            self._client.answer(question, approved if question["method"] == "confirm" else choice)

    def dismiss_all(self) -> None:
        for question in self.questions:
            self._client.answer(question, None)

    def withdraw(self) -> None:
        if self.questions:
            self.questions.clear()
            self._record.update("the turn ended before its question was answered")
            self._ask()

    def _ask(self) -> None:
        parts = [
            str(q[key]) for q in self.questions[:1] for key in ("title", "message") if key in q
        ]
        question = self._redactor.text("\n".join(parts))
        self._record.update(question=question, answer="")
        if question:
            self._record.log("question", question)
            notify(self._record.store, self._record.id)


POLL_SECONDS = 0.1
CANCEL_SECONDS = 10.0
IDLE_SECONDS = 3.0


class _OutOfTime(Exception):
    pass


class Follower:
    def __init__(self, record: Record, client: RpcClient, turn: Turn, redactor: Redactor) -> None:
        self._turn = turn
        self._record = record
        self._client = client
        self._redactor = redactor
        self._run = record.check_in()
        self._command = command_to_expand(self._run)
        self._approvals = Approvals(record, client, redactor)
        self._outage = Outage(record, redactor)
        self._meter = Meter()
        self._cost_before = turn.cost  # of an attempt that was interrupted
        self._time_left = self._run.turn_seconds
        self._checked_in_at = monotonic()
        self._prompt_id = ""
        self._last_answer: Json = {}
        self._last_notice = ""  # from an extension, which may say why it blocks a prompt
        self._has_started = False
        self._steering: list[Message] = []  # sent to OMP, and not yet given to the model
        # Since OMP was expected to start or go on, and has not said so.
        self._silent_since: float | None = None

    def follow(self) -> Turn:
        """Raises Ending if the run must end with this turn, and OmpError if OMP failed."""
        try:
            self._prompt()
            while is_temporary(self._last_answer):
                self._wait(self._outage.next_delay(self._last_answer))
                self._prompt()
        except _OutOfTime:
            self._cancel()
            return self._turn._replace(status=State.TIMED_OUT)
        except Ending:
            self._cancel()
            raise
        finally:
            self._approvals.withdraw()
            self._outage.end()
        hold(self._client, is_held=True)
        return self._answered()

    def _prompt(self) -> None:
        """Returns when OMP has nothing more to do."""
        self._take_waiting_frames()  # an earlier turn's end must not pass for this one's
        self._last_answer, self._last_notice = {}, ""
        self._has_started, self._silent_since = False, monotonic()
        # If news from a service has woken the agent, OMP would refuse a plain prompt.
        self._prompt_id = self._client.send(
            "prompt", message=self._prepared_prompt(), streamingBehavior="steer"
        )
        hold(self._client, is_held=False)
        while True:
            frame = self._client.next_event(POLL_SECONDS)
            if frame:
                self._take(frame)
            # A message that OMP got at the last moment may start the agent again.
            if frame and ends_turn(frame) and not self._steering and self._is_settled():
                self._take_waiting_frames()
                return
            if not frame and self._has_gone_idle():
                return
            self._check_in()

    def _take_waiting_frames(self) -> None:
        while frame := self._client.next_event(0):
            self._take(frame)

    def _prepared_prompt(self) -> str:
        brief = brief_file(self._record.store.folder_of(self._run.id))
        with suppress(FileNotFoundError):
            os.unlink(brief)
        if not self._command:
            return self._turn.prompt
        replace_user_file(brief, self._turn.prompt.encode())
        return self._command

    def _wait(self, seconds: float) -> None:
        self._has_started = False
        deadline = monotonic() + seconds
        while monotonic() < deadline:
            if frame := self._client.next_event(POLL_SECONDS):
                self._take(frame)  # a subagent may work on, with another provider
            self._check_in()

    def _check_in(self) -> None:
        """Act on what the owner asks for, and run the clocks."""
        if (elapsed := monotonic() - self._checked_in_at) < POLL_SECONDS:
            return
        self._checked_in_at += elapsed
        self._run = self._record.check_in()
        self._approvals.pass_on_answer(self._run)
        if self._has_started:
            self._steer()
        if self._approvals.questions:
            return  # the owner's time is not the turn's, and neither is the provider's
        if self._outage.cause:
            self._outage.count(elapsed, self._run)
            return
        self._time_left -= elapsed
        if self._time_left <= 0:
            raise _OutOfTime

    def _steer(self) -> None:
        for message in self._record.unread_messages():
            if message not in self._steering:
                self._steering.append(message)
                self._client.send("steer", message=steering_text(message))

    def _take(self, frame: Frame) -> None:
        log_frame(self._record, frame, self._redactor)
        self._outage.take(frame)
        goes_on = self._meter.take(frame)
        self._count_cost()
        self._approvals.take(frame)
        is_refused = frame.get("source") == "cost-gate" and frame.get("level") == "error"
        # A last message may cross the cap: its turn is paid for, and is still worth verifying.
        if (goes_on or is_refused) and self._has_reached_cap():
            raise cost_cap(self._run)
        if is_refused:
            raise Ending(State.CAP_REACHED, f"the cost reached OMP's cap, {COST_CAP_SETTING}")
        if frame["type"] == "message_end" and isinstance(message := frame.get("message"), dict):
            self._take_message(message)
        elif frame["type"] == "agent_start":
            self._has_started, self._silent_since = True, None
        elif frame["type"] == "agent_end":
            self._silent_since = monotonic()
        elif frame.get("method") == "notify" and not self._last_notice.startswith(PROMPT_BLOCKED):
            self._last_notice = str(frame.get("message"))
        elif frame.get("id") == self._prompt_id and frame.get("success") is False:
            cause = self._redactor.error(str(frame.get("error")))
            raise Ending(State.FAILED, f"OMP refused the prompt: {cause}")

    def _take_message(self, message: Json) -> None:
        if message.get("role") == "assistant":
            self._last_answer = message
            if (actual := name_of(message, "model")) != self._turn.model:
                cause = f"asked for the model {self._turn.model}, but {actual} answered"
                raise Ending(State.FAILED, cause)
        elif message.get("role") == "user":
            text = text_of(message)
            if read := next((m for m in self._steering if steering_text(m) in text), None):
                self._steering.remove(read)
                self._record.mark_read(read, self._turn)
            elif self._command and not self._run.expanded:
                self._run = self._record.update(expanded=self._redactor.text(text))

    def _is_settled(self) -> bool:
        """An agent that waits for a subagent or a job is silent too. OMP 18 has no such waits."""
        return (self._client.request("get_state") or {}).get("isSettled") is not False

    def _has_gone_idle(self) -> bool:
        """OMP sends no end for a prompt that an extension blocks, or when compaction gives up."""
        if self._silent_since is None or monotonic() - self._silent_since < IDLE_SECONDS:
            return False
        self._silent_since = monotonic()
        state = self._client.request("get_state") or {}
        if state.get("isStreaming") or state.get("isCompacting") or self._client.has_events:
            return False
        if "isSettled" in state:
            return bool(state["isSettled"])
        if not self._last_answer:
            return state.get("isStreaming") is False
        return bool(self._steering) or self._last_answer.get("stopReason") == "stop"

    def _count_cost(self) -> None:
        cost = self._cost_before + self._meter.cost
        if cost > self._turn.cost:
            self._turn = self._record.save(self._turn._replace(cost=cost))

    def _has_reached_cap(self) -> bool:
        run = self._run
        return self._record.store.totals(run.id)[1] - run.cost_before >= run.max_cost

    def _cancel(self) -> None:
        with suppress(OmpError):  # it is about to be stopped in any case
            self._approvals.dismiss_all()
            abort_id = self._client.send("abort")
            for frame in self._client.events(CANCEL_SECONDS):
                self._meter.take(frame)
                if ends_turn(frame) or frame.get("id") == abort_id:
                    break
        self._count_cost()

    def _answered(self) -> Turn:
        answer, number = self._last_answer, self._turn.number
        if not answer and not self._has_started:
            reason = f"an extension blocked the prompt of turn {number}"
            if notice := self._last_notice.removeprefix(PROMPT_BLOCKED):
                reason += f": {self._redactor.error(notice)}"
            raise Ending(State.FAILED, reason)
        if not answer or answer.get("stopReason") in ("error", "aborted"):
            cause = self._redactor.error(str(answer.get("errorMessage") or "no answer"))
            raise Ending(State.FAILED, f"turn {number} failed: {cause}")
        reply = text_of(answer)
        # A reply that was cut off at the token limit might have gone on with "but".
        claim = "" if answer.get("stopReason") == "length" else claim_in(reply)
        return self._turn._replace(status=ANSWERED, reply=self._redactor.text(reply), claim=claim)
