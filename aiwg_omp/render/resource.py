"""From a source's file to the bytes that OMP reads as its author meant them. Pure."""

from collections.abc import Callable
from typing import NamedTuple

from aiwg_omp.render.agent import render_agent
from aiwg_omp.render.checks import check_document
from aiwg_omp.render.cost import tokens_added
from aiwg_omp.render.job import Job, Shortcut
from aiwg_omp.render.overrides import overridden
from aiwg_omp.render.prompt import render_prompt
from aiwg_omp.render.references import reference_notes, rewritten, with_references
from aiwg_omp.render.rule import render_rule
from aiwg_omp.render.shortcut import render_shortcut
from aiwg_omp.render.skill import render_skill
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document, parse_document
from aiwg_omp.sources.markdown.invisible import hidden_characters

# By kind. Each returns the file's text, and adds to the notes what could not carry over.
RENDERERS: dict[str, Callable[[Document, Job, Notes], str]] = {
    "agent": render_agent,
    "prompt": render_prompt,
    "rule": render_rule,
    "skill": render_skill,
}


class Output(NamedTuple):
    content: bytes
    notes: Notes
    tokens: int = 0  # what it adds to every request


def render(job: Job, source: bytes) -> Output:
    """Raises Unreadable."""
    if job.shortcut:
        content = render_shortcut(Shortcut(*job.shortcut)).encode()
        notes = hidden_characters(content)
        return Output(overridden(content, job, notes) if job.overrides else content, notes)
    if job.is_support:
        text = rewritten(source.decode(), job)
        return Output(text.encode(), hidden_characters(source) + reference_notes(job))
    document = with_references(parse_document(source, job.kind, job.path), job)
    notes = check_document(document, job) + hidden_characters(source) + reference_notes(job)
    content = RENDERERS[job.kind](document, job, notes).encode()
    if job.overrides:
        content = overridden(content, job, notes)
        document = parse_document(content, job.kind)
    return Output(content, notes, tokens_added(document, job, content))


def copy(source: bytes) -> Output:
    """For a support file or an extension."""
    return Output(source, hidden_characters(source))
