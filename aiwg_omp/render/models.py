"""An agent's model. OMP matches a word such as `opus` loosely, so words are roles, never ids."""

from difflib import get_close_matches

from aiwg_omp.diagnostics import Note
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.omp.header_keys import MODEL_ROLES
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes

ROLES = {
    word: role
    for role, words in {
        "reasoning": ("opus", "opusplan", "fable", "best", "heavy", "premium", "max-quality"),
        "coding": ("sonnet", "medium", "standard"),
        "efficiency": ("haiku", "light", "fast", "economy"),
    }.items()
    for word in (role, *words)
}
KNOWN_WORDS = (*ROLES, "inherit", "default", "auto", *(f"@{role}" for role in MODEL_ROLES))


def word_meant(word: str) -> str:
    """Empty if `word` is known, or near no known word."""
    # An id has a digit or a provider, and OMP finds `smol` as it finds `@smol`.
    if not word.removeprefix("@").isalpha() or word in (*KNOWN_WORDS, *MODEL_ROLES):
        return ""
    return next(iter(get_close_matches(word, KNOWN_WORDS, n=1, cutoff=0.75)), "")


# OMP fails every spawn of an agent whose ids are all unknown, unless its list ends with this.
SESSION_MODEL = "@default"
EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")


def resolve_model(document: Document, job: Job, notes: Notes) -> str | list[str] | None:
    models = dict(job.models)
    stated_role = document.string("modelrole").lower()
    declared = names_of(document.get("model"))
    if not declared and (role := stated_role or document.string("modeltier").lower()):
        declared, stated_role = [role], ROLES.get(role, role)

    resolved: list[str] = []
    may_be_unknown = False
    for entry in declared:
        word = entry.lower().removesuffix("[1m]")
        if word == "inherit":  # OMP loads it, and then fails every spawn
            continue
        if job.dialect.is_native:
            resolved.append(entry)
        elif word in models:
            resolved += models[word]
        elif word in ROLES or word == stated_role:
            role = ROLES.get(stated_role, stated_role) or ROLES[word]
            fallback = ROLES.get(word, role)
            if mapped := models.get(role) or models.get(fallback):
                resolved += mapped
            else:
                notes.append(Note("model-unmapped", role))
        elif word in ("default", "auto"):
            continue
        elif " " in entry or (job.dialect.models == "labels" and _lacks_provider(entry)):
            notes.append(Note("model-not-an-id", entry))
        else:
            # OpenCode has its own names for providers, and writes `#high` for OMP's `:high`.
            resolved.append(entry.removesuffix("[1m]").replace("#", ":"))
            may_be_unknown |= job.dialect.models == "own providers" or _lacks_provider(entry)
    if may_be_unknown:
        resolved.append(SESSION_MODEL)
    ids = [entry for entry in dict.fromkeys(resolved) if entry != "inherit"]
    return ids[0] if len(ids) == 1 else ids or None


def _lacks_provider(entry: str) -> bool:
    return "/" not in entry and not entry.startswith("@")


def thinking_level(document: Document, job: Job, notes: Notes) -> str | None:
    if level := document.string("thinkinglevel", "thinking"):
        return level.lower()
    effort = document.string("effort", "reasoningeffort").lower()
    if not effort or job.dialect.is_native:
        return None
    if effort in EFFORTS:
        return effort
    notes.append(Note("key-dropped", "effort"))
    return None
