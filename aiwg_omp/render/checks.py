"""What a resource's text cannot carry to OMP, or might hide from its reader."""

import re

from aiwg_omp.omp.kinds import AGENT, RULE
from aiwg_omp.render.dropped_keys import dropped_keys
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document

_VISIBLE_ASCII = bytes(range(0x20, 0x7F)) + b"\t\n\r\f"
# Joiners are left out: emoji and several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064"
    "\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)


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


def hidden_characters(content: bytes) -> Notes:
    if b"\0" in content:
        return []
    unusual = content.removeprefix(b"\xef\xbb\xbf").translate(None, _VISIBLE_ASCII)
    found = sorted(set(_HIDDEN.findall(unusual.decode(errors="ignore"))))
    names = ", ".join(f"U+{ord(character):04X}" for character in found[:5])
    return [("hidden-characters", names)] if found else []
