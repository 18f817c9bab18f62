"""What OMP makes of another tool's file when it loads that in place, compared with our render."""

import re

from aiwg_omp.markdown.document import parse_document
from aiwg_omp.omp.kinds import PROMPT, SKILL
from aiwg_omp.omp.loader.frontmatter import Parsed, parse_frontmatter
from aiwg_omp.omp.loader.items import read_item, why_dropped
from aiwg_omp.omp.templates import ALL_ARGUMENTS
from aiwg_omp.render.job import Job
from aiwg_omp.render.resource import render
from aiwg_omp.render.shell_lines import shell_lines
from aiwg_omp.sources.conventions import Original
from aiwg_omp.system.files import digest, read_bytes

_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_MISREAD = re.compile(r"!`[^`\n]*`|\{[{%#][^\n}]*\}*|\$\d{2,}|\$ARGUMENTS\[\d+\]|\$\d")
_SKILL_VARIABLE = re.compile(r"\$\{?CLAUDE_\w+\}?")


def read_original(job: Job, location: str) -> Original:
    """Raises Unreadable."""
    # OMP 18 deletes comments, which is no reason for a copy.
    source = _COMMENT.sub(b"", read_bytes(location))
    content, notes, _ = render(job, source)
    body = parse_document(source, job.kind, job.path).body
    ours = parse_frontmatter(content.decode())
    ignored = [note.detail for note in notes if note.code == "key-dropped"]
    loss = ""
    if job.kind == PROMPT.name:
        loss = _prompt_loss(ours, body)
    elif job.kind == SKILL.name:
        loss = why_dropped(read_item(job.kind, location), native=False)
        if any(note.code == "skill-unguarded" for note in notes):
            loss = loss or "its hooks"  # only a deployed skill gets them
        ignored += [body[start:end].split("\n")[0][:60] for start, end, _ in shell_lines(body)[:1]]
        ignored += _SKILL_VARIABLE.findall(body)[:1]
    always_on = ours.fields.get("alwaysApply") is True
    globs = tuple(ours.items("globs"))
    return Original(digest(body.strip().encode()), always_on, loss, tuple(ignored), globs)


def _prompt_loss(ours: Parsed, body: str) -> str:
    """A command goes through the same template engine as a prompt, so the texts must be equal."""

    def plain(text: str) -> str:
        return text.replace(ALL_ARGUMENTS, "$ARGUMENTS").replace("$@", "$ARGUMENTS").strip()

    if plain(ours.body) == plain(body):
        return ""
    # A `$1` is most often meant as an argument, so any other form is the likelier cause.
    samples = sorted(_MISREAD.findall(body), key=lambda text: len(text) == len("$1"))
    return samples[0][:60] if samples else "its arguments"
