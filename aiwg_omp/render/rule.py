"""Rules. OMP drops one that is neither always on nor described, so each gets a description."""

from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes, items_of, passed_through, with_header
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.summary import description_of
from aiwg_omp.sources.model import Unreadable

NATIVE_KEYS = ("condition", "astCondition", "agents", "interruptMode")


def render_rule(document: Document, job: Job, notes: Notes) -> str:
    name, dialect = job.name, job.dialect
    body = document.body if document.body.strip() else document.string("description")
    if not body:
        raise Unreadable("the rule has no text", 1)
    native = passed_through(document, NATIVE_KEYS)
    native["condition"] = document.get("condition", "ttsrtrigger")
    # Elsewhere `scope` is prose about where a rule applies.
    if dialect == "omp" or native["condition"] or native["astCondition"]:
        native["scope"] = document.get("scope")
    fields = {
        "description": " ".join(description_of(document, name).split("\n")),
        "globs": _globs(document.get("globs", "paths", "applyto")) or None,
        "alwaysApply": _always_on(document, job) or None,
        "enabled": False if document.flag("enabled") is False else None,
        **native,
    }
    return with_header(fields, body)


def _globs(value: object) -> list[str]:
    # `[**/*.ts, **/*.tsx]` is no YAML list, since `*` starts an alias; `[id].ts` is one glob.
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    return items_of(value)


def _always_on(document: Document, job: Job) -> bool:
    if job.dialect == "omp":
        is_sticky = f"/{job.path}".endswith("/RULES.md") and job.stem != "RULES"
        return is_sticky or document.get("alwaysapply") is True
    activation = document.string("activation", "trigger").lower()
    return bool(document.flag("alwaysapply")) or activation in ("core", "kernel", "always_on")
