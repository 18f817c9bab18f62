"""A Markdown file as OMP reads it, which is less forgiving than the way we read a source."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from aiwg_omp.omp.yaml import load_yaml

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_PLAIN_WITH_COLON = re.compile(r"""(?m)^( *[A-Za-z_][\w-]*: +)(?![\s"'\[{|>!&*#])(.*: .*\S) *$""")
_KEY_LINE = re.compile(r"(?m)^([\w-]+):(.*)$")


class Parsed(NamedTuple):
    fields: dict[str, Any]
    header: str | None  # None if OMP finds none
    body: str
    by_line: bool = False  # the YAML is invalid, so only one-line values survive

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def items(self, key: str) -> list[str]:
        value = self.fields.get(key)
        values = value if isinstance(value, list) else self.text(key).split(",")
        return [item.strip() for item in values if isinstance(item, str) and item.strip()]


def parse_frontmatter(text: str) -> Parsed:
    """`text` has LF line endings."""
    text = _COMMENT.sub("", text)
    end = text.find("\n---", 3)
    if not text.startswith("---") or end < 0:
        return Parsed({}, None, text)
    header, body = text[4:end].replace("\t", "  "), text[end + 4 :].strip()
    repaired = _PLAIN_WITH_COLON.sub(lambda m: m[1] + json.dumps(m[2], ensure_ascii=False), header)
    for attempt in dict.fromkeys((header, repaired)):
        with suppress(ValueError):
            loaded = load_yaml(attempt)
            return Parsed(_camel_case(loaded if isinstance(loaded, dict) else {}), header, body)
    lines = {key: _one_line(value.strip()) for key, value in _KEY_LINE.findall(header)}
    return Parsed(_camel_case(lines), header, body, by_line=True)


def _one_line(text: str) -> Any:
    with suppress(ValueError):
        value = load_yaml(text)
        return text if isinstance(value, dict | None) else value
    return text


def _camel_case(fields: dict[Any, Any]) -> dict[str, Any]:
    return {re.sub("-([a-z])", lambda m: m[1].upper(), str(key)): fields[key] for key in fields}
