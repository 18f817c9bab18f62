"""Drive one run until it ends or pauses. Each step starts from the record, so any can be redone."""

import os
import time
from contextlib import ExitStack
from typing import NoReturn

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.rpc.client import RpcClient
from aiwg_omp.omp.rpc.errors import OmpError, OmpExited, OmpMissing
from aiwg_omp.omp.rpc.sweep import sweep
from aiwg_omp.runs import session
from aiwg_omp.runs.evidence import is_finished, receipt_for
from aiwg_omp.runs.model import ANSWERED, DISPATCHED, Ending, Run, Stale, State, Turn
from aiwg_omp.runs.record import Record, marker_of, markers_up_to
from aiwg_omp.runs.redaction import Redactor, redactor_for
from aiwg_omp.runs.tree import Snapshots
from aiwg_omp.runs.turn import Follower, cost_cap
from aiwg_omp.runs.verify import PASSED, verify
from aiwg_omp.system.templates import render_template

MAX_RESTARTS = 3


def supervise(record: Record) -> None:
    """Raises Stale, having written nothing more, if another supervisor takes over."""
    run = record.store.run(record.id)
    redactor = redactor_for(run)
    try:
        sweep(*markers_up_to(run.id, record.generation - 1))
        while not record.end(Supervisor(record, run, redactor).drive()):
            pass
    except Stale:
        raise
    except Exception as error:  # nobody watches this process, so the record is the only report
        cause = error.message if isinstance(error, AiwgError) else repr(error)
        record.end(Ending(State.FAILED, f"the supervisor failed: {redactor.error(cause)}"))


class Supervisor:
    def __init__(self, record: Record, run: Run, redactor: Redactor) -> None:
        self._record = record
        self._redactor = redactor
        self._folder = os.path.join(record.store.folder, run.id)
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        self._snapshots = Snapshots(run.tree, self._folder)

    def drive(self) -> Ending:
        """Returns when OMP, and what it started, is gone."""
        try:
            self._drive_with_restarts()
        except Ending as ending:
            return ending

    def _drive_with_restarts(self) -> NoReturn:
        record = self._record
        if record.check_in().baseline is None and not record.turns():
            record.update(baseline=self._snapshots.baseline())
        restarts = 0
        while True:
            try:
                self._drive_one_omp()
            except OmpError as error:
                cause = f"{error.message}: {error.likely_cause}".removesuffix(": ")
                cause = self._redactor.error(cause)
                # An OMP that rejects its model, tools or extensions would only do so again.
                refused = (
                    isinstance(error, OmpExited | OmpMissing) and not record.check_in().runtime
                )
                if refused or restarts == MAX_RESTARTS:
                    after = f" (after {restarts} restarts)" * bool(restarts)
                    raise Ending(State.FAILED, cause + after) from None
                restarts += 1
                record.update(f"{cause}; restart {restarts} of {MAX_RESTARTS}")

    def _drive_one_omp(self) -> None:
        with ExitStack() as stack:
            client = self._start(stack)
            while True:
                run, turns = self._record.check_in(), self._record.turns()
                last = turns[-1] if turns else None
                if last and last.status != DISPATCHED and last.receipt is None:
                    self._gather_evidence(run, last)
                elif ending := next_ending(run, turns):
                    raise ending
                else:
                    self._take_turn(client, run, turns)

    def _start(self, stack: ExitStack) -> RpcClient:
        record, run = self._record, self._record.check_in()
        has_history = any(turn.status == ANSWERED for turn in record.turns())
        arguments = session.session_arguments(run, has_history)
        marker = marker_of(run.id, record.generation)
        client = stack.enter_context(session.started(run, self._folder, marker, *arguments))
        state = session.ready_state(client, run.model)
        client.request("set_subagent_subscription", level="events")  # for their cost
        is_same = state.get("sessionId") == run.session_id
        if "--resume" in arguments and not is_same:
            raise Ending(State.FAILED, f"OMP did not resume the session in {run.session_file}")
        model = session.name_of(state["model"])
        tools = sorted(str(tool.get("name")) for tool in state.get("dumpTools", ()))
        record.update(
            "OMP had saved nothing yet, so its session starts anew"
            * bool(run.session_id and not is_same),
            model=run.model or model,
            session_id=state.get("sessionId", ""),
            session_file=state.get("sessionFile", ""),
            runtime={"model": model, "tools": tools, "pid": client.process.pid},
        )
        return client

    def _take_turn(self, client: RpcClient, run: Run, turns: list[Turn]) -> None:
        model = session.name_of(session.checked_state(client, run.model)["model"])
        if turns and turns[-1].status == DISPATCHED:  # cut short, and not to be counted twice
            turn = turns[-1]._replace(model=model, attempts=turns[-1].attempts + 1)
        else:
            turn = Turn(run.id, len(turns) + 1, model, prompt_for(run, turns), time.time())
        follower = Follower(self._record, client, self._record.save(turn), self._redactor)
        try:
            self._record.save(follower.follow()._replace(ended_at=time.time()))
        except Ending as ending:
            client.stop(session.STOP_SECONDS)  # so that the tree holds still
            turn = follower.turn._replace(status=ending.state, ended_at=time.time())
            self._close(run, turn._replace(change=self._snapshots.change(run.baseline)))
            raise

    def _gather_evidence(self, run: Run, turn: Turn) -> None:
        turn = turn._replace(change=self._snapshots.change(run.baseline))
        if run.verify:
            marker = marker_of(run.id, self._record.generation, "verify")
            outcome = verify(run, marker, self._redactor, self._record.check_in)
            turn = turn._replace(verification=outcome)
        self._close(run, turn)

    def _close(self, run: Run, turn: Turn) -> None:
        earlier = self._record.turns()[: turn.number - 1]
        self._record.save(turn._replace(receipt=receipt_for(run, earlier, turn)))


def next_ending(run: Run, turns: list[Turn]) -> Ending | None:
    """Why no further turn is to be dispatched."""
    settled = [turn for turn in turns if turn.status != DISPATCHED]
    last = turns[-1] if turns else None
    if last and is_finished(run, last):
        how = (
            "the check passed" if run.verify else "the model calls it done, and nothing checked it"
        )
        return Ending(State.COMPLETED, how)
    if last and last.number > run.turns_before:  # the owner has not answered this with a retry
        if last.claim == "blocked":
            return Ending(State.FAILED, "the model says that it is blocked; see its last reply")
        if last.status not in (DISPATCHED, ANSWERED):
            return Ending(State(last.status), f"turn {last.number} ended so")
    if len(settled) - run.turns_before >= run.turn_cap:
        return Ending(State.CAP_REACHED, f"the turns reached their cap of {run.turn_cap}")
    if sum(turn.cost for turn in turns) - run.cost_before >= run.max_cost:
        return cost_cap(run)
    return Ending(State.PAUSED, "paused by its owner") if run.request == "pause" else None


def prompt_for(run: Run, turns: list[Turn]) -> str:
    """Each prompt stands alone, since OMP may have compacted or lost the ones before."""
    check = turns[-1].verification if turns else None
    failure = check if check and check.get("outcome") != PASSED else None
    return render_template("auto-turn.md", run=run, is_first=not turns, failure=failure)
