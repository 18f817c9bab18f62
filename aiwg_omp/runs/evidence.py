"""The chain from objective to receipt. Each digest covers its hop and the digest before it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.runs.model import Json, Run, Turn
from aiwg_omp.system.files import digest

# The digests of 0.1.0 cover these fields. Any other one counts only where it is set, so that a
# new field leaves the digests of older turns as they are.
_FIRST_TURN_FIELDS = frozenset(
    {"number", "model", "prompt", "started_at", "status", "attempts", "cost"}
    | {"reply", "claim", "ended_at"}
)


class Hop(NamedTuple):
    name: str
    turn: int  # 0 for the objective
    digest: str
    facts: Json | None  # None if it is unavailable
    why_not: str = ""


def _link(previous: str, facts: object) -> str:
    return digest(json.dumps([previous, facts], sort_keys=True).encode())


def _objective(run: Run) -> Json:
    mission: Json = {"objective": run.objective, "done": run.done, "verify": run.verify}
    if run.protect or run.unprotect:
        mission |= {"protect": list(run.protect), "unprotect": list(run.unprotect)}
    return {"run": run.id, "project": run.project, **mission, "baseline": run.baseline}


def _hops(turn: Turn) -> dict[str, Json | None]:
    apart = ("run", "change", "verification", "receipt")
    said = {
        key: value
        for key, value in turn._asdict().items()
        if key in _FIRST_TURN_FIELDS or (value and key not in apart)
    }
    return {"turn": said, "change": turn.change, "verification": turn.verification}


def receipt_for(run: Run, earlier: Sequence[Turn], turn: Turn) -> Json:
    receipt = {"objective": _link("", _objective(run))}
    last = (earlier[-1].receipt or {}).get("receipt", "") if earlier else receipt["objective"]
    for name, facts in _hops(turn).items():
        last = receipt[name] = _link(last, facts)
    return {**receipt, "receipt": _link(last, receipt)}


def chain(run: Run, turns: Sequence[Turn]) -> list[Hop]:
    """After one mismatch, nothing later can be vouched for."""
    objective = _link("", _objective(run))
    recorded = {turn.receipt.get("objective") for turn in turns if turn.receipt}
    broken = "" if recorded <= {objective} else "does not match its digest"
    hops = [Hop("objective", 0, objective, None if broken else _objective(run), broken)]
    for index, turn in enumerate(turns):
        expected = receipt_for(run, turns[:index], turn)
        for name, facts in {**_hops(turn), "receipt": turn.receipt}.items():
            if broken:
                broken = "follows a hop that is unavailable"
            elif turn.receipt is None:
                broken = "has no receipt"
            elif turn.receipt.get(name) != expected[name]:
                broken = "does not match its digest"
            why_not = broken or _gap(name, facts, run)
            hops.append(Hop(name, turn.number, expected[name], None if why_not else facts, why_not))
    return hops


def _gap(name: str, facts: Json | None, run: Run) -> str:
    if name == "verification" and not run.verify:
        return "no --verify was given, so there is only the model's word"
    if name == "verification" and facts and facts.get("by") != "supervisor":
        return "was not run by the supervisor"
    return "" if facts else "was not recorded"
