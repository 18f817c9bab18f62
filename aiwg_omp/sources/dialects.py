"""A dialect is the harness that a file was written for. To add one, give it a row here."""

from typing import Literal, NamedTuple

from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.omp.names import TOOL_ALIASES, TOOLS

# What the harnesses call the tool that starts an agent, in lower case.
SPAWNING_TOOLS = ("task", "agent", "subagent", "custom-agent", "runsubagent")

# By a tool's name in lower case, the OMP tools that do its work.
Vocabulary = dict[str, tuple[str, ...]]


def _by_name(names_by_tools: dict[tuple[str, ...], tuple[str, ...]]) -> Vocabulary:
    return {name.lower(): tools for tools, names in names_by_tools.items() for name in names}


OMP_TOOLS: Vocabulary = TOOL_ALIASES | {tool: (tool,) for tool in TOOLS}
# Claude Code's, OpenCode's, Gemini's and pi's names, none of which has two meanings.
COMMON_TOOLS = OMP_TOOLS | _by_name(
    {
        ("read",): ("read_file", "read_many_files"),
        ("grep",): ("grep_search", "search_file_content"),
        ("edit",): ("MultiEdit", "NotebookEdit", "patch", "apply_patch", "replace"),
        ("glob",): ("find",),
        ("write",): ("write_file",),
        ("bash",): ("Shell", "run_shell_command"),
        ("web_search",): ("WebSearch", "google_web_search"),
        ("task",): SPAWNING_TOOLS,
        ("todo",): ("TodoWrite", "write_todos"),
        ("ask",): ("AskUserQuestion", "question", "ask_user"),
    }
)
# Not built on OMP's names: Copilot's `github` and `debug` are other things.
COPILOT_TOOLS = _by_name(
    {
        ("read",): ("read", "readFile", "read_file", "view", "NotebookRead"),
        ("read", "grep", "glob"): ("codebase",),
        ("grep", "glob"): ("search",),
        ("grep",): ("grep", "textSearch", "grep_search", "usages"),
        ("glob",): (
            *("glob", "fileSearch", "file_search"),
            *("listDirectory", "list_dir", "findTestFiles"),
        ),
        ("edit", "write"): ("edit", "editFiles"),
        ("edit",): (
            *("MultiEdit", "NotebookEdit", "editNotebook"),
            *("replace_string_in_file", "insert_edit_into_file"),
        ),
        ("write",): ("write", "createFile", "create_file"),
        ("bash",): (
            *("bash", "shell", "execute", "powershell"),
            *("runCommands", "runInTerminal", "run_in_terminal", "terminalCommand"),
        ),
        ("web_search",): ("web", "WebSearch", "web_search"),
        ("task",): SPAWNING_TOOLS,
        ("todo",): ("todo", "todos", "TodoWrite"),
    }
)


class Dialect(NamedTuple):
    name: str  # its constant here, in lower case
    tools: Vocabulary = COMMON_TOOLS
    is_native: bool = False  # OMP's own, so every key in a header means what it says
    knows_omp: bool = False  # its text is meant for OMP too, so it stays as it was written
    has_extensions: bool = False  # its folder may hold extensions that OMP can load
    # Where `$1` and `$@` stand for the arguments. "everywhere" takes in code, and `${1:-default}`.
    arguments: Literal["in prose", "everywhere", "nowhere"] = "in prose"
    may_count_from_zero: bool = False  # Claude Code does today, and counted from 1 before
    # "labels" are no ids without a provider. With "own providers", OMP may not know any of them.
    models: Literal["ids", "labels", "own providers"] = "ids"
    lists_agents: bool = False  # `agents` names those that it may start, given the tool for that
    has_switches: bool = False  # in `tools: {read: true}`, a tool that is not named stays on

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> str:
        """A cache holds only its name."""
        return self.name.upper()


CLAUDE = Dialect("claude", may_count_from_zero=True)  # also for a file that shows no other
OMP = Dialect("omp", OMP_TOOLS, is_native=True, knows_omp=True, has_extensions=True)
AIWG = Dialect("aiwg", knows_omp=True, may_count_from_zero=True)
COPILOT = Dialect("copilot", COPILOT_TOOLS, arguments="nowhere", models="labels", lists_agents=True)
GEMINI = Dialect("gemini")
OPENCODE = Dialect("opencode", models="own providers", has_switches=True)
PI = Dialect("pi", has_extensions=True, arguments="everywhere")

# Wherever they are, these name their kind, and maybe their dialect.
SUFFIXES: dict[str, tuple[str, Dialect | None]] = {
    ".agent.md": (AGENT.name, COPILOT),
    ".chatmode.md": (AGENT.name, COPILOT),
    ".instructions.md": (RULE.name, COPILOT),
    ".prompt.md": (PROMPT.name, COPILOT),
    ".mdc": (RULE.name, None),
}
ANY_SUFFIX = tuple(SUFFIXES)
# The instructions for a whole project, with the rule's name and maybe its dialect.
PROJECT_RULES: dict[str, tuple[str, Dialect | None]] = {
    "copilot-instructions.md": ("copilot-instructions", COPILOT),
    ".cursorrules": ("cursorrules", None),
    ".windsurfrules": ("windsurfrules", None),
    ".clinerules": ("clinerules", None),
}
# The hidden folders that are read, some with a dialect. Of two namesakes, the earlier one counts.
TOOL_FOLDERS = {
    ".omp": OMP,
    ".apm": COPILOT,
    ".claude": None,
    ".agents": None,
    ".agent": None,
    ".codex": None,
    ".cursor": None,
    ".github": COPILOT,
    ".copilot": None,
    ".pi": PI,
    ".opencode": OPENCODE,
    ".gemini": GEMINI,
}


# What `aiwg add .` reads. Only these, since a tool's folder also holds worktrees and caches.
# Where two tools have one resource, the earlier one counts.
OWN_FOLDERS = {
    ".claude/agents": AGENT.name,
    ".claude/commands": PROMPT.name,
    ".claude/rules": RULE.name,
    ".claude/skills": SKILL.name,
    ".opencode/agent": AGENT.name,
    ".opencode/agents": AGENT.name,
    ".opencode/command": PROMPT.name,
    ".opencode/commands": PROMPT.name,
    ".opencode/skill": SKILL.name,
    ".opencode/skills": SKILL.name,
    ".cursor/agents": AGENT.name,
    ".cursor/commands": PROMPT.name,
    ".cursor/rules": RULE.name,
    ".cursor/skills": SKILL.name,
    ".github/agents": AGENT.name,
    ".github/chatmodes": AGENT.name,
    ".github/instructions": RULE.name,
    ".github/prompts": PROMPT.name,
    ".github/skills": SKILL.name,
}
OWN_RULE_FILES = tuple(name for name in PROJECT_RULES if name.startswith("."))
# The block in `.omp/AGENTS.md` imports these.
INSTRUCTION_FILES = (
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    "AGENTS.md",
    "CLAUDE.md",
)
