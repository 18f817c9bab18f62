"""Put the operator's values into a rendered header. They are in OMP's own terms."""

from typing import Any

from aiwg_omp.diagnostics import Note
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.header import Field, Header
from aiwg_omp.markdown.limit_keys import normal_key
from aiwg_omp.omp.header_keys import SYNONYMS
from aiwg_omp.render.job import Job
from aiwg_omp.render.models import resolve_model
from aiwg_omp.render.text import Notes, with_header
from aiwg_omp.sources.dialects import CLAUDE

# By key, what was noted about the source's value, and is no longer true once that is replaced.
NOTES_ABOUT = {
    "model": ("model-unmapped", "model-not-an-id"),
    "tools": ("tool-omitted", "tool-unguarded", "tools-empty", "task-removed"),
    "spawns": ("task-removed",),
}
LIMITS = ("tools", "mcp", "skills")
# With one of these, OMP keeps a rule back until something matches, even one that is always on.
TRIGGER_KEYS = ("condition", "astCondition", "question")


def overridden(rendered: bytes, job: Job, notes: Notes) -> bytes:
    values: dict[str, Any] = {
        key: list(value) if isinstance(value, tuple) else value for key, value in job.overrides
    }
    outdated = [code for key in values for code in NOTES_ABOUT.get(key, ())]
    notes[:] = [note for note in notes if note.code not in outdated]
    if "model" in values:
        values["model"] = _model(values["model"], job, notes)

    document = parse_document(rendered, job.kind)
    synonyms = {normal_key(other) for other, key in SYNONYMS.items() if key in values}
    spellings = {normal_key(key): key for key in values}
    fields = {
        spellings.get(key, field.spelling): field.value
        for key, field in document.header.fields.items()
        if key not in synonyms
    }
    # An empty list takes a key away. But without a limit, an agent would get everything.
    fields |= {key: None if v == [] and key not in LIMITS else v for key, v in values.items()}
    if "tools" in values:
        fields.setdefault("mcp", [])
    fields |= {key: None for key in ("mcp", "skills") if values.get(key) == ["*"]}
    if values.get("alwaysApply"):
        fields |= {key: None for key in TRIGGER_KEYS if key not in values}
    if "tools" in values or "spawns" in values:
        fields |= _delegation(fields, values, notes)
    return with_header(fields, document.body).encode()


def _model(entries: list[str], job: Job, notes: Notes) -> str | list[str] | None:
    """A word such as `opus` means a role here too, whoever wrote the agent."""
    document = Document(Header({"model": Field("model", entries)}), body="", text="")
    return resolve_model(document, job._replace(dialect=CLAUDE), notes)


def _delegation(fields: dict[str, Any], values: dict[str, Any], notes: Notes) -> dict[str, Any]:
    """In OMP, `spawns` brings the tool `task`, and `task` alone may start any agent."""
    tools, spawns = fields.get("tools"), fields.get("spawns")
    if "spawns" not in values and "task" not in values["tools"]:
        spawns = None
    if tools and "task" in tools and not spawns:
        tools = [tool for tool in tools if tool != "task"]
        if "spawns" not in values:
            notes.append(Note("task-removed", "the override has no `spawns`"))
    return {"tools": tools, "spawns": "*" if spawns and "*" in spawns else spawns}
