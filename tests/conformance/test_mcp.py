"""The real OMP starts a server that aiwg injected."""

import sys
from pathlib import Path

from tests.support.mock_model import Reply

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
        if TOOL not in str(request["messages"][0]):
            return Reply(tool="bash", args={"command": "true"}, delay=0.25)
        return Reply(tool=TOOL)

    run = omp.run(project, "Read the note", model, env={"MY_NOTE": "milk"})
    assert "Read the note" in str(run.requests[-1]["messages"][0])  # the tool's description
    assert run.tool_results[-1] == "The note: milk"
