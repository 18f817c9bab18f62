"""Where a text has a path that may lead to a file of its library."""

import re
from collections.abc import Iterator

from aiwg_omp.sources.facts import (
    ABOUT_PLUGINS,
    ALIAS_PATH,
    CLAUDE_PATH,
    DATA_PATH,
    PLUGIN_PATH,
    RELATIVE_PATH,
    ROOT_ALIAS,
    SAMPLE_PATH,
    SCRIPT_PATH,
    SKILL_PATH,
)
from aiwg_omp.system.fences import fences
from aiwg_omp.system.lines import matches_on_lines

Span = tuple[int, int, str]  # start, end and form

# The patterns are compiled when they are first used, because a warm run needs one at most.
# A name with a placeholder in it, such as `guide-<language>.md`, is no part of the path.
_NAME = r"(?:\.\.(?=/)|(?>[\w.@+-]*\w))(?![.-]*(?:[<{$](?!/)|\[\w+\](?!\()|\*[.\w/])|[.-]\*(?!\*))"
_TAIL = rf"""(?:(?:\\{_NAME})+|(?:["'](?=/))?(?:/{_NAME})*/?)"""
# As in ${NAME:-default}. The default may hold a whole program, with braces of its own.
_DEFAULT = r"(?::?[-?=]" + r"(?:[^{}\n]|\{" * 6 + r"\})*+" * 6 + ")?"


def _variable(name: str) -> str:
    return rf"(?:\$\{{{name}{_DEFAULT}\}}|\$(?:env:)?{name}\b|%{name}%|\{{\{{?{name}\}}\}}?)"


_PLUGIN_FOLDER = _variable("CLAUDE_PLUGIN_ROOT")
_SKILL_FOLDER = rf"(?:{_variable('CLAUDE_SKILL_DIR')}|\$?\{{baseDir\}}|\{{\{{baseDir\}}\}})"
_HOME = rf"""(?:~|{_variable("HOME")}|{_variable("CLAUDE_PROJECT_DIR")})["']?/|\./"""
_CLAUDE_PATH = rf"(?=[~$%{{.])(?<![\w./])(?:{_HOME})?\.claude(?:/{_NAME})+/?"
# Each with fixed text that rules it out quickly. Few texts have any, so several share theirs.
_ANCHORED = (
    (PLUGIN_PATH, ("CLAUDE_",), _PLUGIN_FOLDER + _TAIL),
    (DATA_PATH, ("CLAUDE_",), _variable("CLAUDE_PLUGIN_DATA")),
    (SKILL_PATH, ("CLAUDE_", "{baseDir}"), _SKILL_FOLDER + _TAIL),
    (CLAUDE_PATH, (".claude/",), _CLAUDE_PATH),
)
_MARKS = {mark for _, marks, _ in _ANCHORED for mark in marks}
_ANCHOR = rf"""(?:{_PLUGIN_FOLDER}|{_SKILL_FOLDER}|.*?\.claude(?=/)|\$\{{?\w+\}}?)["']?"""
_CLIMBING = rf"\.\./(?<![\w./}})-]\.\./)(?:\.\./)*+{_NAME}(?:/{_NAME})*/?"
_LINK = r"\]\(((?:\./)?[\w-][\w./-]*\.\w+)(?:[)#]| \")"
_SCRIPT = r"scripts/(?<![\w./-]scripts/)[\w./-]+\.(?:py|sh|[cm]?js|ts)\b"
_USES_ROOT = r"""(?:["'=]|(?:[=:—]|\b(?:is|at|cd|ls|find)|\s--?\w[\w-]*)[ *]+`?)\Z"""
_ABOUT_PLUGINS = r'(?<![/\w])(?:\.claude-plugin/|plugin\.json|hooks\.json)|"hooks":'
_LINK_IN_A_SPAN = r"`!?\[[^`\n]*\]\([^`\n]*\)`"


def find_paths(text: str) -> Iterator[Span]:
    present = {mark for mark in _MARKS if mark in text}
    for form, marks, pattern in _ANCHORED if present else ():
        if not present.isdisjoint(marks):
            yield from _anchored(text, form, matches_on_lines(re.compile(pattern), text, *marks))
    speaks_of_plugin = "CLAUDE_" in present and "CLAUDE_PLUGIN_" in text
    if speaks_of_plugin and (match := re.search(_ABOUT_PLUGINS, text)):
        yield *match.span(), ABOUT_PLUGINS
    for match in matches_on_lines(re.compile(_SCRIPT), text, "scripts/"):
        yield *match.span(), SCRIPT_PATH
    relative = [match.span() for match in re.finditer(_CLIMBING, text)]
    relative += [match.span(1) for match in re.finditer(_LINK, text)]
    if relative:
        samples = [(fence.start, fence.end) for fence in fences(text)]
        samples += [match.span() for match in re.finditer(_LINK_IN_A_SPAN, text)]
        for start, end in relative:
            is_sample = any(first <= start < last for first, last in samples)
            yield start, end, SAMPLE_PATH if is_sample else RELATIVE_PATH


def _anchored(text: str, form: str, matches: Iterator[re.Match[str]]) -> Iterator[Span]:
    for match in matches:
        has_placeholder = text.startswith(("/<", "/{", "/$", "/*"), match.end() - 1)
        if form != PLUGIN_PATH or after_anchor(match[0]) or has_placeholder:
            yield *match.span(), form
        else:
            yield from _bare_root(text, *match.span())


def _bare_root(text: str, start: int, end: int) -> Iterator[Span]:
    """It stands for the whole plugin, unless the text shows which parts it needs."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    alias = re.search(r"""(\w+)=["']?\Z""", line)
    uses = list(re.finditer(_variable(alias[1]) + rf"(?=\W?/\w){_TAIL}", text)) if alias else []
    if uses:
        yield start, end, ROOT_ALIAS
        yield from ((*use.span(), ALIAS_PATH) for use in uses)
    elif re.search(_USES_ROOT, line):  # otherwise the variable is only spoken of
        yield start, end, PLUGIN_PATH


def after_anchor(typed: str) -> str:
    """The path that follows the variable, or `.claude`."""
    anchor = re.match(_ANCHOR, typed)
    return typed[anchor.end() if anchor else 0 :].replace("\\", "/").strip("/")
