"""Read the text that a resource can be found by."""

import re
from collections.abc import Iterator

from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.markdown.summary import title_of
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.search.material_files import read_material
from aiwg_omp.search.texts import Blurb, Passages
from aiwg_omp.search.types import MATERIAL_KINDS, TYPE_WORDS
from aiwg_omp.sources.catalog import Card
from aiwg_omp.system.files import digest, read_bytes

BODY_CHARACTERS = 2_000  # further down come examples and templates, which are about anything
USAGE_WITHIN = 8_000
MAX_TRIGGERS = 30

_USAGE = re.compile(
    r"\n#+ (?:[\w -]{0,20}trigger|when to (?:use|invoke|apply|activate)|use this).*"
    r"((?:\n(?!#).*)*)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"([^"\n]{3,80})"')
_HEADING = re.compile(r"\n#+ (.*)")


def read_texts(card: Card) -> tuple[Blurb, Passages]:
    """Raises Unreadable or OSError."""
    file = card.resource.file
    if card.id.kind in MATERIAL_KINDS:
        document = read_material(file)
    else:
        document = parse_document(read_bytes(file.location), card.id.kind, file.path)
    body = f"\n{document.body}"
    usage = "\n".join(_USAGE.findall(body, 0, USAGE_WITHIN))
    declared = _strings(document, "triggers", "triggerphrases", "aliases")
    blurb = Blurb(
        title_of(document) or document.string("name") or card.id.name,
        tuple(dict.fromkeys([*declared, *_QUOTED.findall(usage)]))[:MAX_TRIGGERS],
        digest(document.text.encode()),
        has_script=card.id.kind == SKILL.name and isinstance(document.get("script"), dict),
        bound_to=tuple(_bound_to(document)),
    )
    labels = _strings(document, "tags", "keywords", "searchterms", "capabilities", "whentouse")
    headings = "\n".join(_HEADING.findall(body))
    return blurb, Passages("\n".join([*labels, usage]), headings, body[:BODY_CHARACTERS])


def _bound_to(document: Document) -> Iterator[str]:
    """From `bound_to: {skills: [...], agents: [...], flows: [...]}`."""
    groups = document.get("boundto")
    for word, names in groups.items() if isinstance(groups, dict) else ():
        if kind := TYPE_WORDS.get(str(word).lower()):
            yield from (f"{kind}/{name}".lower() for name in names_of(names))


def _strings(document: Document, *keys: str) -> Iterator[str]:
    for value in map(document.get, keys):
        items = value.split(",") if isinstance(value, str) else value
        for item in items if isinstance(items, list) else ():
            if isinstance(item, str) and item.strip():
                yield item.strip()
