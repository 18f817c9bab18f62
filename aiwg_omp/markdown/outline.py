"""A Markdown file's headings, and the text under one of them."""

import re
from typing import NamedTuple

from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.system.fences import outside_fences

_HEADER = re.compile(r"\A\ufeff?---.*?^---", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^(#{1,6}) +([^\r\n]*)", re.MULTILINE)


class Heading(NamedTuple):
    level: int
    title: str
    start: int


def outline(text: str) -> list[Heading]:
    """A comment in the header or in fenced code is no heading."""
    text = _HEADER.sub(lambda header: " " * len(header[0]), text)
    return [
        Heading(len(match[1]), match[2].strip(), match.start())
        for start, end in outside_fences(text)
        for match in _HEADING.finditer(text, start, end)
    ]


def section(text: str, title: str) -> str:
    """From the first heading of that title to the next one that is not below it."""
    headings = outline(text)
    wanted = title.lstrip("# ").strip().lower()
    first = next((heading for heading in headings if heading.title.lower() == wanted), None)
    if first is None:
        titles = [heading.title for heading in headings]
        hint = near_names(title, titles) if titles else "it has no headings; drop --section"
        raise AiwgError(f"no section `{title}`", hint)
    ends = (h.start for h in headings if h.start > first.start and h.level <= first.level)
    return text[first.start : next(ends, len(text))]
