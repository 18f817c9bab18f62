"""A Markdown resource as header and body, however it was saved."""

import re
from codecs import BOM_UTF8
from functools import lru_cache
from typing import Any, NamedTuple, cast

import frontmatter
from frontmatter.default_handlers import BaseHandler

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.header import Field, Header, parse_header
from aiwg_omp.markdown.limit_keys import ALLOW_KEYS, LIMIT_KEY, normal_key
from aiwg_omp.omp.kinds import AGENT

MISPLACED_HEADER_LINES = 20
MISPLACED_LIMIT = "a tool limit stands outside the header, which must come first, between --- lines"

_PREAMBLE = re.compile(r"(?:\s|<!--.*?-->)*+", re.DOTALL)
_KEY_LINE = re.compile(r"^[\w-]+\s*:", re.MULTILINE)
_LIMIT_LINE = re.compile(
    rf"""^[ \t{{]*["']?(?:(?i:{LIMIT_KEY})|permission\w*|readonly|hooks)["']?[ \t]*[:=\uff1a]""",
    re.MULTILINE,
)
_STARTS_LIKE_A_KEY = re.compile(rf"\s*(?:name|description|{LIMIT_KEY})\b")
_OTHER_HEADER = re.compile(
    r"""\+\+\+|;;;|--- *(?:toml|json)\b|\{\s*["']\w|(?:---\s+)?[\w-]+ *= *["'\[]"""
)
_TOP = re.compile(rf"(?:.*\n?){{0,{MISPLACED_HEADER_LINES}}}")
# A header below a title may be longer than the top of the file.
_LATE_HEADER = re.compile(
    rf"(?:.*\n){{0,{MISPLACED_HEADER_LINES}}}? *[-+]{{3}} *\n\s*[\w-]+ *[:=](?s:.*?)\n *[-+]{{3}}"
)
# Keys right below the header, or text that ends in `---` before any heading or code.
_SECOND_HEADER = re.compile(
    r"(?:(?!#+ |```).*\n){1,20}---\n|\s*+(?:---\n)?(?:(?:[\w-]+:| +\S).*\n)++"
)
_NOT_BLANK = re.compile(r"\S")
_SLUG = re.compile(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")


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
        word = "".join(filter(str.isalnum, self.string(key).lower()))  # without fancy quotes
        return word in ("true", "yes", "on", "1") if word else None


class _YamlHandler(BaseHandler):
    """Tells python-frontmatter what a header is, and reads it with ruamel."""

    FM_BOUNDARY = re.compile(r"^(?:-{3,}|\.{3})[ \t]*$", re.MULTILINE)

    def __init__(self, first_line: int) -> None:
        super().__init__()
        self.first_line = first_line

    def split(self, text: str) -> tuple[str, str]:
        """To the library, a ValueError means that the text has no header."""
        if not self.detect(text):
            raise ValueError
        try:
            header, body = super().split(text)
        except ValueError:
            if _KEY_LINE.match(text.partition("\n")[2].lstrip()):
                cause = "the header that starts here has no closing ---"
                raise Unreadable(cause, self.first_line) from None
            raise
        # Text between two horizontal rules is not a header.
        if header.strip() and ":" not in header and not _STARTS_LIKE_A_KEY.match(header):
            raise ValueError
        return header, body

    def load(self, fm: str) -> dict[str, Any]:
        return {"header": parse_header(fm, self.first_line)}


def parse_document(content: bytes, kind: str, path: str = "") -> Document:
    text = _decode(content)
    if path.lower().endswith(".toml"):
        return _toml_command(text)
    start = _PREAMBLE.match(text).end()  # type: ignore[union-attr]
    rest, line = text[start:], _line_at(text, start)
    # The library copies its text several times and trims the body, so it gets only the header.
    closing = _YamlHandler.FM_BOUNDARY.search(rest, 1) if rest.startswith("---") else None
    end = closing.end() if closing else len(rest)
    header = _header_in(rest[:end], line) if rest.startswith("---") else None
    if header is None:
        if kind == AGENT.name:
            _refuse_other_header(rest, line)
            _refuse_misplaced_limit(text, 1)
        return Document(Header({}), text.lstrip("\n"), text)

    body = _body_after(end, rest)
    is_unlimited = kind == AGENT.name and header.fields.keys().isdisjoint(ALLOW_KEYS)
    if is_unlimited and (second := _SECOND_HEADER.match(body)):
        _refuse_misplaced_limit(second[0], _line_at(text, len(text) - len(body)))
    return Document(header, body, rest)


# The catalog reads a header, and then the renderer does. Callers share the result: never change it.
@lru_cache(maxsize=2048)
def _header_in(top: str, first_line: int) -> Header | None:
    metadata, _ = frontmatter.parse(top, handler=_YamlHandler(first_line))
    return cast(Header | None, metadata.get("header"))


def _decode(content: bytes) -> str:
    try:
        text = content.removeprefix(BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable("not UTF-8 text; save it as UTF-8", line) from None
    if b"\r" in content:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if b"\0" in content:
        raise Unreadable("holds NUL bytes; save it as UTF-8", _line_at(text, text.index("\0")))
    if not text or text.isspace():
        raise Unreadable("the file is empty", 1)
    return text


def _body_after(header_end: int, text: str) -> str:
    """Its first line keeps its indentation, which can make it code."""
    first = _NOT_BLANK.search(text, header_end)
    return text[text.rfind("\n", 0, first.start()) + 1 :] if first else ""


def _toml_command(text: str) -> Document:
    """A Gemini command: its `prompt` is the body, and its other keys are the header."""
    import tomllib  # few libraries have such a file

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Unreadable(f"not valid TOML: {error}") from None
    fields = {normal_key(key): Field(key, value) for key, value in table.items()}
    prompt = fields.pop("prompt", Field("prompt", None)).value
    if not isinstance(prompt, str) or not prompt.strip():
        raise Unreadable('the command has no text; add `prompt = "..."`')
    return Document(Header(fields), prompt.lstrip("\n"), text)


def _refuse_other_header(text: str, line: int) -> None:
    if _OTHER_HEADER.match(text):
        cause = "the header is TOML or JSON; write it as `key: value` lines, between --- lines"
        raise Unreadable(cause, line)


def _refuse_misplaced_limit(text: str, first_line: int) -> None:
    """Read as body, a tool list would leave the agent with every tool."""
    top = _TOP.match(text)[0]  # type: ignore[index]
    if late_header := _LATE_HEADER.match(text):
        top = max(top, late_header[0], key=len)
    if match := _LIMIT_LINE.search(top):
        raise Unreadable(MISPLACED_LIMIT, first_line + text.count("\n", 0, match.end()))


def _line_at(text: str, index: int) -> int:
    return text.count("\n", 0, index) + 1


def is_slug(name: str) -> bool:
    return _SLUG.fullmatch(name) is not None


def slugify(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))
