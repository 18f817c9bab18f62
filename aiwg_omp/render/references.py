"""Rewrite the references in another harness's text that would be dead in OMP."""

import posixpath
import re
from collections.abc import Iterator

from aiwg_omp.diagnostics import Note, shortened
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.forms import BARE_COMMAND, BARE_PATH, NAMED_VARIABLE
from aiwg_omp.markdown.scan import SHELLS, scan
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.system.fences import fences

# These may mean something else, so the text keeps them, and a closing line explains.
EXPLAINED = (BARE_PATH, BARE_COMMAND, NAMED_VARIABLE)
# An apostrophe within a word opens nothing.
_CLOSED_QUOTES = r"""(?:[^"']|(?<=\w)'|"[^"]*"|'[^']*')*+"""


def with_references(document: Document, job: Job) -> Document:
    """The body and the description. The renderers translate the header's other keys."""
    if not job.references and not job.scripts_folder:
        return document
    body = rewritten(document.body, job)
    if closing := " ".join(_closing_sentences(job)):
        is_in_a_fence = any(not fence.closed for fence in fences(body))
        body = f"{closing}\n\n{body}" if is_in_a_fence else f"{body.rstrip()}\n\n{closing}\n"
    if body != document.body:
        document = document._replace(
            body=body, text=document.text.removesuffix(document.body) + body
        )
    field = document.header.fields.get("description")
    if (
        field
        and isinstance(field.value, str)
        and (text := rewritten(field.value, job)) != field.value
    ):
        # The header's text no longer says this, so a skill's header must be written anew.
        fields = {**document.header.fields, "description": field._replace(value=text, fragile=True)}
        document = document._replace(header=document.header._replace(fields=fields))
    return document


def rewritten(text: str, job: Job) -> str:
    new_names = {
        (form, typed): deployed for form, typed, deployed in job.references if form not in EXPLAINED
    }
    pieces, done = [], 0
    for start, end, form, typed in scan(text, is_main=not job.is_support):
        new = new_names.get((form, typed), typed)
        if new != typed and new.startswith("~/"):
            new = _home_at(text, start) + new[1:]
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def _closing_sentences(job: Job) -> Iterator[str]:
    if job.scripts_folder:
        yield f"Run this skill's scripts from `{job.scripts_folder}/`, inside their plugin."
    renamed = [f"`/{old}` is `/{new}`" for form, old, new in job.references if form == BARE_COMMAND]
    renamed += [
        f"`{old}` is `{new}`" for form, old, new in job.references if form == NAMED_VARIABLE
    ]
    if renamed:
        yield f"For this plugin in OMP, {', '.join(renamed)}."
    folders: dict[str, str] = {}
    for form, typed, new in job.references:
        if form == BARE_PATH:
            folders.setdefault(new.removesuffix(posixpath.normpath(typed)), typed)
    for folder, sample in folders.items():
        yield f"A path that the project lacks, such as `{sample}`, counts from `{folder}`."


def _home_at(text: str, start: int) -> str:
    """OMP's `read` knows only `~`. Bash knows it too, but not within quotes or after `=`."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    fence = next((each for each in fences(text) if each.start <= start < each.end), None)
    is_code = fence.info.partition(" ")[0].lower() in SHELLS if fence else line.count("`") % 2
    code = line if fence else line.rpartition("`")[2]
    if not is_code or code.endswith("@"):
        return "~"
    open_quote = re.sub(_CLOSED_QUOTES, "", code, count=1)[:1]
    if open_quote == "'":
        return "'\"$HOME\"'"
    return "$HOME" if open_quote or code.endswith(('"', "=", ":", ":-")) else "~"


def reference_notes(job: Job) -> Notes:
    changes = {f"{old} is {new}": old for _, old, new in job.references if old != new}
    note = Note("reference-rewritten", shortened(list(changes)), tuple(changes.values()))
    return [note] if changes else []
