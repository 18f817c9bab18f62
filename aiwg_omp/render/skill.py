"""SKILL.md is copied, unless OMP would miss or misname the skill, or it holds shell lines."""

import re

from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.omp.cost import skill_listing
from aiwg_omp.render.arguments import argument_names, positional_arguments
from aiwg_omp.render.job import Job
from aiwg_omp.render.kind import KEYS_OF_COMMANDS, Renderer
from aiwg_omp.render.shell_lines import with_instructions
from aiwg_omp.render.text import Notes, with_header
from aiwg_omp.sources.dialects import Dialect

# The keys that OMP reads, as it spells them.
KEYS = {
    "name": "name",
    "description": "description",
    "enabled": "enabled",
    "hide": "hide",
    "disablemodelinvocation": "disable-model-invocation",
}
SWITCHES = ("enabled", "hide", "disablemodelinvocation")

_STARTS_WITH_A_KEY = re.compile(r"-+[ \t]*\n(?:[ \t]*(?:#.*)?\n)*[\w\"']")


def render_skill(document: Document, job: Job, notes: Notes) -> str:
    body = document.body
    if not job.dialect.knows_omp:
        body = with_instructions(body) + _argument_legend(document, job.dialect)
    must_hide = job.hidden and document.get("hide") is not True
    if _omp_reads_the_header(document, job) and (not must_hide or _can_add_hide(document)):
        header = _with_plain_keys(document)
        if must_hide:
            header = header.replace("\n", "\nhide: true\n", 1)
        return header + body

    fields = {"name": job.name, "description": description_of(document, job.name)}
    others = {
        KEYS.get(key, field.spelling): document.flag(key) if key in SWITCHES else field.value
        for key, field in document.header.fields.items()
        if key not in fields
    }
    if job.hidden:
        others["hide"] = True
    return with_header(fields | others, body)


def _argument_legend(document: Document, dialect: Dialect) -> str:
    """OMP fills in no placeholder in a skill. It puts the user's words after the text."""
    body = document.body
    numbers = {
        f"${name}": number
        for number, name in enumerate(argument_names(document), 1)
        if f"${name}" in body
    }
    if document.get("argumenthint", "arguments") and "$0" in body:
        for start, number in positional_arguments(document, dialect).items():
            if body[start + 1] == str(number - 1):  # only counting from 0 can mislead the model
                numbers[body[start : start + 2]] = number
    if not numbers:
        return ""
    meanings = ", ".join(f"`{form}` is argument {number}" for form, number in numbers.items())
    return f"\n\nThe user's arguments follow this text. Counting them from 1, {meanings}.\n"


def _omp_reads_the_header(document: Document, job: Job) -> bool:
    fields = document.header.fields
    is_named = fields["name"].value == job.name if "name" in fields else not job.renamed
    is_described = bool(document.string("description")) and not fields["description"].fragile
    # To OMP, `yes` and `"true"` are not true.
    has_plain_switches = all(isinstance(document.get(key), bool | None) for key in SWITCHES)
    # YAML may also end a header with `...`; OMP may not.
    ends_in_dashes = "\n---" in _header_text(document)
    is_plain = has_plain_switches and ends_in_dashes and not document.header.repeated
    return is_named and is_described and is_plain


def _can_add_hide(document: Document) -> bool:
    """One more line would break a header that is indented, or is one `{...}` mapping."""
    return "hide" not in document.header.fields and bool(_STARTS_WITH_A_KEY.match(document.text))


def _header_text(document: Document) -> str:
    return document.text.removesuffix(document.body)


def _with_plain_keys(document: Document) -> str:
    text = _header_text(document)
    for key, field in document.header.fields.items():
        typed = field.spelling
        plain = KEYS.get(key) or (typed.lower() if typed[:1].isupper() else typed)
        if typed != plain and typed != "disableModelInvocation":
            pattern = rf"(?m)^[ \"']*({re.escape(typed)})[\"']?\s*:"
            if match := re.search(pattern, text):
                text = text[: match.start(1)] + plain + text[match.end(1) :]
    return text


def _listing(document: Document, job: Job, content: bytes) -> str:
    if job.hidden or document.flag("enabled") is False:
        return ""
    return skill_listing(job.name, description_of(document, job.name))


RENDERER = Renderer(render_skill, KEYS_OF_COMMANDS, _listing)
