"""Drive one run until it ends or pauses. Each step starts from the record, so any can be redone."""

import tempfile
import time
from contextlib import ExitStack, suppress
from typing import NoReturn

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.rpc.client import RpcClient
from aiwg_omp.omp.rpc.errors import OmpError, OmpExited, OmpMissing
from aiwg_omp.omp.rpc.sweep import sweep
from aiwg_omp.runs.agent import model_choice, session
from aiwg_omp.runs.agent.prompts import command_to_expand, prompt_for
from aiwg_omp.runs.closing import closed, open_turn, unwatched_files
from aiwg_omp.runs.disk import full_disk, release_space, reserve_space
from aiwg_omp.runs.endings import next_ending
from aiwg_omp.runs.evidence import receipt_for
from aiwg_omp.runs.model import ANSWERED, DISPATCHED, Ending, Run, Stale, State, Turn
from aiwg_omp.runs.notify import notify
from aiwg_omp.runs.record import Record, marker_of, markers_up_to
from aiwg_omp.runs.redaction import Redactor, redactor_for
from aiwg_omp.runs.supervisor.checks import run_check, run_first_check
from aiwg_omp.runs.supervisor.turn import Follower
from aiwg_omp.runs.work.changes import baseline_of, change_of
from aiwg_omp.runs.work.snapshots import snapshots_of
from aiwg_omp.system.git import GitFailed

MAX_RESTARTS = 3


def supervise(record: Record) -> None:
    """Raises Stale, having written nothing more, if another supervisor takes over."""
    run = record.store.run(record.id)
    redactor, folder = redactor_for(run), record.store.folder_of(run.id)
    try:
        sweep(*markers_up_to(run.id, record.generation - 1))
        reserve_space(folder)
        while not record.end(Supervisor(record, redactor).drive()):
            pass
    except Stale:
        raise
    except Exception as error:  # nobody watches this process, so the record is the only report
        reason = _full_disk(run, folder) or redactor.error(_cause_of(error, run))
        release_space(folder)
        record.end(Ending(State.FAILED, reason))
    release_space(folder)
    notify(record.store, run.id)


def _full_disk(run: Run, folder: str) -> str:
    return full_disk(run.tree, folder, run.setup["profile"], tempfile.gettempdir())


def _cause_of(error: Exception, run: Run) -> str:
    if isinstance(error, GitFailed):
        return f"git cannot take a snapshot of {run.tree}: {error.cause}"
    cause = error.message if isinstance(error, AiwgError) else f"{type(error).__name__}: {error}"
    return f"the supervisor failed: {cause}"


class Supervisor:
    def __init__(self, record: Record, redactor: Redactor) -> None:
        self._record = record
        self._redactor = redactor
        self._folder = record.store.folder_of(record.id)
        self._snapshots = snapshots_of(record.store.run(record.id), self._folder)

    def drive(self) -> Ending:
        """Returns when OMP, and what it started, is gone."""
        record = self._record
        try:
            self._drive_with_restarts()
        except Ending as ending:
            run = record.store.run(record.id)
            if ending.state == State.FAILED and (cause := _full_disk(run, self._folder)):
                raise AiwgError(cause, "free some space") from None
            if open_turn(record.store, run.id):
                with suppress(GitFailed, OSError):  # the reason for the end says more
                    record.save(closed(run, record.turns(), ending.state, self._snapshots))
            return ending

    def _drive_with_restarts(self) -> NoReturn:
        record, run = self._record, self._record.store.run(self._record.id)
        if record.turns():
            record.update(unwatched=unwatched_files(record.store, run, self._snapshots))
        else:
            record.update(baseline=baseline_of(run, self._snapshots))
        restarts = 0
        while True:
            try:
                self._drive_one_omp()
            except OmpError as error:
                cause = f"{error.message}: {error.likely_cause}".removesuffix(": ")
                cause = self._redactor.error(cause)
                # An OMP that rejects its model, tools or extensions would only do so again.
                if isinstance(error, OmpExited | OmpMissing) and not record.check_in().runtime:
                    raise Ending(State.FAILED, cause) from None
                if restarts == MAX_RESTARTS:
                    raise Ending(State.FAILED, f"{cause} (after {restarts} restarts)") from None
                restarts += 1
                record.update(f"{cause}; restart {restarts} of {MAX_RESTARTS}")

    def _drive_one_omp(self) -> None:
        record = self._record
        with ExitStack() as stack:
            client: RpcClient | None = self._start(stack)
            while True:
                run, turns = record.check_in(), record.turns()
                if cause := _full_disk(run, self._folder):
                    raise Ending(State.FAILED, cause)
                if run.verify and not turns and "check" not in (run.baseline or {}):
                    run_first_check(record, run, self._snapshots, self._redactor)
                elif turns and turns[-1].status != DISPATCHED and turns[-1].receipt is None:
                    self._gather_evidence(run, turns)
                elif ending := next_ending(run, turns, bool(record.unread_messages())):
                    raise ending
                else:
                    client = client or self._start(stack)
                    if self._take_turn(client, run, turns).status == State.TIMED_OUT:
                        stack.close()  # what the turn left running must not go on writing
                        client = None

    def _start(self, stack: ExitStack) -> RpcClient:
        record, run = self._record, self._record.check_in()
        has_history = any(turn.status == ANSWERED for turn in record.turns())
        arguments = session.session_arguments(run, has_history)
        marker = marker_of(run.id, record.generation)
        client = stack.enter_context(session.started(run, self._folder, marker, *arguments))
        state = model_choice.ready_state(client, run.model)
        client.request("set_subagent_subscription", level="events")  # for their cost and the log
        if command := command_to_expand(run):
            session.require_prompt(client, command)
        is_same = state.get("sessionId") == run.session_id
        if "--resume" in arguments and not is_same:
            raise Ending(State.FAILED, f"OMP did not resume the session in {run.session_file}")
        if run.session_id and not is_same:
            record.update("OMP had saved nothing yet, so it starts a new session")
        model = model_choice.name_of(state["model"])
        tools = sorted(str(tool.get("name")) for tool in state.get("dumpTools", ()))
        record.update(
            model=run.model or model,
            session_id=state.get("sessionId", ""),
            session_file=state.get("sessionFile", ""),
            unpriced=run.unpriced or not model_choice.has_prices(state["model"]),
            runtime={"model": model, "tools": tools, "pid": client.process.pid},
        )
        return client

    def _take_turn(self, client: RpcClient, run: Run, turns: list[Turn]) -> Turn:
        record = self._record
        model = model_choice.name_of(model_choice.checked_state(client, run.model)["model"])
        if cut := open_turn(record.store, run.id):  # it is not counted twice
            turn = cut._replace(attempts=cut.attempts + 1)
        else:
            turn = Turn(run.id, len(turns) + 1, model, "", time.time())
        messages = record.store.messages(run.id)
        prompt = prompt_for(run, turns[: turn.number - 1], messages)
        start_tree = turn.start_tree or self._snapshots.take()
        turn = record.save(turn._replace(model=model, prompt=prompt, start_tree=start_tree))
        for message in messages:
            if not message.turn:
                record.mark_read(message, turn)
        record.log("turn", f"{turn.number}, with {model}")
        turn = Follower(record, client, turn, self._redactor).follow()
        if turn.status == State.TIMED_OUT:
            record.update(f"turn {turn.number} was cancelled after {run.turn_seconds:g} s")
        return record.save(turn._replace(ended_at=time.time()))

    def _gather_evidence(self, run: Run, turns: list[Turn]) -> None:
        *earlier, turn = turns
        if turn.change is None:  # saved at once, so that a stop during the check loses nothing
            start_tree = turn.start_tree or (run.baseline or {})["tree"]
            change = change_of(run, turns, self._snapshots)
            turn = self._record.save(turn._replace(change=change, start_tree=start_tree))
        if run.verify:
            recorded = (turn.change or {})["tree"]
            check = run_check(self._record, run, recorded, self._snapshots, self._redactor)
            turn = turn._replace(verification=check)
        self._record.save(turn._replace(receipt=receipt_for(run, earlier, turn)))
