"""From a source's file to the bytes that OMP reads as its author meant them. Pure."""

from collections.abc import Callable
from typing import NamedTuple

from aiwg_omp.diagnostics import Note, note_on
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.invisible import hidden_characters
from aiwg_omp.markdown.limit_keys import DENY_KEYS, normal_key
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.omp.cost import agent_listing, rule_listing, skill_listing, tokens_in
from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.render.agent import render_agent
from aiwg_omp.render.job import Job
from aiwg_omp.render.overrides import overridden
from aiwg_omp.render.prompt import render_prompt, render_shortcut
from aiwg_omp.render.references import reference_notes, rewritten, with_references
from aiwg_omp.render.rule import render_rule
from aiwg_omp.render.skill import render_skill
from aiwg_omp.render.text import Notes, written_header

# By kind. Each returns the file's text, and adds to the notes what could not carry over.
RENDERERS: dict[str, Callable[[Document, Job, Notes], str]] = {
    "agent": render_agent,
    "prompt": render_prompt,
    "rule": render_rule,
    "skill": render_skill,
}


class Result(NamedTuple):
    content: bytes
    notes: Notes
    tokens: int = 0  # what it adds to every request


def render(job: Job, source: bytes) -> Result:
    """Raises Unreadable."""
    if job.shortcut:
        content = render_shortcut(job.shortcut).encode()
        notes = hidden_characters(content)
        return Result(overridden(content, job, notes) if job.overrides else content, notes)
    if job.is_support:
        text = rewritten(source.decode(), job)
        return Result(text.encode(), hidden_characters(source) + reference_notes(job))
    document = with_references(parse_document(source, job.kind, job.path), job)
    notes = check_document(document, job) + hidden_characters(source) + reference_notes(job)
    content = RENDERERS[job.kind](document, job, notes).encode()
    if job.overrides:
        content = overridden(content, job, notes)
        document = parse_document(content, job.kind)
    return Result(content, notes, tokens_added(document, job, content))


def copy(source: bytes) -> Result:
    """For a support file or an extension."""
    return Result(source, hidden_characters(source))


def check_document(document: Document, job: Job) -> Notes:
    notes = dropped_keys(document, job)
    header, body = document.header, document.body
    # Cursor's own format is not YAML.
    if header.repaired_line and not job.path.endswith(".mdc"):
        notes.append(Note("header-repaired"))
    if header.repeated:
        notes.append(note_on("duplicate-key", header.repeated))
    if job.kind in (AGENT.name, RULE.name) and "<!--" in body:
        notes.append(Note("html-comment", items=("<!--",)))
    return notes


_OF_COMMANDS = (
    *("allowedtools", *DENY_KEYS, "hooks", "context", "agent", "background"),
    *("model", "effort", "shell", "paths", "userinvocable", "subtask"),
)
# By kind, as `normal_key` spells them. Keys that only label a resource, such as `color`, are not
# here.
DROPPED_KEYS = {
    AGENT.name: (
        *(
            "hooks",
            "mcpservers",
            "mcp",
            "memory",
            "output",
            "isolation",
            "background",
            "isbackground",
        ),
        *("maxturns", "steps", "maxsteps", "timeoutmins", "permissionmode", "initialprompt"),
        *("omitclaudemd", "handoffs", "target", "infer", "disablemodelinvocation"),
        *("mode", "disable", "disabled", "prompt", "temperature", "topp", "variant", "options"),
    ),
    PROMPT.name: (*_OF_COMMANDS, "tools", "mode"),
    SKILL.name: _OF_COMMANDS,
    RULE.name: ("excludeagent",),
}
# With these values, a key asks for what OMP does anyway, or is translated. For others it is false.
HARMLESS_VALUES = {
    "mode": ("subagent", "all", "agent"),
    "agent": ("agent",),
    "permissionmode": ("default", "plan"),
    "model": ("inherit",),
    "context": ("inline",),
    "shell": ("bash",),
    "userinvocable": ("true",),
    "infer": ("true",),
}
_CODES = {(SKILL.name, "hooks"): "skill-unguarded"}


def dropped_keys(document: Document, job: Job) -> Notes:
    if job.dialect.is_native:  # it had no effect at home either
        return []
    return [
        Note(_CODES.get((job.kind, key), "key-dropped"), field.spelling)
        for key, field in document.header.fields.items()
        if key in DROPPED_KEYS[job.kind]
        and not (key == "hooks" and job.hooks_run)
        and not (key == "output" and job.dialect.knows_omp)
        and field.value not in (None, "", [], {})
        and normal_key(document.string(key)) not in HARMLESS_VALUES.get(key, ("false",))
    ]


def tokens_added(original: Document, job: Job, content: bytes) -> int:
    if job.kind == AGENT.name:
        fields = written_header(content)
        listed = (fields.get("tools") or (), names_of(fields.get("model")))
        return tokens_in(agent_listing(job.name, fields["description"], *listed))
    if job.kind == SKILL.name and not job.hidden and original.flag("enabled") is not False:
        return tokens_in(skill_listing(job.name, description_of(original, job.name)))
    if job.kind == RULE.name:
        return tokens_in(_rule_text(parse_document(content, job.kind), job.name))
    return 0


def _rule_text(rule: Document, name: str) -> str:
    if rule.get("condition", "astcondition") or rule.get("enabled") is False:
        return ""
    if rule.get("alwaysapply"):
        return rule.body
    return rule_listing(name, rule.get("globs") or (), rule.string("description"))
