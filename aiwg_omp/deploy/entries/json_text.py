"""Change members of a JSON object in place, so that the rest keeps its bytes."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

_WHITESPACE = " \t\r\n"


class Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def members(text: str, opening: int) -> tuple[list[Member], int]:
    """Those of the valid object whose brace is at `opening`, and where it closes."""
    decode = json.JSONDecoder().raw_decode
    found, at = [], _skip(text, opening + 1)
    while text[at] != "}":
        key, after_key = decode(text, at)
        value_start = _skip(text, after_key, ":")
        end = decode(text, value_start)[1]
        found.append(Member(key, at, value_start, end))
        at = _skip(text, end, ",")
    return found, at


def with_members(text: str, opening: int, values: Mapping[str, Any]) -> str:
    """A member that is there keeps its place, and new ones come last."""
    present, _ = members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _indent_at(text, opening)
    indent = _indent_at(text, present[-1].start) if present else outer + "  "
    bodies = {
        key: json.dumps(value, indent=2, ensure_ascii=False).replace("\n", newline + indent)
        for key, value in values.items()
    }
    pieces, at = [], 0
    for old in _named(present, values):
        pieces += [text[at : old.value_start], bodies.pop(old.key)]
        at = old.end
    lines = [f"{newline}{indent}{json.dumps(key)}: {body}" for key, body in bodies.items()]
    if present:
        end = present[-1].end
        return "".join([*pieces, text[at:end], *(f",{line}" for line in lines), text[end:]])
    if not lines:
        return text
    # Whatever space stood between the empty braces follows ours, and is all that removal leaves.
    return text[: opening + 1] + ",".join(lines) + newline + outer + text[opening + 1 :]


def without_members(text: str, opening: int, keys: Collection[str]) -> str:
    present, closing = members(text, opening)
    leaving = set(_named(present, keys))
    if not leaving:
        return text
    end = present[-1].end
    staying = [index for index, member in enumerate(present) if member not in leaving]
    if not staying:
        ours = ("\r\n" if "\r\n" in text else "\n") + _indent_at(text, opening)
        return text[: opening + 1] + text[end:closing].removeprefix(ours) + text[closing:]
    # Each but the first keeps the comma and the space that stood before it.
    first = present[staying[0]]
    others = (text[present[index - 1].end : present[index].end] for index in staying[1:])
    return "".join([text[: present[0].start], text[first.start : first.end], *others, text[end:]])


def member_value(text: str, opening: int, key: str) -> int | None:
    found = _named(members(text, opening)[0], {key})
    return found[0].value_start if found else None


def _named(present: list[Member], keys: Collection[str]) -> list[Member]:
    """In the order of the text. Of two members with one key, the last counts."""
    last = {member.key: member for member in present if member.key in keys}
    return sorted(last.values(), key=lambda member: member.start)


def _skip(text: str, at: int, separator: str = "") -> int:
    while text[at] in _WHITESPACE + separator:
        at += 1
    return at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
