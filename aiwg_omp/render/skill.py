"""SKILL.md is copied, unless OMP would miss or misname the skill."""

import re

from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes, with_header
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.summary import description_of

# The keys that OMP reads, as it spells them.
KEYS = {
    "name": "name",
    "description": "description",
    "enabled": "enabled",
    "hide": "hide",
    "disablemodelinvocation": "disable-model-invocation",
}


def render_skill(document: Document, job: Job, notes: Notes) -> str:
    name, renamed = job.name, job.renamed
    fields = document.header.fields
    description = fields.get("description")
    named_right = fields["name"].value == name if "name" in fields else not renamed
    described = description and document.string("description") and not description.fragile
    if named_right and described and not document.header.repeated and _ends_in_dashes(document):
        return _with_plain_keys(document)
    others = {
        KEYS.get(key, field.spelling): field.value
        for key, field in fields.items()
        if key not in ("name", "description")
    }
    header = {"name": name, "description": description_of(document, name), **others}
    return with_header(header, document.body)


def _ends_in_dashes(document: Document) -> bool:
    """YAML may also end a header with `...`; OMP may not."""
    return document.text.find("\n---", 0, len(document.text) - len(document.body)) > 0


def _with_plain_keys(document: Document) -> str:
    text = document.text
    for key, field in document.header.fields.items():
        typed = field.spelling
        plain = KEYS.get(key) or (typed.lower() if typed[:1].isupper() else typed)
        if typed != plain and typed != "disableModelInvocation":
            pattern = rf"(?m)^([ \"']*){re.escape(typed)}(?=[\"']?\s*:)"
            text = re.sub(pattern, lambda match, plain=plain: match[1] + plain, text, count=1)  # type: ignore[misc]
    return text
