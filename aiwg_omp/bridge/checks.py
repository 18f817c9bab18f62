"""Deploy-time checks of tool names and patterns. A rule that can never match protects nothing."""

import re
import shlex
from difflib import get_close_matches

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.names import OPTIONAL_TOOLS, TOOLS

_PATH_TOOLS = ("read", "write", "edit", "grep", "glob", "find", "ast_grep", "ast_edit")
# Keyed without case or separators, so that `WebSearch` is `web_search`.
_SPELLINGS = {name.replace("_", ""): name for name in TOOLS | OPTIONAL_TOOLS} | {"search": "grep"}
# What other agents call these tools.
_FOREIGN = {
    **dict.fromkeys(("sh", "shell", "exec", "terminal", "command", "commands"), "bash"),
    **dict.fromkeys(("multiedit", "applypatch", "notebookedit", "editfile"), "edit"),
    **dict.fromkeys(("webfetch", "fetch", "readfile"), "read"),
    **dict.fromkeys(("writefile", "path", "paths"), "write"),
    "python": "eval",
}


def checked_tool(name: object, where: str) -> str:
    """OMP's name for a tool. Extensions and MCP servers add tools, so others pass as they are."""
    if not isinstance(name, str) or not re.fullmatch(r"[\w.*-]+", name):
        raise AiwgError(f"{where}: not a tool name", "use a name such as bash, write or mcp__db_*")
    folded = name.lower().replace("_", "").replace("-", "")
    if folded in _SPELLINGS:
        return _SPELLINGS[folded]
    if "*" in name or name.startswith("mcp__"):
        return name
    close = [_SPELLINGS[match] for match in get_close_matches(folded, _SPELLINGS, 1, 0.75)]
    if meant := _FOREIGN.get(folded) or next(iter(close), None):
        raise AiwgError(
            f"{where}: OMP has no tool of this name",
            f"did you mean {meant}? If an extension adds it, write {name}*",
        )
    return name


def checked_pattern(tool: str, pattern: object, where: str) -> str:
    if not isinstance(pattern, str) or not pattern.strip():
        raise AiwgError(
            f"{where}: expected a pattern, found {pattern or 'nothing'}",
            'put each pattern in quotes; "*" stands for every call',
        )
    pattern = pattern.strip()
    if fault := pattern_fault(tool, pattern):
        raise AiwgError(f"{where}: {pattern!r} {fault[0]}", fault[1])
    return pattern


def pattern_fault(tool: str, pattern: str) -> tuple[str, str] | None:
    """What is wrong with a pattern, and the way out."""
    if "\n" in pattern:
        return "spans several lines", "make it a list, with one pattern to an item"
    if re.search(r"[\u2018-\u201f]", pattern):
        return "has curly quotes", 'type straight quotes ("), or * where the text has a curly one'
    if pattern.startswith("^") or any(mark in pattern for mark in (r"\s", r"\b", r"\.", ".*$")):
        return (
            "looks like a regular expression",
            "write plain text with * for anything, and / in paths",
        )
    if pattern.startswith("!"):
        return "is an exception, which the guard does not have", "list only what should match"
    if pattern.lower() in ("true", "false", "yes", "no", "all"):
        return "would match only that word", 'write "*" for every call, or delete the line'
    if (tool == "bash" or tool in _PATH_TOOLS) and ", " in pattern and pattern[0] != "*":
        return "looks like several patterns", "make it a list, or write * for the comma"
    if tool == "bash":
        return _command_fault(pattern)
    if tool in _PATH_TOOLS and any(pattern.count(a) != pattern.count(b) for a, b in ("[]", "{}")):
        return "has an unclosed bracket", "close it"
    return None


def _command_fault(pattern: str) -> tuple[str, str] | None:
    lexer = shlex.shlex(pattern, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return "has an unclosed quote or escape", "write it as you would in a shell"
    if not any(word.strip("|&;") for word in words):
        return "names no command", "start it with a program, such as git"
    if any(word and not word.strip("<>()&") and word.strip("&") for word in words):
        return (
            "has a redirection or parentheses",
            "name only the command; list a file under write or read to guard redirections",
        )
    return None
