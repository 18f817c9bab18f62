"""What a turn has cost so far, from the frames of its agent and subagents."""

from aiwg_omp.omp.rpc.client import Frame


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
        agent = str(_at(frame, "payload", "id") or "")
        event = _at(frame, "payload", "event") if frame["type"] == "subagent_event" else frame
        kind, cost = _at(event, "type"), number_at(event, "message", "usage", "cost", "total")
        if _at(event, "message", "role") != "assistant":
            return False
        if kind == "message_update":
            self._open[agent] = cost
        elif kind == "message_end":
            self._finished += max(cost, self._open.pop(agent, 0.0))
            return bool(agent) or _at(event, "message", "stopReason") == "toolUse"
        return False


def number_at(value: object, *keys: str) -> float:
    found = _at(value, *keys)
    return float(found) if isinstance(found, int | float) else 0.0


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
