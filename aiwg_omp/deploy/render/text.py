"""Headers in the one form that OMP cannot misread, and lists as people type them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from aiwg_omp.corpus.document import Document

Notes = list[tuple[str, str]]  # diagnostic code and detail

# `<` could open a comment, which OMP deletes even inside quotes; YAML forbids the others raw.
_ESCAPED = re.compile("[<\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]*")
_ITEM = re.compile(r"(?:\([^()]*\)|\{[^{}]*\}|[^,])+")


def with_header(fields: Mapping[str, Any], body: str) -> str:
    """Fields that are None are left out."""
    lines = [
        f"{key if _PLAIN_KEY.fullmatch(key) else _json(key)}: {_json(value)}\n"
        for key, value in fields.items()
        if value is not None
    ]
    ending = "" if body.endswith("\n") else "\n"
    return f"---\n{''.join(lines)}---\n\n{body}{ending}"


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def passed_through(document: Document, keys: Iterable[str]) -> dict[str, Any]:
    return {key: document.get(key.lower()) for key in keys}


def items_of(value: object) -> list[str]:
    """A list, or one string whose commas separate items unless they stand in () or {}."""
    if isinstance(value, list):
        return [item for element in value for item in items_of(element)]
    if isinstance(value, dict):  # `- Bash(git: *)` parses as a mapping
        return [f"{key}: {inner}" for key, inner in value.items()]
    text = "" if value is None else str(value)
    return [item for match in _ITEM.findall(text) if (item := match.strip(" \t\n\"'"))]


def names_of(value: object) -> list[str]:
    """Like `items_of`, for names: a broken line may have left brackets on them."""
    if isinstance(value, str) and value.startswith("["):
        value = value[1:].removesuffix("]")
    return items_of(value)
