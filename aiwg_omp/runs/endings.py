"""Decide from the record whether a run gets another turn."""

from collections.abc import Sequence

from aiwg_omp.runs.model import ANSWERED, BLOCKED, DISPATCHED, Ending, Run, State, Turn
from aiwg_omp.runs.record import paused
from aiwg_omp.runs.verdict import doubts, files_changed_by, is_finished, protected_files
from aiwg_omp.runs.verify import PASSED

STALLED_AFTER_TURNS = 3


def counted_turns(turns: Sequence[Turn]) -> list[Turn]:
    """Those that count toward the cap. A turn that was paused in an outage does not."""
    return [turn for turn in turns if turn.status not in (DISPATCHED, State.PAUSED)]


def next_ending(run: Run, turns: Sequence[Turn], has_message: bool) -> Ending | None:
    """`has_message` says that the owner has written something that the model has not read."""
    # The owner has answered everything earlier with a retry.
    recent = counted_turns(turns)[run.turns_before :]
    last = turns[-1] if turns else None
    cap = _cap(run, turns, len(recent))
    is_done = last and is_finished(run, last) and not has_message
    if is_done and (cap or not _has_fault_to_hear_of(run, turns)):
        return _completed(run, turns[-1])
    if last and last in recent and not has_message and (ending := _failure(run, last)):
        return ending
    if cap:
        return cap
    tail = recent[-STALLED_AFTER_TURNS:]
    if len(tail) == STALLED_AFTER_TURNS and not any(map(_made_progress, tail)) and not has_message:
        return Ending(State.STALLED, f"{STALLED_AFTER_TURNS} turns in a row changed no file")
    return paused() if run.request == "pause" else None


def cost_cap(run: Run) -> Ending:
    return Ending(State.CAP_REACHED, f"the cost reached its cap of ${run.max_cost:g}")


def _cap(run: Run, turns: Sequence[Turn], turn_count: int) -> Ending | None:
    if turn_count >= run.turn_cap:
        return Ending(State.CAP_REACHED, f"the turns reached their cap of {run.turn_cap}")
    if sum(turn.cost for turn in turns) - run.cost_before >= run.max_cost:
        return cost_cap(run)
    return None


def _has_fault_to_hear_of(run: Run, turns: Sequence[Turn]) -> bool:
    """The model is told once of a fault that it can repair."""
    *earlier, last = turns
    if untold_protected_files(turns):
        return True
    was_told = bool(earlier) and (
        is_finished(run, earlier[-1]) and bool(files_changed_by(earlier[-1].verification))
    )
    return bool(files_changed_by(last.verification)) and not was_told


def untold_protected_files(turns: Sequence[Turn]) -> list[str]:
    """Those that the last turn was the first to change."""
    told = {path for turn in turns[:-1] for path in protected_files(turn)}
    return [path for turn in turns[-1:] for path in protected_files(turn) if path not in told]


def _completed(run: Run, last: Turn) -> Ending:
    reasons = doubts(run, last)
    if not run.verify:
        reasons.append("the model calls it done, and nothing checked it")
    elif not reasons:
        already = ((run.baseline or {}).get("check") or {}).get("outcome") == PASSED
        reasons.append(
            "the check passed, as it did before the run" if already else "the check passed"
        )
    return Ending(State.COMPLETED, "; ".join(reasons))


def _failure(run: Run, last: Turn) -> Ending | None:
    if last.claim == BLOCKED:
        return Ending(State.FAILED, "the model says that it is blocked; see its last reply")
    if last.status == State.TIMED_OUT:
        if _made_progress(last):
            return None
        reason = f"turn {last.number} took more than {run.turn_seconds:g} s, and changed no file"
        return Ending(State.TIMED_OUT, reason)
    if last.status != ANSWERED:
        return Ending(State(last.status), f"turn {last.number} ended as {State(last.status).words}")
    return None


def _made_progress(turn: Turn) -> bool:
    """0.1.0 did not record it, so its turns get the benefit of the doubt."""
    return bool((turn.change or {}).get("turnFileCount", 1))
