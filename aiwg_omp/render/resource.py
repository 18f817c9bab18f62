"""From a source's file to the bytes that OMP reads as its author meant them. Pure."""

from typing import NamedTuple

from aiwg_omp.diagnostics import Note, note_on
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.header import Header
from aiwg_omp.markdown.invisible import hidden_characters
from aiwg_omp.markdown.limit_keys import normal_key
from aiwg_omp.omp.cost import tokens_in
from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.render.job import Job
from aiwg_omp.render.kind import renderer_of
from aiwg_omp.render.references import reference_notes, rewritten, with_references
from aiwg_omp.render.text import Notes


class Result(NamedTuple):
    content: bytes
    notes: Notes
    tokens: int = 0  # what it adds to every request


def render(job: Job, source: bytes) -> Result:
    """Raises Unreadable."""
    if job.is_support:
        text = rewritten(source.decode(), job)
        return Result(text.encode(), hidden_characters(source) + reference_notes(job))
    renderer = renderer_of(job.kind)
    if job.shortcut:
        document, notes = Document(Header({}), "", ""), []
    else:
        document = with_references(parse_document(source, job.kind, job.path), job)
        notes = check_document(document, job) + hidden_characters(source) + reference_notes(job)
    content = renderer.render(document, job, notes).encode()
    # In YAML, an escape can spell a character that the source's bytes do not have.
    if job.shortcut or b"\\" in source[: len(source) - len(document.body)]:
        notes += [note for note in hidden_characters(content) if note not in notes]
    if job.overrides:
        from aiwg_omp.render.overrides import overridden  # few configs have any

        content = overridden(content, job, notes)
        document = parse_document(content, job.kind)
    listing = renderer.listing(document, job, content)
    return Result(content, notes, tokens_in(listing) if listing else 0)


def copy(source: bytes) -> Result:
    """For a support file or an extension."""
    return Result(source, hidden_characters(source))


def check_document(document: Document, job: Job) -> Notes:
    notes = dropped_keys(document, job)
    header, body = document.header, document.body
    # Cursor's own format is not YAML.
    if header.repaired_line and not job.path.endswith(".mdc"):
        notes.append(Note("header-repaired"))
    if header.repeated:
        notes.append(note_on("duplicate-key", header.repeated))
    if job.kind in (AGENT.name, RULE.name) and "<!--" in body:
        notes.append(Note("html-comment", items=("<!--",)))
    return notes


# With these values, a key asks for what OMP does anyway, or is translated. For others it is false.
HARMLESS_VALUES = {
    "mode": ("subagent", "all", "agent"),
    "agent": ("agent",),
    "permissionmode": ("default", "plan"),
    "model": ("inherit",),
    "context": ("inline",),
    "shell": ("bash",),
    "userinvocable": ("true",),
    "infer": ("true",),
}
_CODES = {(SKILL.name, "hooks"): "skill-unguarded"}


def dropped_keys(document: Document, job: Job) -> Notes:
    if job.dialect.is_native:  # it had no effect at home either
        return []
    return [
        Note(_CODES.get((job.kind, key), "key-dropped"), field.spelling)
        for key, field in document.header.fields.items()
        if key in renderer_of(job.kind).dropped_keys
        and not (key == "hooks" and job.hooks_run)
        and not (key == "output" and job.dialect.knows_omp)
        and field.value not in (None, "", [], {})
        and normal_key(document.string(key)) not in HARMLESS_VALUES.get(key, ("false",))
    ]
