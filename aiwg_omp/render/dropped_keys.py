"""Header keys that change behaviour in another harness, and have no effect in OMP."""

from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.limit_keys import DENY_KEYS, normal_key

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
    if job.dialect == "omp":  # it had no effect at home either
        return []
    return [
        (_CODES.get((job.kind, key), "key-dropped"), field.spelling)
        for key, field in document.header.fields.items()
        if key in DROPPED_KEYS[job.kind]
        and not (key == "hooks" and job.hooks_run)
        and not (key == "output" and job.dialect == "aiwg")
        and field.value not in (None, "", [], {})
        and normal_key(document.string(key)) not in HARMLESS_VALUES.get(key, ("false",))
    ]
