"""What other harnesses call OMP's tools."""

from collections.abc import Iterable
from typing import NamedTuple

from aiwg_omp.markdown.referred import SPAWNING_TOOLS
from aiwg_omp.omp.names import TOOL_ALIASES, TOOLS

# By a tool's name in lower case, the OMP tools that do its work.
Vocabulary = dict[str, tuple[str, ...]]


def _by_name(names_by_tools: dict[tuple[str, ...], tuple[str, ...]]) -> Vocabulary:
    return {name.lower(): tools for tools, names in names_by_tools.items() for name in names}


OMP: Vocabulary = TOOL_ALIASES | {tool: (tool,) for tool in TOOLS}
# Claude Code's, OpenCode's, Gemini's and pi's names, none of which has two meanings.
COMMON = OMP | _by_name(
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
COPILOT = _by_name(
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
COPILOT_TOOLSETS = frozenset({"read", "search", "edit", "execute", "runcommands", "web", "agent"})

# OMP does these with `read`, which also opens every file.
PARTS_OF_READ = frozenset(
    {"webfetch", "web_fetch", "fetch", "ls", "list", "list_directory", "skill", "notebookread"}
)
# What an agent with only a deny list starts from. It leaves out `eval` and `hub`, which run code.
STANDARD_TOOLS = ("read", "write", "edit", "bash", "grep", "glob", "web_search", "todo")


class Tool(NamedTuple):
    """One entry of a tool list."""

    typed: str
    name: str  # in lower case, without its scope or Copilot's tool set
    scope: str  # what its parentheses narrow it to
    in_omp: tuple[str, ...]


def read_tools(entries: Iterable[str], dialect: str) -> list[Tool]:
    if dialect == "omp":
        return [_tool(entry, OMP) for entry in entries]
    if dialect == "copilot":
        return [_tool(entry, COPILOT) for entry in entries]
    # One name that only Copilot has shows whose `edit`, `search` and `github` the list means.
    # Claude Code's names start with a capital, and keep their meaning beside Copilot's.
    tools = [_tool(entry, COMMON) for entry in entries]
    if not any(_is_only_copilots(tool) for tool in tools):
        return tools
    return [
        tool if tool.in_omp and tool.typed[0].isupper() else _tool(tool.typed, COPILOT)
        for tool in tools
    ]


def _is_only_copilots(tool: Tool) -> bool:
    return not tool.in_omp and bool(_tool(tool.typed, COPILOT).in_omp)


def in_any_vocabulary(entry: str) -> Tool:
    tool = _tool(entry, COMMON)
    return tool if tool.in_omp else _tool(entry, COPILOT)


def is_known(word: str) -> bool:
    return any(word.lower() in names for names in (COMMON, COPILOT, PARTS_OF_READ))


def _tool(entry: str, vocabulary: Vocabulary) -> Tool:
    name, scope = _split(entry)
    toolset, _, member = name.partition("/")
    if vocabulary is COPILOT and toolset in COPILOT_TOOLSETS and member:
        name = toolset if member == "*" else member
    return Tool(entry, name, scope, vocabulary.get(name, ()))


def _split(entry: str) -> tuple[str, str]:
    name, bracket, scope = entry.partition("(")
    scope = scope.removesuffix(")").strip() or bracket
    return name.strip().lower().removeprefix("#"), "" if scope in ("*", "**") else scope
