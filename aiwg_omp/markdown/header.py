"""Read a YAML header, and recover a broken one key by key without losing a limit."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from _ruamel_yaml import CParser  # type: ignore[import-not-found]
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.limit_keys import LIMIT_KEY, normal_key

MAX_HEADER_CHARACTERS = 200_000
MAX_EXPANDED_SIZE = 5 * MAX_HEADER_CHARACTERS
MAX_HEADER_LINES = 2_000
MAX_NESTING = 64
MAX_BRACKETS = 1_000  # the C parser recurses on each open one

# Their values are prose, whatever YAML would make of them.
TEXT_KEYS = frozenset({"description", "argumenthint", "summary", "title"})

_LIMIT_LINE = re.compile(rf"^({LIMIT_KEY})\b", re.IGNORECASE | re.MULTILINE)
_ENTRY_START = re.compile(
    rf"""["']?([A-Za-z_][\w.-]*)["']?[ \t]*:(?!//)(.*)|\s*((?i:{LIMIT_KEY}|model))\s*:(.*)"""
)
_STRAY_LIMIT = re.compile(rf"[^\w#]*(?:{LIMIT_KEY})\b|[^\s#]\S{{0,12}}tools\s*:", re.IGNORECASE)
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


class Field(NamedTuple):
    spelling: str
    value: Any
    fragile: bool = False  # OMP would read it differently from the text as it stands


class Header(NamedTuple):
    fields: dict[str, Field]  # by `normal_key`
    repeated: tuple[str, ...] = ()
    repaired_line: int = 0  # the first line that was not valid YAML


def parse_header(text: str, first_line: int) -> Header:
    if len(text) > MAX_HEADER_CHARACTERS or text.count("\n") > MAX_HEADER_LINES:
        limits = f"{MAX_HEADER_CHARACTERS:,} characters or {MAX_HEADER_LINES:,} lines"
        raise Unreadable(f"the header has over {limits}", first_line)
    fields, repaired_line = _parse(text, first_line), 0
    if fields is None or _swallows_a_limit(text, fields):
        fields, repaired_line = _recover(text, first_line)
    by_key = {normal_key(field.spelling): field for field in fields}
    repeated = [
        field.spelling
        for field in (fields if len(by_key) < len(fields) else ())
        if by_key[normal_key(field.spelling)].value != field.value
    ]
    return Header(by_key, tuple(repeated), repaired_line)


class _Composer(CParser):  # type: ignore[misc]
    """ruamel's C parser without tag resolution, which takes most of a full load's time."""

    def resolve(self, *_: object) -> None:
        pass

    descend_resolver = ascend_resolver = resolve


def _parse(text: str, line: int) -> list[Field] | None:
    """None if `text` is not a valid mapping."""
    if text.count("[") + text.count("{") + text.count("- - ") + text.count("? ") > MAX_BRACKETS:
        raise Unreadable("the header nests too many lists or mappings", line)
    try:
        root = _Composer(text).get_single_node()
    except YAMLError:
        return None
    if root is None:
        return []
    if not isinstance(root, MappingNode):
        return None
    budget = MAX_EXPANDED_SIZE

    def convert(node: Any, depth: int) -> Any:
        nonlocal budget
        budget -= 10 + len(node.value)
        if budget < 0 or depth > MAX_NESTING:
            raise Unreadable("the header's YAML aliases or nesting expand too far", line)
        if isinstance(node, ScalarNode):
            return node.value if node.style else _typed(node.value)
        if isinstance(node, SequenceNode):
            return [convert(item, depth + 1) for item in node.value]
        return {_label(key): convert(value, depth + 1) for key, value in node.value}

    fields: list[Field] = []
    for key, node in root.value:
        label, value = _label(key), convert(node, 0)
        if label == "<<" and isinstance(value, dict):
            fields[:0] = [Field(*pair) for pair in value.items()]
        elif _is_prose(normal_key(label), value):
            prose = _prose(node, text)
            fields.append(Field(label, prose, prose != value or "<!--" in prose))
        else:
            fields.append(Field(label, value))
    return fields


def _is_prose(key: str, value: object) -> bool:
    """`{a,b}` is a glob that YAML takes for a mapping."""
    is_glob = key in ("globs", "paths", "applyto") and isinstance(value, dict)
    return is_glob or (key in TEXT_KEYS and value is not None)


def _label(node: Any) -> str:
    return node.value if isinstance(node, ScalarNode) else ""


def _typed(text: str) -> Any:
    """A plain scalar as YAML 1.2 types it, but only numbers that print as they were typed."""
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text[-1].isdigit():
        with suppress(ValueError):
            number = json.loads(text)
            return number if str(number) == text else text
    return text


def _prose(node: Any, text: str) -> str:
    if not isinstance(node, ScalarNode):
        return " ".join(text[node.start_mark.index : node.end_mark.index].split())
    rest = text[node.end_mark.index :].partition("\n")[0].rstrip()
    # "Fixes #12" is prose; "Fixes it # why" ends in a comment.
    continues = not node.style and rest.lstrip().startswith("#") and rest.lstrip()[1:2].strip()
    return str(node.value + rest if continues else node.value)


def _swallows_a_limit(text: str, fields: list[Field]) -> bool:
    """An unclosed quote can make valid YAML of a header, with the tool list inside a string."""
    keys = {normal_key(field.spelling) for field in fields}
    return any(
        normal_key(match[1]) not in keys and text[match.end() :].lstrip(" ").startswith(":")
        for match in _LIMIT_LINE.finditer(text)
    )


def _recover(text: str, first_line: int) -> tuple[list[Field], int]:
    entries: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(text.replace("\t", "  ").split("\n"), first_line):
        if line.startswith(("<<<<<<<", ">>>>>>>")):
            raise Unreadable("the header holds a merge conflict", number)
        start = _ENTRY_START.match(line)
        _, key, lines = entries[-1] if entries else (0, "", [])
        if start and not _continues(key, lines, line):
            entries.append((number, start[1] or start[3], [(start[2] or start[4] or "").strip()]))
        elif _STRAY_LIMIT.match(line) and not _continues(key, lines, line):
            raise Unreadable("this looks like a tool limit, but is not `key: value`", number)
        else:
            lines.append(line)
    if not entries:
        raise Unreadable("the header is not a list of `key: value` lines", first_line)

    fields, broken = [], []
    for number, key, lines in entries:
        parsed = _parse(f"{key}: " + "\n".join([*lines, ""]), number)
        if parsed is None or len(parsed) != 1:
            _refuse_swallowed_body(key, lines, first_line)
            broken.append(number)
            parsed = [Field(key, _salvage(key, lines, number))]
        # In a broken header, OMP reads only the first line of each value.
        several = any(line.strip() for line in lines[1:])
        fields.append(parsed[0]._replace(fragile=parsed[0].fragile or several))
    return fields, broken[0] if broken else first_line


def _refuse_swallowed_body(key: str, lines: list[str], first_line: int) -> None:
    """Without its closing line, a header runs on to the body's first horizontal rule."""
    text = "\n".join(lines)
    # A description may well have paragraphs, but no headings.
    body_start = r"\n#+ .*\n+[^\s#]" if normal_key(key) in TEXT_KEYS else r"\n\n[^\s#-]"
    if re.search(body_start, text):
        raise Unreadable(
            "the header that starts here has no closing --- before the text", first_line
        )


def _continues(key: str, lines: list[str], line: str) -> bool:
    """Whether `line`, which looks like a key, is more of the value that `lines` begin."""
    if not line.startswith(" "):
        # Claude Code's agents quote whole dialogues, unindented, in their description.
        text = "".join(lines) if normal_key(key) in TEXT_KEYS else ""
        return text.count("<example>") > text.count("</example>") and not _STRAY_LIMIT.match(line)
    first = next((each for each in lines[1:] if each.strip()), line)
    is_block = bool(lines) and lines[0][:1] in ("", "|", ">", "#")
    return is_block and len(line) - len(line.lstrip()) >= len(first) - len(first.lstrip())


def _salvage(key: str, lines: list[str], number: int) -> Any:
    """What the author most plainly meant by a value that is not YAML."""
    if normal_key(key) not in TEXT_KEYS:
        # Comments and stray prose must not be read as more items of a list.
        lines = [lines[0], *(line for line in lines[1:] if line[:1] in " -]")]
        lines = [re.sub(r"(?:^|\s)#.*", "", line) for line in lines]
        if parsed := _parse(f"{key}: " + "\n".join(lines), number):
            return parsed[0].value
    parts = [part for line in lines if (part := line.strip()) and not line.startswith("#")]
    if parts and parts[0].rstrip("+-") in ("|", ">"):
        return " ".join(parts[1:])
    if not lines[0] and normal_key(key) not in TEXT_KEYS:
        return [_unquote(part.removeprefix("-").strip()) for part in parts]
    return _unquote(" ".join(parts))


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "\"'":
        return text
    with suppress(ValueError):  # JSON knows the surrogate pairs that the YAML parser rejects
        return str(json.loads(text)).encode(errors="replace").decode()
    return text[1:-1]
