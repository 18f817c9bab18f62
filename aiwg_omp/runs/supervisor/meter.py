"""What a turn has cost so far, from the frames of its agent and subagents."""

from aiwg_omp.omp.rpc.client import Frame
from aiwg_omp.runs.agent.frames import event_of, number_at, value_at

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
