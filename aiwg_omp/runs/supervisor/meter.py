"""What a turn has cost so far, from the frames of its agent and subagents."""

from aiwg_omp.omp.rpc.client import Frame
from aiwg_omp.runs.agent.frames import event_of, number_at, value_at


class Meter:
    """OMP's own total learns of a subagent only at its end, which a cut turn never sees."""

    def __init__(self) -> None:
        self._finished = 0.0
        # By subagent. A message that waits for an approval is paid for before it ends.
        self._open: dict[str, float] = {}

    @property
    def cost(self) -> float:
        return self._finished + sum(self._open.values())

    def take(self, frame: Frame) -> bool:
        """Whether `frame` ends a message that is to be followed by another request."""
        agent, event = event_of(frame)
        kind, cost = value_at(event, "type"), number_at(event, "message", "usage", "cost", "total")
        if value_at(event, "message", "role") != "assistant":
            return False
        if kind == "message_update":
            self._open[agent] = cost
        elif kind == "message_end":
            self._finished += max(cost, self._open.pop(agent, 0.0))
            return bool(agent) or value_at(event, "message", "stopReason") == "toolUse"
        return False
