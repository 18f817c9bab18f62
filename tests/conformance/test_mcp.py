"""The real OMP starts a server that aiwg injected."""

import re
import sys
from pathlib import Path

import pytest

from tests.support.folders import agent
from tests.support.mock_model import Reply, is_subagent

SERVER = Path(__file__).with_name("notes_server.py")
TOOL = "mcp__notes_read_note"


def test_omp_lists_and_calls_the_tool_of_an_injected_server(project, omp):
    definition = ["--command", sys.executable, "--arg", SERVER, "--env", "NOTE=${MY_NOTE}"]
    project.aiwg("mcp", "add", "notes", *definition)
    project.aiwg("mcp", "inject")
    assert "${MY_NOTE}" in project.read(".omp/mcp.json")

    def model(request):
        # OMP gives a server a quarter of a second, and adds a slower one's tools later.
        if len(request["messages"]) > 40 or "The note" in str(request["messages"]):
            return Reply("done")
        if TOOL not in str(request):
            return Reply(tool="bash", args={"command": "true"}, delay=0.25)
        # From OMP 19 on, a server's tool is a command of the shell.
        return Reply(tool=TOOL) if omp.major < 19 else Reply(tool="bash", args={"command": TOOL})

    run = omp.run(project, "Read the note", model, env={"MY_NOTE": "milk"})
    assert run.tool_results[-1].startswith("The note: milk")


def test_an_agent_is_offered_only_the_servers_that_its_list_names(project, library, omp):
    if omp.major < 19:
        pytest.skip("OMP 18 has no way to keep a server from an agent")
    for name in ("notes", "other"):
        project.aiwg(
            "mcp", "add", name, "--command", sys.executable, "--arg", SERVER, "--arg", name
        )
    project.aiwg("mcp", "inject")
    lists = {"reader": "Read", "noter": "Read, mcp__notes__read_note"}
    library.write({f"agents/{n}.md": agent(n, f"tools: {lists[n]}\n", f"I-AM-{n}") for n in lists})
    project.aiwg("add", library)
    offered, started = {}, []

    def model(request):
        if is_subagent(request):
            [name] = re.findall(r"I-AM-(\w+)", str(request["messages"][0]))
            offered[name] = set(re.findall(r"mcp__\w+_read_note", str(request)))
            return Reply("done")
        if len(offered) == len(lists) or len(request["messages"]) > 60:
            return Reply("done")
        if started or not all(f"mcp__{name}_" in str(request) for name in ("notes", "other")):
            return Reply(tool="bash", args={"command": "true"}, delay=0.25)
        started.append(True)
        tasks = [{"agent": name, "task": "Look.", "solutionSpace": "one"} for name in lists]
        return Reply(tool="task", args={"context": "None.", "tasks": tasks})

    omp.run(project, "go", model)
    assert offered == {"reader": set(), "noter": {TOOL}}
