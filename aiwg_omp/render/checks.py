"""What a resource's text cannot carry to OMP, or might hide from its reader."""

import re

from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document

_VISIBLE_ASCII = bytes(range(0x20, 0x7F)) + b"\t\n\r\f"
# Joiners are left out: emoji and several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064"
    "\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
_TOOL_VARIABLE = re.compile(r"\$\{?CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR)\}?")
_CLIMBING_PATH = re.compile(r"\.\./(?<=[(@`:]\.\./)[\w./-]+\.(?:md|json|ya?ml|sh|py|txt)\b")
_RELATIVE_LINK = re.compile(r"\]\((?:\./)?([\w-][\w./-]*\.\w+)[)#]")
_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)


def check_document(document: Document, job: Job, source: bytes) -> Notes:
    notes: Notes = []
    header, body = document.header, document.body
    # Cursor's own format is not YAML.
    if header.repaired_line and not job.path.endswith(".mdc"):
        notes.append(("header-repaired", ""))
    if header.repeated:
        notes.append(("duplicate-key", ", ".join(header.repeated)))
    if job.kind in ("agent", "rule") and "<!--" in body:
        notes.append(("html-comment", ""))
    # Looking through bytes for a few fixed strings is much the quickest way to rule one out.
    may_refer = (
        b"../" in source or b"CLAUDE_" in source or (job.kind != "skill" and b"](" in source)
    )
    if may_refer and job.dialect != "omp" and (reference := _dead_reference(job.kind, body)):
        notes.append(("dead-reference", reference))
    return notes


def _dead_reference(kind: str, body: str) -> str:
    if variable := _TOOL_VARIABLE.search(body):
        return variable[0]
    # A skill's own folder moves with it. Paths in code samples are the user's project's.
    for pattern in (_CLIMBING_PATH,) if kind == "skill" else (_CLIMBING_PATH, _RELATIVE_LINK):
        if pattern.search(body) and (match := pattern.search(_CODE_BLOCK.sub("", body))):
            return match[match.lastindex or 0]
    return ""


def hidden_characters(content: bytes) -> Notes:
    if b"\0" in content:
        return []
    unusual = content.removeprefix(b"\xef\xbb\xbf").translate(None, _VISIBLE_ASCII)
    found = sorted(set(_HIDDEN.findall(unusual.decode(errors="ignore"))))
    names = ", ".join(f"U+{ord(character):04X}" for character in found[:5])
    return [("hidden-characters", names)] if found else []
