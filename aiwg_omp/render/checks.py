"""What a resource's text cannot carry to OMP, or might hide from its reader."""

import posixpath
import re

from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.render.dropped_keys import dropped_keys
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.system.fences import without_fences

_VISIBLE_ASCII = bytes(range(0x20, 0x7F)) + b"\t\n\r\f"
# Joiners are left out: emoji and several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064"
    "\u2066-\u2069\ufeff\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
_TOOL_VARIABLE = re.compile(r"\$\{?CLAUDE_(?:PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR)\}?")
_CLIMBING_PATH = re.compile(r"\.\./(?<=[(@`:]\.\./)[\w./-]+\.(?:md|json|ya?ml|sh|py|txt)\b")
_RELATIVE_LINK = re.compile(r"\]\((?:\./)?([\w-][\w./-]*\.\w+)[)#]")
_LINK_IN_A_SPAN = re.compile(r"`\[[^`\n]*\]\([^`\n]*\)`")


def check_document(document: Document, job: Job, source: bytes) -> Notes:
    notes = dropped_keys(document, job)
    header, body = document.header, document.body
    # Cursor's own format is not YAML.
    if header.repaired_line and not job.path.endswith(".mdc"):
        notes.append(("header-repaired", ""))
    if header.repeated:
        notes.append(("duplicate-key", ", ".join(header.repeated)))
    if job.kind in (AGENT.name, RULE.name) and "<!--" in body:
        notes.append(("html-comment", ""))
    # Looking through bytes for a few fixed strings is much the quickest way to rule one out.
    may_refer = (
        b"../" in source or b"CLAUDE_" in source or (job.kind != SKILL.name and b"](" in source)
    )
    if may_refer and job.dialect != "omp" and (reference := _dead_reference(job, body)):
        notes.append(("dead-reference", reference))
    return notes


def _dead_reference(job: Job, body: str) -> str:
    if variable := _TOOL_VARIABLE.search(body):
        return variable[0]
    is_skill = job.kind == SKILL.name  # its own folder moves with it
    if not _CLIMBING_PATH.search(body) and (is_skill or not _RELATIVE_LINK.search(body)):
        return ""
    # Paths in code samples are the user's project's.
    prose = _LINK_IN_A_SPAN.sub("", without_fences(body))
    paths = _CLIMBING_PATH.findall(prose)
    if is_skill:
        paths = [path for path in paths if not _is_in_a_deployed_skill(path, job)]
    else:
        paths += _RELATIVE_LINK.findall(prose)
    return paths[0] if paths else ""


def _is_in_a_deployed_skill(path: str, job: Job) -> bool:
    skills = [job.name, *(typed for kind, typed, _ in job.references if kind == SKILL.name)]
    target = posixpath.normpath(f"{SKILL.folder}/{job.name}/{path}")
    return target.startswith(tuple(f"{SKILL.folder}/{name}/" for name in skills))


def hidden_characters(content: bytes) -> Notes:
    if b"\0" in content:
        return []
    unusual = content.removeprefix(b"\xef\xbb\xbf").translate(None, _VISIBLE_ASCII)
    found = sorted(set(_HIDDEN.findall(unusual.decode(errors="ignore"))))
    names = ", ".join(f"U+{ord(character):04X}" for character in found[:5])
    return [("hidden-characters", names)] if found else []
