"""Headers in the one form that OMP cannot misread, and lists as people type them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from aiwg_omp.sources.markdown.document import Document

Notes = list[tuple[str, str]]  # diagnostic code and detail

# `<` could open a comment, which OMP deletes even inside quotes; YAML forbids the others raw.
_ESCAPED = re.compile("[<\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_to_json = json.JSONEncoder(ensure_ascii=False).encode
_PIECES = re.compile(r"[^(){},;\s]+|.", re.DOTALL)
_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]*")


def with_header(fields: Mapping[str, Any], body: str) -> str:
    """Fields that are None are left out."""
    lines = [
        f"{key if _PLAIN_KEY.fullmatch(key) else _json(key)}: {_json(value)}\n"
        for key, value in fields.items()
        if value is not None
    ]
    return f"---\n{''.join(lines)}---\n\n{body.rstrip()}\n"


def _json(value: object) -> str:
    text = _to_json(value)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def passed_through(document: Document, keys: Iterable[str]) -> dict[str, Any]:
    return {key: document.get(key.lower()) for key in keys}


def items_of(value: object, separators: str = ",") -> list[str]:
    """A list or a string, cut at the separators that stand outside () and {}."""
    if value is None:
        return []
    items, depth = [""], 0
    for piece in _PIECES.findall(_joined(value)):
        depth = max(0, depth + (piece in "({") - (piece in ")}"))
        if piece in separators and not depth:
            items.append("")
        else:
            items[-1] += piece
    return [item for text in items if (item := text.strip().strip("\"'"))]


def _joined(value: object) -> str:
    """YAML cuts `[Bash(a, b)]` at its comma and reads `- Bash(git: *)` as a mapping."""
    if isinstance(value, list):
        return ",".join(map(_joined, value))
    if isinstance(value, dict):
        return ",".join(f"{key}:{_joined(inner)}" for key, inner in value.items())
    return "" if value is None else str(value)


def names_of(value: object, separators: str = ",") -> list[str]:
    """Like `items_of`, for names: a broken line may have left brackets on them."""
    if isinstance(value, str) and value.startswith("["):
        value = value[1:].removesuffix("]")
    return items_of(value, separators)
