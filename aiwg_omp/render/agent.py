from aiwg_omp.omp.names import BUNDLED_AGENTS, RESERVED_AGENTS
from aiwg_omp.render.job import Job
from aiwg_omp.render.models import resolve_model
from aiwg_omp.render.text import Notes, passed_through, with_header
from aiwg_omp.render.tools import tool_limits
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.summary import description_of
from aiwg_omp.sources.model import Unreadable

NATIVE_KEYS = ("output", "blocking", "autoloadSkills", "readSummarize", "prewalk", "advisor")


def render_agent(document: Document, job: Job, notes: Notes) -> str:
    name, dialect = job.name, job.dialect
    models = {word: list(ids) for word, ids in job.models}
    if name.lower() in RESERVED_AGENTS:
        raise Unreadable(f"OMP reserves the agent name `{name}`; give it another `name`")
    if name in BUNDLED_AGENTS:
        notes.append(("replaces-bundled", ""))
    limits = tool_limits(document, dialect, notes)
    fields = {
        "name": name,
        "description": description_of(document, name),
        "tools": limits.tools,
        "spawns": limits.spawns,
        "model": resolve_model(document, dialect, models, notes),
        "thinkingLevel": document.string("thinkinglevel", "thinking").lower() or None,
        **passed_through(document, NATIVE_KEYS),
    }
    return with_header(fields, document.body)
