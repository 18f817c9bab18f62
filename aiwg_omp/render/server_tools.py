"""The MCP servers that an agent gets. In OMP only the key `mcp` limits them, never `tools`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from aiwg_omp.diagnostics import Note
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes
from aiwg_omp.render.tool_names import COPILOT_TOOLSETS, in_any_vocabulary

# How Claude Code, pi, Copilot and OpenCode name a server, or one of its tools.
_SPELLINGS = (
    r"mcp__(?P<server>.+?)(?:__(?P<tool>.*))?",
    r"mcp:(?P<server>[^/]+)(?:/(?P<tool>.*))?",
    r"#?(?P<server>[\w.-]+)/(?P<tool>[\w*.-]+)",
    r"(?P<server>[\w-]+)_(?P<tool>\*)",
)
_EDITORS_OWN = COPILOT_TOOLSETS | {"vscode", "browser"}  # these tool sets are no servers


class ServerTool(NamedTuple):
    typed: str
    server: str  # as it is deployed; it may be a pattern
    tool: str  # empty for the whole server


def split_server_tools(entries: Iterable[str], job: Job) -> tuple[list[ServerTool], list[str]]:
    """The entries of a tool list that are about servers, and the others."""
    read = [(entry, _server_tool(entry, job)) for entry in entries]
    return [tool for _, tool in read if tool], [entry for entry, tool in read if not tool]


def _server_tool(entry: str, job: Job) -> ServerTool | None:
    match = next(filter(None, (re.fullmatch(each, entry) for each in _SPELLINGS)), None)
    if not match or in_any_vocabulary(entry).in_omp:
        return None
    if not entry.startswith("mcp") and match["server"].lower() in _EDITORS_OWN:
        return None
    tool = match["tool"] or ""
    server = "*" if entry == "mcp_*" else deployed_server(match["server"], job)
    return ServerTool(entry, server, "" if "*" in tool else tool)


def deployed_server(name: str, job: Job) -> str:
    """A server that no bundle brings is one of the operator's, and keeps its name."""
    return dict(job.servers).get(f"mcp__{name}__", name)


def granted_servers(
    allowed: list[ServerTool] | None, denied: list[ServerTool], job: Job, notes: Notes
) -> list[str] | None:
    """None stands for all. OMP cannot deny a part of a server, so then the whole of it goes."""
    wanted = ["*"] if allowed is None else [each.server for each in allowed]
    if "*" in wanted and not denied:
        return None
    deployed = [name for _, name in job.servers]
    named = [
        name
        for pattern in wanted
        for name in (deployed if "*" in pattern else [pattern])
        if fnmatchcase(name, pattern)
    ]
    for denial in denied:
        kept = [name for name in named if not fnmatchcase(name, denial.server)]
        if denial.tool and kept != named:
            cause = f"since the source denies {denial.typed}"
            notes.append(Note("tool-omitted", f"the server {denial.server}, {cause}"))
        named = kept
    if "*" in wanted and not any(each.server == "*" and not each.tool for each in denied):
        # `mcp` lists what is allowed, and the operator's own servers are not known here.
        notes.append(
            Note("tool-omitted", f"your own servers, since the source denies {denied[0].typed}")
        )
    return list(dict.fromkeys(named))
