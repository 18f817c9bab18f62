"""An agent's tool limits in OMP's names. The result is never wider than the source."""

from functools import cache
from typing import NamedTuple

from aiwg_omp.omp.names import TOOL_ALIASES, TOOLS
from aiwg_omp.render.text import Notes, names_of
from aiwg_omp.render.tool_lists import declared_tools
from aiwg_omp.sources.markdown.document import Document

Vocabulary = dict[str, tuple[str, ...]]


def _vocabulary(**names_by_tools: str) -> Vocabulary:
    """Keys name the OMP tools, joined by `__`."""
    return {
        name.lower(): tuple(tools.split("__"))
        for tools, names in names_by_tools.items()
        for name in names.split()
    }


OMP = {tool: (tool,) for tool in TOOLS} | TOOL_ALIASES
CLAUDE = OMP | _vocabulary(
    edit="MultiEdit NotebookEdit",
    web_search="WebSearch",
    task="Agent",
    todo="TodoWrite",
    ask="AskUserQuestion",
    bash="Shell",
)
# Not built on OMP's names: Copilot's `github` and `debug` are other things.
COPILOT = _vocabulary(
    read="read readFile read_file view NotebookRead",
    read__grep__glob="codebase",
    grep__glob="search",
    grep="grep textSearch grep_search usages",
    glob="glob fileSearch file_search listDirectory list_dir findTestFiles",
    edit__write="edit editFiles",
    edit="MultiEdit NotebookEdit editNotebook replace_string_in_file insert_edit_into_file",
    write="write createFile create_file",
    bash="bash shell execute powershell runCommands runInTerminal run_in_terminal terminalCommand",
    web_search="web WebSearch web_search",
    task="agent task custom-agent runSubagent",
    todo="todo todos TodoWrite",
)
VOCABULARIES = {"omp": OMP, "aiwg": CLAUDE, "claude": CLAUDE, "copilot": COPILOT}
COPILOT_TOOLSETS = frozenset({"read", "search", "edit", "execute", "runcommands", "web", "agent"})

# OMP does these with `read`, which also opens every file.
PARTS_OF_READ = frozenset({"webfetch", "fetch", "ls", "skill", "notebookread"})
READING_TOOLS = frozenset({"read", "grep"})
# Denying one of these cannot be done without taking a whole tool that the source allows.
PARTS_OF_TOOLS = {**dict.fromkeys(PARTS_OF_READ, "read"), "notebookedit": "edit"}
# What an agent with only a deny list starts from. It leaves out `eval` and `hub`, which run code.
STANDARD_TOOLS = ("read", "write", "edit", "bash", "grep", "glob", "web_search", "todo")


class Limits(NamedTuple):
    tools: list[str] | None  # None leaves the agent OMP's whole set
    spawns: list[str] | str | None


def tool_limits(document: Document, dialect: str, notes: Notes) -> Limits:
    allowed, denied = declared_tools(document, dialect, _is_known, notes)
    spawns = _spawns(document, dialect, allowed or [])
    if allowed is None and not denied:
        return Limits(None, spawns)

    forbidden: set[str] = set()
    partly_denied = []
    for name in denied:
        base, scope = _split(name, dialect)
        targets = TOOLS if base == "*" else VOCABULARIES[dialect].get(base) or CLAUDE.get(base, ())
        if base in PARTS_OF_TOOLS or base.startswith("mcp__"):
            partly_denied.append((name, PARTS_OF_TOOLS.get(base)))
        elif "task" in targets and scope and isinstance(spawns, list):
            spawns = [agent for agent in spawns if agent not in names_of(scope)] or None
        else:
            forbidden.update(targets)
            if scope and targets:
                notes.append(("tool-omitted", f"{base}, since the source denies {name}"))

    tools = _translated(allowed, forbidden, dialect, notes)
    # OMP gives every agent the MCP tools.
    notes += [("tool-denial", name) for name, whole in partly_denied if whole in (None, *tools)]
    if "task" in forbidden:
        spawns = None
    if "task" in tools and not spawns:
        tools.remove("task")
        notes.append(("task-removed", ""))
    if dialect == "copilot" and "task" not in tools:
        spawns = None  # `spawns` would bring `task` with it
    return Limits(tools, spawns)


def _is_known(word: str) -> bool:
    return any(word.lower() in names for names in (CLAUDE, COPILOT, PARTS_OF_READ))


@cache
def _split(name: str, dialect: str) -> tuple[str, str]:
    """The lower-case tool, and what its parentheses narrow it to."""
    base, bracket, scope = name.partition("(")
    base = base.strip().lower()
    toolset, _, tool = base.partition("/")
    if dialect == "copilot" and toolset in COPILOT_TOOLSETS and tool:
        base = toolset if tool == "*" else tool
    scope = scope.removesuffix(")").strip() or bracket
    return base, "" if scope in ("*", "**") else scope


def _translated(
    allowed: list[str] | None, forbidden: set[str], dialect: str, notes: Notes
) -> list[str]:
    if allowed is None:
        return [tool for tool in STANDARD_TOOLS if tool not in forbidden]
    vocabulary = VOCABULARIES[dialect]
    tools: list[str] = []
    left_over = []
    for name in allowed:
        base, scope = _split(name, dialect)
        targets = vocabulary.get(base, ())
        if targets and (not scope or targets == ("task",)):
            tools += targets
        else:
            left_over.append((name, base in PARTS_OF_READ and not scope and dialect != "omp"))
    if READING_TOOLS.intersection(tools) - forbidden and any(is_part for _, is_part in left_over):
        tools.append("read")
        left_over = [(name, is_part) for name, is_part in left_over if not is_part]
    if left_over:
        notes.append(("tool-omitted", ", ".join(name for name, _ in left_over)))
    return [tool for tool in dict.fromkeys(tools) if tool not in forbidden]


def _spawns(document: Document, dialect: str, allowed: list[str]) -> list[str] | str | None:
    targets = names_of(document.get("spawns", *(("agents",) if dialect == "copilot" else ())))
    for name in allowed:  # `Task(reviewer, tester)`
        if VOCABULARIES[dialect].get(_split(name, dialect)[0]) == ("task",):
            targets += names_of(name.partition("(")[2].removesuffix(")"))
    return "*" if "*" in targets else list(dict.fromkeys(targets)) or None
