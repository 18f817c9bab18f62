"""An agent's tool limits in OMP's names. The result is never wider than the source."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from typing import NamedTuple

from aiwg_omp.diagnostics import Note, note_on
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.omp.kinds import AGENT
from aiwg_omp.render.job import Job
from aiwg_omp.render.server_tools import granted_servers, split_server_tools
from aiwg_omp.render.text import Notes
from aiwg_omp.render.tool_lists import declared_tools
from aiwg_omp.render.tool_names import (
    PARTS_OF_READ,
    STANDARD_TOOLS,
    Tool,
    in_any_vocabulary,
    read_tools,
)
from aiwg_omp.sources.dialects import COMMON_TOOLS, Dialect
from aiwg_omp.sources.referred import spawn_targets

READING_TOOLS = frozenset({"read", "grep"})
# Denying one of these cannot be done without taking a whole tool that the source allows.
PARTS_OF_TOOLS = {**dict.fromkeys(PARTS_OF_READ, "read"), "notebookedit": "edit"}


class Limits(NamedTuple):
    tools: list[str] | None  # None leaves the agent OMP's whole set
    spawns: list[str] | str | None
    servers: list[str] | None = None  # None leaves it all MCP servers


class Denials(NamedTuple):
    tools: set[str]  # OMP's
    parts: list[Tool]  # what no OMP tool list can deny by itself
    agents: set[str]  # as typed in `Task(a, b)`


def tool_limits(
    document: Document, job: Job, notes: Notes, unguarded: Collection[str] = ()
) -> Limits:
    """`unguarded` holds the tools that must go, because their hook does not run."""
    allowed, denied = declared_tools(document, job.dialect, notes)
    targets = spawn_targets(document, job.dialect, allowed or ())
    spawns = [job.deployed_name(AGENT.name, name) for name in targets]
    if allowed is None and not denied and not unguarded:
        return Limits(None, _as_spawns(spawns))

    denied_of_servers, denied = split_server_tools(denied, job)
    unguarded_parts = sorted(PARTS_OF_READ.intersection(unguarded))
    denials = _denials(read_tools([*denied, *unguarded_parts], job.dialect), spawns, notes)
    if allowed is None:
        tools = [tool for tool in STANDARD_TOOLS if tool not in denials.tools]
        servers = granted_servers(None, denied_of_servers, job, notes)
    else:
        of_servers, others = split_server_tools(allowed, job)
        tools = _translated(read_tools(others, job.dialect), denials, job.dialect, notes)
        servers = granted_servers(of_servers, denied_of_servers, job, notes)
    if left_out := [tool for tool in tools if tool in unguarded]:
        notes.append(note_on("tool-unguarded", left_out))
        tools = [tool for tool in tools if tool not in unguarded]
    for part in denials.parts:
        if part.name not in PARTS_OF_TOOLS or PARTS_OF_TOOLS[part.name] in tools:
            notes.append(Note("tool-denial", part.typed))

    barred = {job.deployed_name(AGENT.name, name) for name in denials.agents} | {
        job.deployed_name(AGENT.name, name)
        for name in targets
        if any(_may_mean(denial, name) for denial in denials.agents)
    }
    spawns = [agent for agent in spawns if agent not in barred]
    if "task" in tools and not spawns:
        tools.remove("task")
        notes.append(Note("task-removed"))
    lacks_task = job.dialect.lists_agents and "task" not in tools
    if lacks_task or "task" in denials.tools or "task" in unguarded:
        spawns = []  # `spawns` would bring `task` with it
    return Limits(tools, _as_spawns(spawns), servers)


def _denials(denied: list[Tool], spawns: list[str], notes: Notes) -> Denials:
    denials = Denials(tools=set(), parts=[], agents=set())
    for tool in denied:
        taken = _taken_by_denial(tool)
        # OMP has no limit on the folders that a tool reaches.
        if tool.name in PARTS_OF_TOOLS or tool.name == "external_directory":
            denials.parts.append(tool)
        elif "task" in taken and tool.scope and spawns and "*" not in spawns:
            denials.agents.update(names_of(tool.scope))
        else:
            denials.tools.update(taken)
            if tool.scope and taken:
                notes.append(
                    Note("tool-omitted", f"{tool.name}, since the source denies {tool.typed}")
                )
    return denials


def _may_mean(denial: str, target: str) -> bool:
    """A name with no plugin before it may be any plugin's."""
    denied_plugin, _, denied_name = denial.lower().rpartition(":")
    plugin, _, name = target.lower().rpartition(":")
    is_other_plugin = plugin and denied_plugin and not fnmatchcase(plugin, denied_plugin)
    return fnmatchcase(name, denied_name) and not is_other_plugin


def _as_spawns(agents: list[str]) -> list[str] | str | None:
    return "*" if "*" in agents else list(dict.fromkeys(agents)) or None


def _taken_by_denial(tool: Tool) -> set[str]:
    if known := tool.in_omp or in_any_vocabulary(tool.typed).in_omp:
        return set(known)
    # `*`, `todo*`, or names that something other than a comma separates: `Bash|Write`.
    words = re.findall(r"\w+", tool.name)
    names = [name for name in COMMON_TOOLS if name in words or fnmatchcase(name, tool.name)]
    return {taken for name in names for taken in COMMON_TOOLS[name]}


def _translated(allowed: list[Tool], denials: Denials, dialect: Dialect, notes: Notes) -> list[str]:
    tools: list[str] = []
    left_over: list[Tool] = []
    for tool in allowed:
        if tool.in_omp and (not tool.scope or tool.in_omp == ("task",)):
            tools += tool.in_omp
        else:
            left_over.append(tool)
    open_parts = PARTS_OF_READ - {part.name for part in denials.parts}
    parts = [tool for tool in left_over if tool.name in open_parts and not tool.scope]
    if parts and not dialect.is_native and READING_TOOLS.intersection(tools) - denials.tools:
        tools.append("read")
        left_over = [tool for tool in left_over if tool not in parts]
    if left_over:
        notes.append(note_on("tool-omitted", (tool.typed for tool in left_over)))
    return [tool for tool in dict.fromkeys(tools) if tool not in denials.tools]
