"""Where a Markdown text has fenced code. The one reader of code fences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.system.lines import matches_on_lines

# A fence may stand in a list item or a quotation, so its indentation is not limited.
_FENCE_LINE = re.compile(
    r"^\ufeff?[ \t>]*+(?P<bullet>(?:[-*+]|\d{1,9}[.)])[ \t]++)?"
    r"(?P<marker>`{3,}+|~{3,}+)(?P<info>[^\n]*)",
    re.MULTILINE,
)


class Fence(NamedTuple):
    start: int  # where its opening line starts
    end: int  # where its closing line ends, before the "\n"; or the end of the text
    info: str  # what follows the opening marker, such as a language
    code_start: int
    code_end: int
    closed: bool
    marker: str  # the backticks or tildes that open it


def fences(text: str) -> Iterator[Fence]:
    """Each fenced block, in order. One that never closes runs to the end of the text."""
    opening = None
    for line in matches_on_lines(_FENCE_LINE, text, "```", "~~~"):
        if opening is None:
            # ```x``` on one line is a code span.
            if not (line["marker"].startswith("`") and "`" in line["info"]):
                opening = line
        elif _closes(line, opening):
            yield _fence(opening, line.start(), line.end(), closed=True)
            opening = None
    if opening is not None:
        yield _fence(opening, len(text), len(text), closed=False)


def _fence(opening: re.Match[str], code_end: int, end: int, *, closed: bool) -> Fence:
    info, code_start = opening["info"].strip(), min(opening.end() + 1, code_end)
    return Fence(opening.start(), end, info, code_start, code_end, closed, opening["marker"])


def _closes(line: re.Match[str], opening: re.Match[str]) -> bool:
    """A closing line is only a marker of the same kind, at least as long and not much deeper."""
    if line["bullet"] or line["info"].strip() or not line["marker"].startswith(opening["marker"]):
        return False
    return _column(line) < _column(opening) + 4


def _column(line: re.Match[str]) -> int:
    return line.start("marker") - line.start()


def outside_fences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of text that is not fenced code."""
    start = 0
    for fence in fences(text):
        yield start, fence.start
        start = fence.end
    yield start, len(text)


def without_fences(text: str) -> str:
    return "".join(text[start:end] for start, end in outside_fences(text))
