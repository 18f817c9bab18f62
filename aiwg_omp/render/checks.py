"""What a resource's text cannot carry to OMP."""

from aiwg_omp.omp.kinds import AGENT, RULE
from aiwg_omp.render.dropped_keys import dropped_keys
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document


def check_document(document: Document, job: Job) -> Notes:
    notes = dropped_keys(document, job)
    header, body = document.header, document.body
    # Cursor's own format is not YAML.
    if header.repaired_line and not job.path.endswith(".mdc"):
        notes.append(("header-repaired", ""))
    if header.repeated:
        notes.append(("duplicate-key", ", ".join(header.repeated)))
    if job.kind in (AGENT.name, RULE.name) and "<!--" in body:
        notes.append(("html-comment", ""))
    return notes
