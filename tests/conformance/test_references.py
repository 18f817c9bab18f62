"""In the real OMP, what a library names after `add` is there."""

import json
import re

from aiwg_omp.omp.rpc.client import RpcClient
from tests.bridge.steps import SYNCHRONOUS, bash, call, turn
from tests.support.folders import agent, skill
from tests.support.mock_model import Reply, is_subagent, tool_results


def plugin(name, tools, files):
    digger = agent("digger", f"tools: {tools}\n", f"I am the digger of {name}.\n")
    own = {".claude-plugin/plugin.json": json.dumps({"name": name}), "agents/digger.md": digger}
    return {f"{name}/{path}": text for path, text in (own | files).items()}


def start(name):
    return call("task", context="None.", tasks=[{"agent": name, "task": "Do it."}])


def tools(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def obedient(request):
    """The model starts the agent that its instructions name, and knows no other name."""
    text = json.dumps(request["messages"])
    if not tool_results(request) and (named := re.search(r"subagent_type=([\w:-]+)", text)):
        return start(named[1])
    if "wait" in tools(request) and len(tool_results(request)) == 1 and "subagent_type" in text:
        return call("wait")  # on OMP 19, a subagent runs in the background
    return call("yield", data={"done": True}) if "yield" in tools(request) else Reply("done")


def test_a_command_delegates_to_a_qualified_name_and_on_to_a_prefixed_agent(omp, project, library):
    lead = "tools: Read, Agent(crew:digger)\nskills: [maps]\n"
    crew = {
        "commands/kit/review.md": "Start subagent_type=crew:lead for $ARGUMENTS.",
        "agents/lead.md": agent("lead", lead, "I lead. Start subagent_type=digger now.\n"),
        "skills/maps/SKILL.md": skill("maps", body="North is up.\n"),
    }
    library.write(plugin("alpha", "Bash", {}) | plugin("crew", "Read", crew))
    assert "task.maxRecursionDepth: 2" in project.aiwg("add", library, "--skills", "none").err

    settings = SYNCHRONOUS | {"task": {"maxRecursionDepth": 2}}
    run = omp.run(project, "/kit-review the hill", obedient, settings=settings)
    assert run.returncode == 0, run.stderr
    texts = {json.dumps(request["messages"]): request for request in run.requests}
    assert any("I lead." in text and "North is up." in text for text in texts)
    [digger] = [request for text, request in texts.items() if "I am the digger of crew" in text]
    assert "bash" not in tools(digger)
    assert not any("I am the digger of alpha" in text for text in texts)


def test_claudes_built_in_agents_start_as_omps(omp, project, library):
    library.write(
        {f"commands/{n}.md": f"subagent_type={n}" for n in ("Explore", "general-purpose")}
    )
    project.aiwg("add", library)
    for command, can_write in (("/Explore", False), ("/general-purpose", True)):
        run = omp.run(project, command, obedient, settings=SYNCHRONOUS)
        assert ("edit" in tools(next(filter(is_subagent, run.requests)))) == can_write


def test_a_hidden_skill_is_found_and_its_script_runs(omp, project, library):
    text = "---\ndescription: Count the herons on a lake\n---\nRun scripts/count.sh.\n"
    library.write(
        {"skills/census/SKILL.md": text, "skills/census/scripts/count.sh": "echo 7 herons"}
    )
    project.aiwg("add", library, "--skills", "hidden")

    def script(request):
        results = tool_results(request)
        if not results:
            return bash('aiwg discover "count herons"')
        url = re.search(r"skill://[\w-]+|\Z", results[0])[0]
        steps = [call("read", path=url), bash(f'sh "$(realpath {url}/scripts/count.sh)"')]
        return [*steps, Reply("done")][len(results) - 1]

    run = omp.run(project, "go", script)
    assert "census" not in json.dumps(run.requests[0])
    _, read, ran = run.tool_results
    assert ("Run scripts/count.sh" in read, "7 herons" in ran) == (True, True)

    with (
        omp.offline([Reply("done")]) as offline,
        RpcClient(["--no-session"], cwd=project, env=offline.env) as client,
    ):
        turn(client, "/skill:census the pond")  # print mode has no such commands
    assert "Run scripts/count.sh" in json.dumps(offline.model.requests[-1]["messages"])
