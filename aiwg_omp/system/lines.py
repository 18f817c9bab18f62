"""Search a long text only on the lines that can match."""

import re
from collections.abc import Iterator


def matches_on_lines(pattern: re.Pattern[str], text: str, *marks: str) -> Iterator[re.Match[str]]:
    """As `finditer`, for a pattern that stays within a line and always holds one of `marks`.

    Fixed text is found about ten times faster than a pattern that starts with a choice.
    """
    for start, end in sorted({line for mark in marks for line in _lines_with(mark, text)}):
        yield from pattern.finditer(text, start, end)


def _lines_with(mark: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (found := text.find(mark, end)) >= 0:
        end = text.find("\n", found) + 1 or len(text)
        yield text.rfind("\n", 0, found) + 1, end
