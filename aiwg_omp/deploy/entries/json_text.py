"""Change one member of a JSON object in place, so that the rest keeps its bytes."""

import json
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


def with_member(text: str, opening: int, key: str, value: Any) -> str:
    present, _ = members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    outer = _indent_at(text, opening)
    indent = _indent_at(text, present[-1].start) if present else outer + "  "
    body = json.dumps(value, indent=2, ensure_ascii=False).replace("\n", newline + indent)
    if old := _named(present, key):
        return text[: old.value_start] + body + text[old.end :]
    line = f"{newline}{indent}{json.dumps(key)}: {body}"
    if present:
        return f"{text[: present[-1].end]},{line}{text[present[-1].end :]}"
    # Whatever space stood between the empty braces follows ours, and is all that removal leaves.
    return text[: opening + 1] + line + newline + outer + text[opening + 1 :]


def without_member(text: str, opening: int, key: str) -> str:
    present, closing = members(text, opening)
    old = _named(present, key)
    if old is None:
        return text
    index = present.index(old)
    if index:
        return text[: present[index - 1].end] + text[old.end :]
    if len(present) > 1:
        return text[: old.start] + text[present[1].start :]
    ours = ("\r\n" if "\r\n" in text else "\n") + _indent_at(text, opening)
    return text[: opening + 1] + text[old.end : closing].removeprefix(ours) + text[closing:]


def member_value(text: str, opening: int, key: str) -> int | None:
    member = _named(members(text, opening)[0], key)
    return member.value_start if member else None


def _named(present: list[Member], key: str) -> Member | None:
    return next((member for member in reversed(present) if member.key == key), None)


def _skip(text: str, at: int, separator: str = "") -> int:
    while text[at] in _WHITESPACE + separator:
        at += 1
    return at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
