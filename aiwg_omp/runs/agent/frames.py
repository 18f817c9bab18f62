"""Read OMP's frames, in which any part may be missing or of another type."""

from aiwg_omp.omp.rpc.client import Frame


def value_at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def number_at(value: object, *keys: str) -> float:
    found = value_at(value, *keys)
    return float(found) if isinstance(found, int | float) else 0.0


def event_of(frame: Frame) -> tuple[str, object]:
    """The subagent's id, which is empty for the main agent, and what happened there."""
    if frame["type"] == "subagent_event":
        return str(value_at(frame, "payload", "id") or ""), value_at(frame, "payload", "event")
    return "", frame


def text_of(message: object) -> str:
    """Of a message, or of a tool's result."""
    content = value_at(message, "content")
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    return "\n".join(str(part.get("text")) for part in content if value_at(part, "type") == "text")
