"""OMP's names for the tools of the MCP servers that are deployed with an agent."""

import re
from collections.abc import Iterable, Sequence


def split_server_tools(
    entries: Iterable[str], servers: Sequence[tuple[str, str]]
) -> tuple[list[str], list[str]]:
    """The servers' tools under OMP's names, and the other entries of a tool list.

    An entry for a whole server needs no name, because OMP gives every agent the MCP tools.
    """
    renamed, others = [], []
    for entry in entries:
        fitting = [each for each in servers if f"{entry}__".startswith(each[0])]
        if not fitting:
            others.append(entry)
            continue
        prefix, server = fitting[0]
        tool = entry[len(prefix) :]
        if tool and "*" not in tool:
            start = f"{_plain(server)}_"
            renamed.append(f"mcp__{start}{_plain(tool).removeprefix(start)}")
    return list(dict.fromkeys(renamed)), others


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
