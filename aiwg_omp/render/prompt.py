"""Prompts. OMP runs each through `$` substitution and a template engine, so text is escaped."""

import re
from bisect import bisect

from aiwg_omp.omp.names import COMMANDS
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes, with_header
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.summary import description_of

# Unlike `$ARGUMENTS`, this keeps braces that the user types.
ALL_ARGUMENTS = "{{ARGUMENTS}}"
NOTHING = "{{!}}"  # an empty template comment, which splits what OMP would otherwise act on

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
# A span that holds nothing but `$1` only marks the placeholder.
_FENCE_OR_SPAN = re.compile(rf"{_FENCE.pattern}|`(?!\$\w`)(?<!\$\w`)[^`\n]+`", _FENCE.flags)
# One digit that is no part of an amount such as $1.50, $5k or $2/month.
_AMOUNT_GOES_ON = r"[\d+]|[.,-]\d|[kKMB]\b|/(?:mo|month|yr|year|hr?|hour)\b"
_POSITION = rf"(?<![\\$])\$(?:\{{([1-9])\}}|([1-9])(?!{_AMOUNT_GOES_ON}))"
_TOKEN = re.compile(
    r"(?<!\\)\$ARGUMENTS\[(?P<index>\d)\]|(?<!\\)\$(?P<all>ARGUMENTS\b|\{ARGUMENTS\})"
    r"|(?<!\\)\$(?P<shell>@(?:\[\d+(?::\d*)?\])?|\{@\})"
    rf"|(?P<position>{_POSITION})|\$(?=\d|@|ARGUMENTS)|<(?=!--)|(?P<braces>\{{+)"
)
_FOREIGN_SYNTAX = re.compile(
    r"(?<!\S)!`[^`\n]+`|\$\{(?:input:[^}]{0,200}|selection|file|workspaceFolder)\}"
)


def render_prompt(document: Document, job: Job, notes: Notes) -> str:
    name, dialect = job.name, job.dialect
    if name in COMMANDS:
        notes.append(("prompt-shadowed", f"/{name}"))
    hint = document.string("argumenthint")
    body = document.body
    if dialect != "omp":
        if foreign := _FOREIGN_SYNTAX.search(_FENCE.sub("", body)):
            notes.append(("prompt-syntax", foreign[0][:60]))
        body = _as_template(body, hint, positional=dialect != "copilot")
    fields = {"description": description_of(document, name), "argument-hint": hint or None}
    return with_header(fields, body)


def _as_template(body: str, hint: str, *, positional: bool) -> str:
    code = _FENCE_OR_SPAN if "$ARGUMENTS" in body else _FENCE
    edges = [edge for match in code.finditer(body) for edge in match.span()] if positional else [0]
    in_prose, in_code = _positions(body, code.sub("", body), hint) if positional else (set(), set())
    takes_arguments = False

    def replace(match: re.Match[str]) -> str:
        nonlocal takes_arguments
        token = match[0]
        is_code = bisect(edges, match.start()) % 2
        if match["braces"]:
            # A lone brace matters only where it would touch the braces of an escape.
            lone = len(token) == 1 and not body.startswith(("$", "<!--"), match.end())
            return token if lone else f'{{{{default "{token}" ""}}}}'
        placeholder = ""
        if match["index"]:
            placeholder = f"${int(match['index']) + 1}"
        elif match["all"] or (match["shell"] and not is_code):
            placeholder = token if "[" in token else ALL_ARGUMENTS
        elif match["position"] and int(token.strip("${}")) in (in_code if is_code else in_prose):
            placeholder = f"${token.strip('${}')}"
        if not placeholder:
            return token[0] + NOTHING + token[1:]
        takes_arguments = True
        follows = body[match.end() : match.end() + 1]
        return placeholder + (NOTHING if follows.isdigit() else "")

    template = _TOKEN.sub(replace, body)
    # OMP appends the arguments by itself, but an escape can make it think that it need not.
    if not takes_arguments and template != body:
        return f"{template.rstrip()}\n\n{ALL_ARGUMENTS}\n"
    return template


def _positions(body: str, prose: str, hint: str) -> tuple[set[int], set[int]]:
    """Which of $1 to $9 are arguments in prose, and in code. "$5" alone is money."""
    hinted = len(re.findall(r"\[[^\]]*\]|<[^>]*>|\S+", hint))
    # In code they are a script's or a query's own, unless nothing else takes the arguments.
    only_way_in = hinted and "$ARGUMENTS" not in body
    used = _numbers(body) if only_way_in else _numbers(prose)
    arguments: set[int] = set()
    for number in sorted(used):
        if number <= max(hinted, 1) or number - 1 in arguments:
            arguments.add(number)
    return arguments, arguments if only_way_in or "$ARGUMENTS" not in body else set()


def _numbers(text: str) -> set[int]:
    return {int(braced or bare) for braced, bare in re.findall(_POSITION, text)}
