"""A Markdown resource as header and body, however it was saved."""

import re
from typing import Any, NamedTuple

from frontmatter.default_handlers import BaseHandler

from aiwg_omp.sources.markdown.header import Header, parse_header
from aiwg_omp.sources.markdown.limit_keys import LIMIT_KEY
from aiwg_omp.sources.model import Resource, Unreadable
from aiwg_omp.sources.tree import name_fault

_PREAMBLE = re.compile(r"(?:\s|<!--.*?-->)*+", re.DOTALL)
_KEY_LINE = re.compile(r"^[\w-]+\s*:", re.MULTILINE)
_LIMIT_LINE = re.compile(rf"^\s*(?:{LIMIT_KEY})\s*:", re.IGNORECASE | re.MULTILINE)
_STARTS_LIKE_A_KEY = re.compile(rf"\s*(?:name|description|{LIMIT_KEY})\b")
# Keys right below the header, or text that ends in `---` before any heading or code.
_SECOND_HEADER = re.compile(
    r"(?:(?!#+ |```).*\n){1,20}---\n|\s*+(?:---\n)?(?:(?:[\w-]+:| +\S).*\n)++"
)
_SLUG = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
MISPLACED_HEADER_LINES = 20


class Document(NamedTuple):
    header: Header
    body: str
    text: str  # the whole file, from its header on, with LF line endings

    def get(self, *keys: str) -> Any:
        """The first value among `keys`, which are given as `normal_key` spells them."""
        for key in keys:
            field = self.header.fields.get(key)
            if field is not None and field.value is not None:
                return field.value
        return None

    def string(self, *keys: str) -> str:
        value = self.get(*keys)
        return "" if value is None or isinstance(value, list | dict) else str(value).strip()

    def flag(self, key: str) -> bool | None:
        word = self.string(key).lower()
        return word in ("true", "yes", "on", "1") if word else None


class _Frontmatter(BaseHandler):
    FM_BOUNDARY = re.compile(r"^(?:-{3,}|\.{3})[ \t]*$", re.MULTILINE)


_FRONTMATTER = _Frontmatter()


def parse_document(content: bytes, kind: str, path: str = "") -> Document:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable("not UTF-8 text; save it as UTF-8", line) from None
    if b"\r" in content:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if b"\0" in content:
        raise Unreadable("holds NUL bytes; save it as UTF-8", _line_at(text, text.index("\0")))

    if not text or text.isspace():
        raise Unreadable("the file is empty", 1)

    start = _PREAMBLE.match(text).end()  # type: ignore[union-attr]
    rest, line = text[start:], _line_at(text, start)
    if rest.startswith("---") and _FRONTMATTER.detect(rest):
        try:
            header, body = _FRONTMATTER.split(rest)
        except ValueError:
            if _KEY_LINE.match(rest.partition("\n")[2].lstrip()):
                raise Unreadable("the header that starts here has no closing ---", line) from None
        else:
            # Text between two horizontal rules is not a header.
            if ":" in header or not header.strip() or _STARTS_LIKE_A_KEY.match(header):
                parsed = parse_header(header, line)
                unlimited = kind == "agent" and not parsed.fields.keys() & {"tools", "allowedtools"}
                if unlimited and (second := _SECOND_HEADER.match(body)):
                    first_line = _line_at(text, len(text) - len(body))
                    _refuse_misplaced_limit(second[0], first_line)
                return Document(parsed, body.lstrip("\n"), rest)
    if kind == "agent":
        _refuse_misplaced_limit(text, 1)
    return Document(Header({}), text.lstrip("\n"), text)


def _refuse_misplaced_limit(text: str, first_line: int) -> None:
    """Read as body, a tool list would leave the agent with every tool."""
    top = "\n".join(text.split("\n", MISPLACED_HEADER_LINES)[:MISPLACED_HEADER_LINES])
    if match := _LIMIT_LINE.search(top):
        raise Unreadable(
            "a tool limit stands outside the header, which must come first, between --- lines",
            first_line + text.count("\n", 0, match.end()),
        )


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def is_slug(name: str) -> bool:
    return _SLUG.fullmatch(name) is not None


def slugify(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def resource_name(resource: Resource, document: Document) -> str:
    """The name that OMP will know it by."""
    declared = document.string("name")
    # Native agents spawn each other by these names, slugs or not.
    is_native = resource.kind == "agent" and resource.dialect == "omp" and not name_fault(declared)
    if is_native or (resource.kind in ("agent", "skill") and is_slug(declared)):
        return declared
    if resource.kind == "skill" and not is_slug(resource.stem):
        return slugify(resource.stem) or slugify(declared)
    return "-".join(resource.stem.split())
