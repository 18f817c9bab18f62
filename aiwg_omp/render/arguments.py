"""Which dollar signs in a command stand for its arguments, and for which of them."""

import re
from bisect import bisect
from typing import NamedTuple

from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.lists import words_of
from aiwg_omp.render.shell_lines import shell_lines
from aiwg_omp.render.text import replaced
from aiwg_omp.sources.dialects import Dialect
from aiwg_omp.system.fences import fences

# One digit that is no part of an amount such as $1.50 or $5k.
_AMOUNT_GOES_ON = r"[\d+]|[.,-]\d|[kKMB]\b"
_POSITION = re.compile(rf"(?<![\\$])\$(?:\{{(\d)\}}|(\d)(?!{_AMOUNT_GOES_ON}))")
# A span that holds nothing but `$1` only marks the placeholder.
_SPAN = re.compile(r"`(?!\$\w`)(?<!\$\w`)[^`\n]+`")
_AWK_PROGRAM = re.compile(r"\bg?awk\b[^'\n`]{0,80}(?:'.' *)?'[^'`]{2,2000}'")


class Position(NamedTuple):
    start: int
    end: int
    digit: int


def argument_names(document: Document) -> list[str]:
    """`arguments: [issue, branch]` makes `$issue` the first argument."""
    value = document.get("arguments")
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return [str(item.get("name")) for item in value]
    return [] if isinstance(value, dict) else words_of(value)


def positional_arguments(document: Document, dialect: Dialect) -> dict[int, int]:
    """By where a `$N` starts in the body, the argument that it stands for, counted from 1."""
    body = document.body
    found = _positions(body)
    if not found:
        return {}
    names = argument_names(document)
    hints = re.findall(r"\[[^\]]*\]|<[^>]*>|\S+", document.string("argumenthint"))
    expected = max(len(hints), len(names))
    has_another_way_in = "$ARGUMENTS" in body
    edges = edges_of_code(body)
    in_prose = [position for position in found if not is_within(edges, position.start)]

    # In code they are a script's or a query's own, unless nothing else takes the arguments.
    telling = found if expected and not has_another_way_in else in_prose
    # A `$0` in code says nothing about how the prose counts.
    has_zero = any(position.digit == 0 for position in in_prose or telling)
    # With two arguments, `$2` can only count from 1.
    has_zero = has_zero and not (expected and any(each.digit == expected for each in telling))
    first = 0 if dialect.may_count_from_zero and (has_zero or _is_recent(document)) else 1

    digits: set[int] = set()
    for digit in sorted({position.digit for position in telling if position.digit >= first}):
        # "$5" alone is money.
        if digit <= 1 or digit - first < expected or digit - 1 in digits:
            digits.add(digit)
    return {
        position.start: position.digit - first + 1
        for position in (in_prose if has_another_way_in else found)
        if position.digit in digits
    }


def _is_recent(document: Document) -> bool:
    """Claude Code gained these two forms when it began to count from 0, or later."""
    value = document.get("arguments")
    names_them = isinstance(value, str) or (
        isinstance(value, list) and any(isinstance(item, str) for item in value)
    )
    return names_them or "$ARGUMENTS[" in document.body


def _positions(body: str) -> list[Position]:
    found = [
        Position(*match.span(), int(match[1] or match[2])) for match in _POSITION.finditer(body)
    ]
    if not found:
        return []
    awk_edges = [edge for match in _AWK_PROGRAM.finditer(body) for edge in match.span()]
    return [position for position in found if not is_within(awk_edges, position.start)]


def is_within(edges: list[int], index: int) -> bool:
    return bisect(edges, index) % 2 == 1


def edges_of_code(body: str) -> list[int]:
    """Where code starts and ends, by turns. A shell line is not code: its `$1` is an argument."""
    prose = _blanked(body, [(line.start, line.end) for line in shell_lines(body)])
    stretches = [(fence.start, fence.end) for fence in fences(prose)]
    if "$ARGUMENTS" in body:  # otherwise a span is a likely place for an argument
        stretches += [span.span() for span in _SPAN.finditer(_blanked(prose, stretches))]
    return sorted(edge for stretch in stretches for edge in stretch)


def _blanked(text: str, stretches: list[tuple[int, int]]) -> str:
    return replaced(text, ((start, end, " " * (end - start)) for start, end in stretches))
