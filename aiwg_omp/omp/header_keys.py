"""The header keys that OMP reads, by kind, and what each may hold."""

from enum import Enum, auto

from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS


class Holds(Enum):
    TEXT = auto()
    SWITCH = auto()
    SWITCH_OR_MODEL = auto()
    WORD = auto()  # one of `WORDS`
    NAMES = auto()  # a list, or one text with commas
    EXPRESSIONS = auto()  # a list, or one text in which a comma means itself
    ALLOWED = auto()  # names, of which an empty list allows none
    TOOLS = auto()
    MODELS = auto()


# Without `output`, which is a whole JSON schema.
HEADER_KEYS = {
    AGENT.name: {
        "name": Holds.WORD,  # only one of OMP's own, which an agent would otherwise not keep
        "description": Holds.TEXT,
        "tools": Holds.TOOLS,
        "spawns": Holds.NAMES,
        "mcp": Holds.ALLOWED,
        "skills": Holds.ALLOWED,
        "memory": Holds.SWITCH,
        "model": Holds.MODELS,
        "thinkingLevel": Holds.WORD,
        "autoloadSkills": Holds.NAMES,
        "blocking": Holds.SWITCH,
        "structured": Holds.SWITCH,
        "readSummarize": Holds.SWITCH,
        "prewalk": Holds.SWITCH_OR_MODEL,
        "advisor": Holds.SWITCH_OR_MODEL,
    },
    PROMPT.name: {"description": Holds.TEXT},
    RULE.name: {
        "description": Holds.TEXT,
        "enabled": Holds.SWITCH,
        "alwaysApply": Holds.SWITCH,
        "globs": Holds.NAMES,
        "agents": Holds.NAMES,
        "condition": Holds.EXPRESSIONS,
        "astCondition": Holds.EXPRESSIONS,
        "question": Holds.TEXT,
        "scope": Holds.NAMES,
        "interruptMode": Holds.WORD,
        "repeatMode": Holds.WORD,
    },
    SKILL.name: {"description": Holds.TEXT, "enabled": Holds.SWITCH, "hide": Holds.SWITCH},
}
# Other keys that OMP reads with the same meaning.
SYNONYMS = {"thinking": "thinkingLevel", "disableModelInvocation": "hide"}
WORDS = {
    "name": tuple(sorted(BUNDLED_AGENTS)),
    "thinkingLevel": ("off", "minimal", "low", "medium", "high", "xhigh", "max", "auto", "inherit"),
    "interruptMode": ("never", "prose-only", "tool-only", "always"),
    "repeatMode": ("once", "after-gap", "always"),
}
# `@slow` and the like. A user's settings can add more.
MODEL_ROLES = (
    *("default", "smol", "slow", "vision", "plan", "commit", "tiny", "task", "advisor", "memory"),
    *("widget", "image", "web", "speech", "dictation", "judge"),
)
