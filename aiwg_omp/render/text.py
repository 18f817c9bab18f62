"""Headers in the one form that OMP cannot misread."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from aiwg_omp.diagnostics import Note
from aiwg_omp.markdown.document import Document

Notes = list[Note]

# `<` could open a comment, which OMP deletes even inside quotes; YAML forbids the others raw.
_ESCAPED = re.compile("[<\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_to_json = json.JSONEncoder(ensure_ascii=False).encode
_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]*")


def with_header(fields: Mapping[str, Any], body: str) -> str:
    """Fields that are None are left out."""
    lines = [
        f"{key if _PLAIN_KEY.fullmatch(key) else _json(key)}: {_json(value)}\n"
        for key, value in fields.items()
        if value is not None
    ]
    return f"---\n{''.join(lines)}---\n\n{body.rstrip()}\n"


def written_header(content: bytes) -> dict[str, Any]:
    """The fields of a header that `with_header` wrote with plain keys."""
    lines = content.partition(b"\n---\n")[0].decode().split("\n")[1:]
    return {key: json.loads(value) for key, _, value in (line.partition(": ") for line in lines)}


def _json(value: object) -> str:
    text = _to_json(value)
    return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Each change is a start, an end and the new text between them. They come in order."""
    pieces, position = [], 0
    for start, end, new in changes:
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def passed_through(document: Document, keys: Iterable[str]) -> dict[str, Any]:
    return {key: document.get(key.lower()) for key in keys}
