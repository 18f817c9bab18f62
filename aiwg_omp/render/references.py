"""Rewrite the references in another harness's text that would be dead in OMP."""

from aiwg_omp.render.home_paths import home_at
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.mentions import find_mentions

LISTED = 5  # of the rewritten references, in a receipt


def with_references(document: Document, job: Job) -> Document:
    """The body and the description. The renderers translate the header's other keys."""
    if not _changes(job):
        return document
    body = rewritten(document.body, job)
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
    new_names = {(form, typed): deployed for form, typed, deployed in job.references}
    pieces, done = [], 0
    for start, end, form, typed in find_mentions(text, job.dialect):
        new = new_names.get((form, typed), typed)
        if new != typed and new.startswith("~/"):
            new = home_at(text, start, new) + new[1:]
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def reference_notes(job: Job) -> Notes:
    changes = _changes(job)
    more = f", and {len(changes) - LISTED} more" if len(changes) > LISTED else ""
    return [("reference-rewritten", ", ".join(changes[:LISTED]) + more)] if changes else []


def _changes(job: Job) -> list[str]:
    return list(dict.fromkeys(f"{old} is {new}" for _, old, new in job.references if old != new))
