"""What other harnesses call OMP's tools."""

from collections.abc import Iterable
from typing import NamedTuple

from aiwg_omp.sources.dialects import COMMON_TOOLS, COPILOT_TOOLS, Dialect, Vocabulary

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


def read_tools(entries: Iterable[str], dialect: Dialect) -> list[Tool]:
    if dialect.tools is not COMMON_TOOLS:
        return [_tool(entry, dialect.tools) for entry in entries]
    # One name that only Copilot has shows whose `edit`, `search` and `github` the list means.
    # Claude Code's names start with a capital, and keep their meaning beside Copilot's.
    tools = [_tool(entry, COMMON_TOOLS) for entry in entries]
    if not any(_is_only_copilots(tool) for tool in tools):
        return tools
    return [
        tool if tool.in_omp and tool.typed[0].isupper() else _tool(tool.typed, COPILOT_TOOLS)
        for tool in tools
    ]


def _is_only_copilots(tool: Tool) -> bool:
    return not tool.in_omp and bool(_tool(tool.typed, COPILOT_TOOLS).in_omp)


def in_any_vocabulary(entry: str) -> Tool:
    tool = _tool(entry, COMMON_TOOLS)
    return tool if tool.in_omp else _tool(entry, COPILOT_TOOLS)


def is_known(word: str) -> bool:
    return any(word.lower() in names for names in (COMMON_TOOLS, COPILOT_TOOLS, PARTS_OF_READ))


def _tool(entry: str, vocabulary: Vocabulary) -> Tool:
    name, scope = _split(entry)
    toolset, _, member = name.partition("/")
    if vocabulary is COPILOT_TOOLS and toolset in COPILOT_TOOLSETS and member:
        name = toolset if member == "*" else member
    return Tool(entry, name, scope, vocabulary.get(name, ()))


def _split(entry: str) -> tuple[str, str]:
    name, bracket, scope = entry.partition("(")
    scope = scope.removesuffix(")").strip() or bracket
    return name.strip().lower().removeprefix("#"), "" if scope in ("*", "**") else scope
