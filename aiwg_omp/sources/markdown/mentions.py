"""Where a text names another resource or its files. The catalog and the render both look here."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.sources.facts import (
    DELEGATION,
    OWN_DIALECTS,
    QUALIFIED,
    SKILL_URL,
    SLASH_COMMAND,
    Mentions,
)
from aiwg_omp.sources.markdown.paths import find_paths
from aiwg_omp.system.lines import matches_on_lines

# Each pattern starts with fixed characters, which lets a long text be searched quickly.
_NAME = r"\w(?:[\w-]*\w)?"
_QUOTES = r"""[\\"'`*]*"""
_DELEGATION = re.compile(
    rf"""subagent_type{_QUOTES}(?: ?[:=] ?{_QUOTES} ?| (?:set to |of )?[\\"'`]+)"""
    rf"""{_QUOTES}({_NAME}(?:::?{_NAME})*)(?![\w{{<$-]| \w[\w ]*["'])"""
)
_AFTER_QUALIFIER = re.compile(rf":(?<=\w:):?[a-z](?:[\w-]*\w)?(?::{_NAME})*(?![\w/(\[-]| -->)")
_QUALIFIER = re.compile(rf"(?:\A|(?<=[\s\"'`(\[*=,|>@]))(/?){_NAME}\Z")
# Without a qualifier, `/health` may as well be a path, so it must stand where a command does.
_PLAIN_COMMAND = re.compile(
    rf"/(?:(?<=`/)|(?<=[Rr]un /)|(?<=[Uu]se /)|(?<=[Tt]ype /)|(?<=[Ii]nvoke /))({_NAME})"
    r"(?![\w/-]|[.:]\w)"
)
_AGENT_MENTION = re.compile(rf"@agent-({_NAME}(?::{_NAME})+)")
_WINDOWS_COMMAND = re.compile(r"\.exe\b|(?<!\S)/(\w+):\S+ +/(?!\1:)\w")
_SKILL_URL = re.compile(rf"skill://({_NAME}(?::{_NAME})?)")


class Mention(NamedTuple):
    start: int
    end: int
    form: str
    typed: str


def find_mentions(text: str, dialect: str) -> list[Mention]:
    """In the order of the text. Many are false, such as `node:fs`; those resolve to nothing."""
    found = [Mention(start, end, form, text[start:end]) for start, end, form in find_paths(text)]
    if dialect not in OWN_DIALECTS:
        found += _names(text)
    mentions: list[Mention] = []
    # Of two that overlap, the first that was found is the more exact.
    for mention in sorted(found, key=lambda mention: mention.start):
        if not mentions or mention.start >= mentions[-1].end:
            mentions.append(mention)
    return mentions


def distinct_mentions(text: str, dialect: str) -> Mentions:
    return tuple(dict.fromkeys((each.form, each.typed) for each in find_mentions(text, dialect)))


def _names(text: str) -> Iterator[Mention]:
    for form, matches in (
        (DELEGATION, matches_on_lines(_DELEGATION, text, "subagent_type")),
        (DELEGATION, matches_on_lines(_AGENT_MENTION, text, "@agent-")),
        (SKILL_URL, matches_on_lines(_SKILL_URL, text, "skill://")),
        (SLASH_COMMAND, _PLAIN_COMMAND.finditer(text)),
    ):
        for match in matches:
            yield Mention(*match.span(1), form, match[1])
    for rest in _AFTER_QUALIFIER.finditer(text):
        if qualifier := _QUALIFIER.search(text, max(0, rest.start() - 80), rest.start()):
            start = qualifier.end(1)
            if text.startswith("@agent-", start - 1):
                continue
            form = SLASH_COMMAND if qualifier[1] else QUALIFIED
            if form == QUALIFIED or not _is_switch(text, start, rest.end()):
                yield Mention(start, rest.end(), form, text[start : rest.end()])


def _is_switch(text: str, start: int, end: int) -> bool:
    """`/user:name` is also how Windows' programs take their options."""
    line = text[text.rfind("\n", 0, start) + 1 : end] + text[end : end + 200].partition("\n")[0]
    return text.startswith("=", end) or bool(_WINDOWS_COMMAND.search(line))
