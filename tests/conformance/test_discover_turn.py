"""In the real OMP, an agent reaches a skill that was never deployed."""

import json
import re

from tests.bridge.steps import SYNCHRONOUS, bash, call, delegate
from tests.support.mock_model import Reply, is_subagent, tool_results

SKILL = "---\ndescription: Draft release notes from merged changes\n---\n\nName each heron.\n"


def system_prompt(request):
    return json.dumps([m for m in request["messages"] if m["role"] in ("system", "developer")])


def script(request):
    """The model knows the skill's name only from what `discover` told it."""
    if is_subagent(request):
        return call("yield", data={"done": True})
    match tool_results(request):
        case []:
            return bash('aiwg discover "write the notes for a release"')
        case [found]:
            return bash(re.search(r"aiwg show .*|\Z", found)[0])
        case [_, _]:
            return delegate()
    return Reply("done")


def test_an_agent_finds_and_reads_a_skill_and_its_subagent_is_taught_how(omp, project, library):
    project.deploy(library.write({"skills/changelog-writer/SKILL.md": SKILL}), "--skills", "none")
    run = omp.run(project, "go", script, settings=SYNCHRONOUS)

    assert run.returncode == 0, run.stderr
    assert "changelog-writer" not in json.dumps(run.requests[0])
    found, shown, _ = run.tool_results
    assert "skill changelog-writer" in found
    assert SKILL.strip() in shown
    assert "aiwg discover" in system_prompt(run.requests[0])
    assert "aiwg discover" in system_prompt(next(filter(is_subagent, run.requests)))
