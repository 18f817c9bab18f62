"""Prompts. OMP runs each through `$` substitution and a template engine, so text is escaped."""

import re
import shlex

from aiwg_omp.diagnostics import Note
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.omp.names import COMMANDS
from aiwg_omp.omp.templates import ALL_ARGUMENTS, NOTHING, escaped, template_fault
from aiwg_omp.render.arguments import argument_names, edges_of_code, is_within, positional_arguments
from aiwg_omp.render.job import Job, Shortcut
from aiwg_omp.render.kind import KEYS_OF_COMMANDS, Renderer
from aiwg_omp.render.shell_lines import (
    GEMINI_ARGUMENTS,
    shell_lines,
    with_gemini_instructions,
    with_instructions,
)
from aiwg_omp.render.text import Notes, with_header
from aiwg_omp.sources.dialects import Dialect
from aiwg_omp.system.fences import without_fences

_DOLLAR_FORM = re.compile(
    r"(?<!\\)\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<all>ARGUMENTS\b|\{ARGUMENTS\})"
    r"|\{@:(?P<slice>\d+(?::\d+)?)\}|(?P<shell>@(?:\[\d+(?::\d*)?\])?|\{@\})"
    r"|(?P<digit>\d|\{\d\})|(?P<name>[^\W\d][\w-]*|\{[\w-]+\}))"
)
_WITH_DEFAULT = re.compile(r"(?<!\\)\$\{(?P<number>[1-9]):-(?P<default>[^{}\n]*)\}")  # pi's
_COPILOT_VARIABLE = re.compile(r"\$\{(?:input:[^}]{0,200}|selection|file|workspaceFolder)\}")

# Where a placeholder starts and ends in the body, and OMP's form of it.
Placeholder = tuple[int, int, str]


def render_prompt(document: Document, job: Job, notes: Notes) -> str:
    if job.shortcut:
        return render_shortcut(job.shortcut)
    if job.name in COMMANDS:
        notes.append(Note("prompt-shadowed", f"/{job.name}"))
    if job.dialect.is_native:
        template = document.body
        if fault := template_fault(template):
            notes.append(Note("prompt-throws", fault))
    elif job.path.lower().endswith(".toml"):
        body = with_gemini_instructions(document.body)
        found = re.finditer(re.escape(GEMINI_ARGUMENTS), body)
        template = _as_template(body, [(*match.span(), ALL_ARGUMENTS) for match in found])
    else:
        template = _from_markdown(document, job.dialect, notes)
    hint = document.string("argumenthint") or " ".join(f"[{n}]" for n in argument_names(document))
    fields = {"description": description_of(document, job.name), "argument-hint": hint or None}
    return with_header(fields, template)


def _from_markdown(document: Document, dialect: Dialect, notes: Notes) -> str:
    body = document.body
    if variable := _COPILOT_VARIABLE.search(without_fences(body)):
        notes.append(Note("prompt-syntax", variable[0][:60]))
    legend = _legend_of_defaults(body) if dialect.arguments == "everywhere" else ""
    template = _as_template(body, _placeholders(document, dialect), legend)
    if not dialect.knows_omp:
        return with_instructions(template)
    notes += [
        Note("prompt-syntax", body[start:end][:60]) for start, end, _ in shell_lines(body)[:1]
    ]
    return template


def _placeholders(document: Document, dialect: Dialect) -> list[Placeholder]:
    body = document.body
    has_arguments = dialect.arguments != "nowhere"
    positions = positional_arguments(document, dialect) if has_arguments else {}
    numbers = {name: number for number, name in enumerate(argument_names(document), 1)}
    edges = edges_of_code(body)
    found = []
    for match in _DOLLAR_FORM.finditer(body):
        end, form = match.end(), ""
        # In code, the shell's own forms belong to the script.
        is_prose = has_arguments and not is_within(edges, match.start())
        is_filled_in = is_prose or dialect.arguments == "everywhere"
        if match["index"]:
            form = f"${int(match['index']) + 1}"
        elif match["all"]:
            form = ALL_ARGUMENTS
        elif match["shell"] and is_filled_in:
            form = match[0] if "[" in match[0] else ALL_ARGUMENTS
        elif match["slice"] and is_filled_in:
            form = f"$@[{match['slice']}]"
        elif match["digit"] and match.start() in positions:
            form = f"${positions[match.start()]}"
        elif match["name"] and (name := _named(match["name"], numbers)):
            end, form = match.start("name") + len(name), f"${numbers[name.strip('{}')]}"
        if form:
            found.append((match.start(), end, form))
    return found


def _named(text: str, numbers: dict[str, int]) -> str:
    """A name may hold hyphens, and a hyphen may follow it: `$issue-fix`."""
    while text and text.strip("{}") not in numbers:
        text = "" if text.startswith("{") else text.rpartition("-")[0]
    return text


def _legend_of_defaults(body: str) -> str:
    """No form for an argument with a default serves both of OMP's engines, so the model is told."""
    lines = (
        f"`{escaped(form[0])}` stands for `${form['number']}`, "
        f"or for `{escaped(form['default'])}` if that is empty."
        for form in _WITH_DEFAULT.finditer(body)
    )
    return "\n".join(dict.fromkeys(lines))


def _as_template(body: str, placeholders: list[Placeholder], legend: str = "") -> str:
    pieces, position = [], 0
    for start, end, form in placeholders:
        pieces += [escaped(body[position:start]), form]
        if re.match(r"\d|\[\d", body[end : end + 2]):  # OMP would read it as part of the form
            pieces.append(NOTHING)
        position = end
    template = "".join([*pieces, escaped(body[position:])])
    if legend:
        return f"{template.rstrip()}\n\n{legend}\n"
    # OMP appends the arguments by itself, but an escape can make it think that it need not.
    if not placeholders and template != body:
        return f"{template.rstrip()}\n\n{ALL_ARGUMENTS}\n"
    return template


def render_shortcut(shortcut: Shortcut) -> str:
    if shortcut.deployed_name:
        fetch = f"Read `skill://{shortcut.deployed_name}`"
    else:
        # AIWG's own program may hold the name `aiwg`.
        fetch = f"Run `aiwg-omp show skill {shlex.quote(shortcut.skill_id)}` with bash"
    # OMP leaves out the middle of an output over 50 KB, and some skills are longer.
    request = (
        f"{fetch} to get a skill's instructions. If the output leaves lines out, read those too. "
        "Then follow the instructions.\n"
        "The user's arguments for the skill, if there are any, are below.\n\n"
    )
    fields = {"description": shortcut.description, "argument-hint": shortcut.hint or None}
    return with_header(fields, escaped(request) + ALL_ARGUMENTS)


RENDERER = Renderer(render_prompt, (*KEYS_OF_COMMANDS, "tools", "mode"))
