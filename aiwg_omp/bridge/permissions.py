"""Claude Code's permission rules, such as `Bash(git push:*)`, as the guard's patterns. Pure."""

import re

from aiwg_omp.bridge.checks import pattern_fault
from aiwg_omp.bridge.policy import Rule

_RULE = re.compile(r"(?P<tool>[\w*.-]+)\s*(?:\((?P<scope>.*)\))?", re.DOTALL)
_BASH_PARAMETER = re.compile(r"(?:run_in_background|timeout|dangerouslyDisableSandbox)\s*:")
_EDITING_TOOLS = [("edit", "*"), ("write", "*"), ("ast_edit", "*")]
# By a tool's name in lower case, the tools and patterns that stand for every use of it.
_WHOLE_TOOLS = {
    "*": [("*", "*")],
    "bash": [("bash", "*")],
    "read": [("read", "*")],
    "edit": _EDITING_TOOLS,
    "multiedit": _EDITING_TOOLS,
    "write": [("write", "*")],
    "notebookedit": [("write", "*.ipynb")],
    "grep": [("grep", "*")],
    "glob": [("glob", "*")],
    "webfetch": [("read", "domain:*")],
    "websearch": [("web_search", "*")],
    "agent": [("task", "*")],
    "task": [("task", "*")],
    "skill": [("read", "skill://*")],
    "todowrite": [("todo", "*")],
    "askuserquestion": [("ask", "*")],
}
# Those whose parentheses hold a path. A pattern under `write` holds for every tool that writes.
_PATH_TOOLS = {
    **dict.fromkeys(("edit", "multiedit", "write", "notebookedit"), "write"),
    **{tool: tool for tool in ("read", "grep", "glob")},
}
# Claude Code's own agents, which OMP does not have under these names.
_CLAUDES_AGENTS = ("explore", "plan", "general-purpose")
_MCP_NAME_KEPT = 55  # OMP cuts a name of more than 64 characters here, and adds a hash


class NoPattern(Exception):
    """The guard cannot do what this rule asks. The message says why."""


def rules_for(permission: str) -> list[Rule]:
    """Raises NoPattern."""
    permission = permission.replace("\N{NO-BREAK SPACE}", " ").strip()
    parsed = _RULE.fullmatch(permission)
    if not parsed:
        raise NoPattern("it is not of the form Tool or Tool(pattern)")
    patterns = _patterns(parsed["tool"].lower(), (parsed["scope"] or "").strip())
    for tool, pattern in patterns:
        if fault := pattern_fault(tool, pattern):
            raise NoPattern(f"it {fault[0]}")
    return [Rule(tool, pattern, permission) for tool, pattern in patterns]


def _patterns(tool: str, scope: str) -> list[tuple[str, str]]:
    if scope in ("", "*") and tool.startswith("mcp__"):
        return [(name, "*") for name in _mcp_names(tool)]
    if tool not in _WHOLE_TOOLS and not tool.startswith("mcp__"):
        raise NoPattern("OMP has no such tool")
    if scope in ("", "*"):
        return _WHOLE_TOOLS[tool]
    if tool in _PATH_TOOLS:
        return [(_PATH_TOOLS[tool], _path_pattern(scope))]
    if tool == "bash" and not _BASH_PARAMETER.match(scope):
        return [("bash", re.sub(r"\\([()])", r"\1", scope))]
    if tool == "webfetch" and re.fullmatch(r"domain:\s*[\w*.-]+", scope):
        return [("read", scope)]
    is_agent = re.fullmatch(r"[\w*.-]+", scope) and scope.lower() not in _CLAUDES_AGENTS
    if tool in ("agent", "task") and is_agent:
        # The project's agent has the prefix if a library's agent has its name.
        return [("task", f"agent:{prefix}{scope}") for prefix in ("", "project-")]
    if tool == "skill":
        return [("read", "skill://" + re.sub(r"[ :]\*$", "", scope).lstrip("/"))]
    raise NoPattern("the guard cannot limit this tool in that way")


def _path_pattern(path: str) -> str:
    """Claude Code starts `/x` at the project and `//x` at the disk's root, the guard `/x` there."""
    if path.startswith("//"):
        return path[1:]
    if path.startswith("/"):
        return f".{path}"
    # `./x` is `x`, and as in .gitignore one name counts at any depth, also as `x/**`.
    path = path.removeprefix("./") or "."
    is_one_folder = re.fullmatch(r"(?!\.\.?/)[^/~]+/\*\*", path)
    return f"**/{path}" if is_one_folder else path


def _mcp_names(name: str) -> list[str]:
    """OMP's names for `mcp__server` or `mcp__server__tool`. OMP 18 drops their digits too."""
    server, _, tool = name.removeprefix("mcp__").partition("__")
    if server == "*" and not tool:
        return ["mcp__*"]
    names = []
    for dropped in (r"[^a-z0-9*]+", r"[^a-z*]+"):
        first, last = (re.sub(dropped, "_", part).strip("_") for part in (server, tool or "*"))
        whole = f"mcp__{first or 'server'}_{last.removeprefix(f'{first}_') or 'tool'}"
        names.append(whole if len(whole) <= 64 else f"{whole[:_MCP_NAME_KEPT]}*")
    return list(dict.fromkeys(names))
