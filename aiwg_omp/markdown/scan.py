"""The one scanner: where a text has the exact form of a reference. Pure.

Many matches are none, such as `node:fs`. They have no target, and so they stay as they are.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from aiwg_omp.markdown.forms import (
    BARE_COMMAND,
    BARE_PATH,
    CLAUDE_PATH,
    CLIMB,
    DELEGATION,
    LINK,
    NAMED_VARIABLE,
    PLUGIN_PATH,
    QUALIFIED,
    QUALIFIED_COMMAND,
    SKILL_PATH,
    SKILL_URL,
    Mentions,
)
from aiwg_omp.system.fences import fences
from aiwg_omp.system.lines import matches_on_lines


class Reference(NamedTuple):
    start: int
    end: int
    form: str
    typed: str


def _variable(name: str) -> str:
    # As in ${NAME:-default}. The default may hold a whole program, with braces of its own.
    default = r"(?::?[-?=]" + r"(?:[^{}\n]|\{" * 6 + r"\})*+" * 6 + ")?"
    return rf"(?:\$\{{{name}{default}\}}|\$(?:env:)?{name}\b|%{name}%)"


# A name with a placeholder in it, such as `guide-<language>.md`, is no part of the path.
_FILE = r"(?:\.\.(?=/)|(?>[\w.@+-]*\w))(?![.-]*(?:[<{$](?!/)|\[\w+\](?!\()|\*[.\w/])|[.-]\*(?!\*))"
_TAIL = rf"""(?:(?:\\{_FILE})+|(?:["'](?=/))?(?:/{_FILE})*/?)"""
_PLUGIN_FOLDER = rf"(?:{_variable('CLAUDE_PLUGIN_ROOT')}|\$\{{extensionPath\}})"
_SKILL_FOLDER = rf"(?:{_variable('CLAUDE_SKILL_DIR')}|(?<![${{])\{{baseDir\}})"
_HOME = rf"""(?:~|{_variable("HOME")}|{_variable("CLAUDE_PROJECT_DIR")})["']?/|\./"""
_ANCHOR = rf"""(?:{_PLUGIN_FOLDER}|{_SKILL_FOLDER}|.*?\.claude(?=/))["']?"""
_NAME = r"\w(?:[\w-]*\w)?"
_QUOTE = r"""[\\"'`*]"""
# The languages of fenced blocks.
SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "powershell", "!")
_PROSE = ("text", "txt", "md", "markdown")
_NO_ADDRESS = r"(?![\w+.-]+:|[/#~$])"

# Each form with its pattern, and the fixed texts that rule a line out quickly. The reference is the
# pattern's last group, if it has one. Of two that overlap, the one that starts first counts.
_FORMS = (
    (PLUGIN_PATH, _PLUGIN_FOLDER + _TAIL, ("CLAUDE_PLUGIN_ROOT", "{extensionPath}")),
    (SKILL_PATH, _SKILL_FOLDER + _TAIL, ("CLAUDE_SKILL_DIR", "{baseDir}")),
    (CLAUDE_PATH, rf"(?=[~$%.])(?<![\w./])(?:{_HOME})?\.claude(?:/{_FILE})+/?", (".claude/",)),
    (LINK, rf"""\]\({_NO_ADDRESS}(?:<([^<>#\n]+)[>#]|([\w./%@+-]+)(?:[)#]| ["']))""", ("](",)),
    (
        LINK,
        rf"(?m)^ {{0,3}}\[[^\]^\n]+\]: +{_NO_ADDRESS}"
        r"""([\w./%@+-]+\.\w+)(?:#\S*)?(?: +".*")?\s*$""",
        ("]: ",),
    ),
    (CLIMB, rf"\.\./(?<![\w./}})-]\.\./)(?:\.\./)*+{_FILE}(?:/{_FILE})*/?", ("../",)),
    (
        DELEGATION,
        rf"""subagent_type{_QUOTE}* ?[:=] ?{_QUOTE}*"""
        rf"""(?:(?<=["'`])({_NAME}(?: {_NAME}){{1,4}})(?=\\?["'`])"""
        rf"""| ?{_QUOTE}*({_NAME}(?:::?{_NAME})*))"""
        r"(?![\w{<$-])",
        ("subagent_type",),
    ),
    (DELEGATION, rf"@agent-({_NAME}(?::{_NAME})+)", ("@agent-",)),
    (SKILL_URL, rf"skill://({_NAME}(?::{_NAME})?)(?![\w{{<$*-])", ("skill://",)),
)
# These start at their colon or slash, which is far quicker, and then look back.
_AFTER_QUALIFIER = rf":(?<=\w:):?[a-z](?:[\w-]*\w)?(?::{_NAME})*(?![\w/(\[-]| -->)"
_QUALIFIER = rf"(?:\A|(?<=[\s\"'`(\[*=,|>@]))(/?){_NAME}\Z"
_BARE_COMMAND = rf"/(?<![^\s\"'`(*]/)({_NAME})(?![\w/-]|[.:]\w)"
_AFTER_FOLDER = r"/(?<=\w/)(?:[\w.@+-]+/)*+[\w.@+-]*\w"
_FOLDER = r"(?:\A|(?<=[\s\"'`(\[*=,|@]))(?:\./)?\.?\w[\w.@+-]*\Z"


def scan(text: str, *, is_main: bool) -> list[Reference]:
    """In the order of the text. Only a resource's main text gets a closing line."""
    found = [*_by_pattern(text, is_main), *_qualified(text), *(_bare(text) if is_main else ())]
    references: list[Reference] = []
    for reference in sorted(found, key=lambda reference: reference.start):
        if not references or reference.start >= references[-1].end:
            references.append(reference)
    return references


def mentions_in(text: str, *, is_main: bool) -> Mentions:
    return tuple(dict.fromkeys((each.form, each.typed) for each in scan(text, is_main=is_main)))


def after_anchor(typed: str) -> str:
    """The path that follows the variable, or `.claude`."""
    anchor = re.match(_ANCHOR, typed)
    return typed[anchor.end() if anchor else 0 :].replace("\\", "/").strip("/")


def _by_pattern(text: str, is_main: bool) -> Iterator[Reference]:
    fenced = cache(lambda: list(fences(text)))

    def is_sample_program(index: int) -> bool:
        """Its paths count from wherever the model saves it."""
        languages = (
            each.info.partition(" ")[0] for each in fenced() if each.start <= index < each.end
        )
        return any(language.lower() not in (*SHELLS, *_PROSE) for language in languages)

    def is_code(index: int) -> bool:
        is_in_a_span = text.count("`", text.rfind("\n", 0, index) + 1, index) % 2 == 1
        return is_in_a_span or any(each.start <= index < each.end for each in fenced())

    for form, pattern, marks in _FORMS:
        if not any(mark in text for mark in marks):
            continue
        for match in matches_on_lines(re.compile(pattern), text, *marks):
            group = match.lastindex or 0
            found = Reference(*match.span(group), form, match[group])
            has_path = after_anchor(found.typed) or found.typed.endswith("/")
            if form in (PLUGIN_PATH, SKILL_PATH) and not has_path:
                yield from _variable_alone(text, found, is_main, is_code(found.start))
            elif form == CLIMB and is_sample_program(found.start):
                continue
            elif form != LINK or not is_code(found.start):  # in code, Markdown has no links
                yield found


def _variable_alone(text: str, found: Reference, is_main: bool, is_code: bool) -> list[Reference]:
    """Its harness fills it in only in a main text. Anywhere, it may be another's default."""
    before, after = text[max(0, found.start - 2) : found.start], text[found.end : found.end + 1]
    if before == ":-":
        return [found]
    is_alone_in_a_span = before.endswith("`") and after == "`"
    is_used = before.endswith(('"', "'", "=")) or (is_code and not is_alone_in_a_span)
    return [found if is_used else found._replace(form=NAMED_VARIABLE)] if is_main else []


def _qualified(text: str) -> Iterator[Reference]:
    qualifier = re.compile(_QUALIFIER)
    for rest in re.finditer(_AFTER_QUALIFIER, text):
        first = qualifier.search(text, max(0, rest.start() - 80), rest.start())
        if first and not text.startswith("@agent-", first.end(1) - 1):
            start, form = first.end(1), QUALIFIED_COMMAND if first[1] else QUALIFIED
            yield Reference(start, rest.end(), form, text[start : rest.end()])


def _bare(text: str) -> Iterator[Reference]:
    for match in re.finditer(_BARE_COMMAND, text):
        yield Reference(*match.span(1), BARE_COMMAND, match[1])
    folder = re.compile(_FOLDER)
    for rest in re.finditer(_AFTER_FOLDER, text):
        if first := folder.search(text, max(0, rest.start() - 80), rest.start()):
            yield Reference(first.start(), rest.end(), BARE_PATH, text[first.start() : rest.end()])
