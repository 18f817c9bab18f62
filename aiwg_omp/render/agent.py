"""Agents. The header is translated, and the body keeps its text."""

from typing import Any

from aiwg_omp.diagnostics import Note, note_on
from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.omp.cost import agent_listing
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS, RESERVED_AGENTS, TOOLS
from aiwg_omp.render.guarded_tools import guarded_tools, unguarded_tools
from aiwg_omp.render.job import Job
from aiwg_omp.render.kind import Renderer
from aiwg_omp.render.models import resolve_model, thinking_level
from aiwg_omp.render.server_tools import deployed_server
from aiwg_omp.render.text import Notes, passed_through, with_header, written_header
from aiwg_omp.render.tools import tool_limits
from aiwg_omp.render.unread_limits import refuse_unread_limits
from aiwg_omp.sources.referred import preloaded_skills

# No other harness has these, so they mean the same in any source.
NATIVE_KEYS = ("structured", "blocking", "readSummarize", "prewalk", "advisor")


def render_agent(document: Document, job: Job, notes: Notes) -> str:
    name = job.name
    if name.lower() in RESERVED_AGENTS:
        raise Unreadable(f"OMP reserves the agent name `{name}`; give it another `name`")
    if name in BUNDLED_AGENTS:
        notes.append(Note("replaces-bundled"))
    refuse_unread_limits(document)
    limits = tool_limits(document, job, notes, unguarded_tools(document, job.hooks_run))
    granted = TOOLS if limits.tools is None else limits.tools
    if guarded := sorted(guarded_tools(document).intersection(granted)):
        notes.append(note_on("tool-guarded", guarded))
    skills = [job.deployed_name(SKILL.name, s) for s in preloaded_skills(document, job.dialect)]
    fields = {
        "name": name,
        "description": description_of(document, name),
        "tools": limits.tools,
        "spawns": limits.spawns,
        "mcp": limits.servers,
        "model": resolve_model(document, job, notes),
        "thinkingLevel": thinking_level(document, job, notes),
        "autoloadSkills": list(dict.fromkeys(skills)) or None,
        **passed_through(document, NATIVE_KEYS),
    }
    if job.dialect.is_native:
        fields |= _native_limits(document, job)
    if job.dialect.knows_omp:
        fields["output"] = document.get("output")
    return with_header(fields, document.body)


def _native_limits(document: Document, job: Job) -> dict[str, Any]:
    """Other harnesses use these keys for other things."""
    skills = document.get("skills")
    word = document.string("mcp").lower()
    if "mcp" not in document.header.fields or word in ("true", "*"):
        servers = None
    elif word in ("false", "none"):
        servers = []
    else:  # also with no value, which to OMP means none
        servers = [deployed_server(name, job) for name in names_of(document.get("mcp"))]
    if skills is not None:
        skills = [job.deployed_name(SKILL.name, name) for name in names_of(skills)]
    return {"mcp": servers, "skills": skills, "memory": document.get("memory")}


def _listing(document: Document, job: Job, content: bytes) -> str:
    fields = written_header(content)
    listed = (fields.get("tools") or (), names_of(fields.get("model")))
    return agent_listing(job.name, fields["description"], *listed)


_DROPPED_KEYS = (
    *("hooks", "mcpservers", "mcp", "memory", "output", "isolation", "background", "isbackground"),
    *("maxturns", "steps", "maxsteps", "timeoutmins", "permissionmode", "initialprompt"),
    *("omitclaudemd", "handoffs", "target", "infer", "disablemodelinvocation"),
    *("mode", "disable", "disabled", "prompt", "temperature", "topp", "variant", "options"),
)
RENDERER = Renderer(render_agent, _DROPPED_KEYS, _listing)
