"""The steps by which a run changed its tree. What happened between two steps is not its work."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from aiwg_omp.runs.model import Json, Run, Turn


class Step(NamedTuple):
    turn: int  # 0 for the check before the first turn
    old: str
    new: str

    def reversed(self) -> "Step":
        return Step(self.turn, self.new, self.old)


def steps_of(run: Run, turns: Sequence[Turn]) -> list[Step]:
    """Those of the model and of the check, in order. A turn that is still open has none."""
    if not run.baseline:
        return []
    steps = _check_steps(0, run.baseline.get("check"))
    last_tree = run.baseline["tree"]
    for turn in turns:
        if turn.change:
            # 0.1.0 took no snapshot at the start of a turn.
            steps.append(Step(turn.number, turn.start_tree or last_tree, turn.change["tree"]))
            last_tree = turn.change["tree"]
        steps += _check_steps(turn.number, turn.verification)
    return [step for step in steps if step.old != step.new]


def joined(steps: Iterable[Step]) -> list[Step]:
    """Steps with nothing between them become one."""
    spans: list[Step] = []
    for step in steps:
        if spans and spans[-1].new == step.old:
            spans[-1] = spans[-1]._replace(new=step.new)
        else:
            spans.append(step)
    return spans


def _check_steps(number: int, check: Json | None) -> list[Step]:
    if check and "treeAfter" in check:
        return [Step(number, check["tree"], check["treeAfter"])]
    return []
