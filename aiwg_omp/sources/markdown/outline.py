"""A Markdown file's headings, and the text under one of them."""

import re
from typing import NamedTuple

from aiwg_omp.errors import AiwgError, near_names

# The header and fenced code come first, so that their comments are not taken for headings.
_HEADING = (
    r"(?ms)\A\ufeff?---.*?^---|^ *(`{3,}|~{3,}).*?(?:^ *\1[`~ \r]*$|\Z)|^(#{1,6}) +([^\r\n]*)"
)


class Heading(NamedTuple):
    level: int
    title: str
    start: int


def outline(text: str) -> list[Heading]:
    found = (match for match in re.finditer(_HEADING, text) if match[2])
    return [Heading(len(match[2]), match[3].strip(), match.start()) for match in found]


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
