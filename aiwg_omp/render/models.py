"""An agent's model. OMP matches a word such as `opus` loosely, so words are roles, never ids."""

from collections.abc import Mapping

from aiwg_omp.render.text import Notes, names_of
from aiwg_omp.sources.markdown.document import Document

ROLES = {
    word: role
    for role, words in {
        "reasoning": ("opus", "opusplan", "heavy", "premium", "max-quality"),
        "coding": ("sonnet", "medium", "standard"),
        "efficiency": ("haiku", "light", "fast", "economy"),
    }.items()
    for word in (role, *words)
}


def resolve_model(
    document: Document, dialect: str, models: Mapping[str, list[str]], notes: Notes
) -> str | list[str] | None:
    stated_role = document.string("modelrole").lower()
    declared = names_of(document.get("model"))
    if not declared and (role := stated_role or document.string("modeltier").lower()):
        declared, stated_role = [role], ROLES.get(role, role)

    resolved = []
    for entry in declared:
        word = entry.lower().removesuffix("[1m]")
        if word == "inherit":  # OMP loads it, and then fails every spawn
            continue
        if dialect == "omp":
            resolved.append(entry)
        elif word in models:
            resolved += models[word]
        elif word in ROLES or word == stated_role:
            role = ROLES.get(stated_role, stated_role) or ROLES[word]
            fallback = ROLES.get(word, role)
            if mapped := models.get(role) or models.get(fallback):
                resolved += mapped
            else:
                notes.append(("model-unmapped", role))
        elif " " in entry or (dialect == "copilot" and "/" not in entry and entry[0] != "@"):
            notes.append(("model-not-an-id", entry))
        else:
            resolved.append(entry)
    ids = [entry for entry in dict.fromkeys(resolved) if entry != "inherit"]
    return ids[0] if len(ids) == 1 else ids or None
