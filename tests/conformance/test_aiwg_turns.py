"""AIWG's own content at work in the real OMP."""

import json
import re

import pytest

from tests.bridge.steps import SYNCHRONOUS, bash, by_agent, call
from tests.support.aiwg_root import FILES, RISKS, SDLC
from tests.support.folders import Folder
from tests.support.mock_model import Reply, is_subagent, tool_results

HAZARD = "Rank each hazard"


@pytest.fixture
def root(tmp_path):
    """Its path needs quotes in a shell."""
    return Folder(tmp_path / "it's $& aiwg").write(FILES)


def programs(folder, **scripts):
    """A folder for the PATH."""
    Folder(folder).write({name: f"#!/bin/sh\n{text}\n" for name, text in scripts.items()})
    for name in scripts:
        (folder / name).chmod(0o755)
    return folder


def obey_the_prompt(request):
    if tool_results(request):
        return Reply("done")
    typed = re.search(r"(?:Run|Read) `(.*?)`", json.dumps(request["messages"][-1]))[1]
    return call("read", path=typed) if typed.startswith("skill://") else bash(typed)


@pytest.mark.parametrize("options", [(), ("--copy-all",)], ids=["in its source", "deployed"])
def test_a_slash_command_leads_to_the_skills_text(omp, project, root, options):
    project.deploy(root, "sdlc", *options)
    run = omp.run(project, "/intake-wizard a $1 shop {{x}} --fast", obey_the_prompt)

    assert run.returncode == 0, run.stderr
    assert "a $1 shop {{x}} --fast" in json.dumps(run.requests[0]["messages"][-1])
    assert "Ask about herons." in run.tool_results[0]


def test_aiwg_root_opens_in_bash_and_for_a_subagent_that_has_no_bash(omp, project, root):
    core = {"care.md": "---\nactivation: core\n---\nCare.\n\nLong.", "care.core.md": "In brief."}
    root.write({f"{SDLC}/rules/{name}": text for name, text in core.items()})
    project.deploy(root, "sdlc")
    parent = [
        bash(f'cat "$AIWG_ROOT/{RISKS}" "@${{AIWG_ROOT}}/{RISKS}"; echo \'see @$AIWG_ROOT/x\''),
        call("grep", pattern="hazard", path=f"$AIWG_ROOT/{SDLC}/templates"),
        call("read", path="rule://care"),
        call("task", context="A test.", tasks=[{"agent": "scribe", "task": "Read it."}]),
    ]
    subagent = [call("read", path=f"@$AIWG_ROOT/{RISKS}")]
    run = omp.run(project, "go", by_agent(parent, subagent), settings=SYNCHRONOUS)

    in_bash, found, rule, _ = run.tool_results
    assert in_bash.count(HAZARD) == 2 and "see @$AIWG_ROOT/x" in in_bash
    assert HAZARD in found
    first = json.dumps(run.requests[0])
    assert "In brief." in first and "Long." not in first and "Long." in rule
    last = [request for request in run.requests if is_subagent(request)][-1]
    assert "bash" not in [tool["function"]["name"] for tool in last["tools"]]
    assert HAZARD in tool_results(last)[0]


def test_a_path_without_the_variable_opens_unless_the_project_has_that_folder(omp, project, root):
    project.deploy(root, "sdlc")
    script = [
        call("read", path=f"@{RISKS}"),
        call("grep", pattern="hazard", path=f"{SDLC}/templates"),
        call("write", path=RISKS, content="The project's own.\n"),
        call("read", path=RISKS),
        Reply("done"),
    ]
    read, found, _, own = omp.run(project, "go", script).tool_results
    assert HAZARD in read and HAZARD in found
    assert "The project's own." in own
    assert HAZARD in root.read(RISKS)


def test_the_guard_judges_the_resolved_path(omp, project, root):
    secret = root.write({"private/plan.md": "Not for agents.\n"}) / "private"
    project.deploy(root, "sdlc")
    policy = {"policy": {"alwaysDeny": {"read": [f"{secret.resolve()}/**"]}}}
    config = project.read(".omp/aiwg.yml") + f"policy: {json.dumps(policy['policy'])}\n"
    project.write({".omp/aiwg.yml": config}).aiwg("refresh")
    script = [
        call("read", path="$AIWG_ROOT/private/plan.md"),
        bash('cat "$AIWG_ROOT/private/plan.md"'),
        call("read", path=f"$AIWG_ROOT/{RISKS}"),
        Reply("done"),
    ]
    read, in_bash, allowed = omp.run(project, "go", script).tool_results
    assert "is denied" in read and "is denied" in in_bash
    assert HAZARD in allowed


def test_aiwg_is_asked_only_for_such_a_path_and_its_failure_blocks_nothing(
    omp, project, root, tmp_path
):
    project.deploy(root, "sdlc")
    log = tmp_path / "asked"
    broken = programs(tmp_path / "bin", **{"aiwg-omp": f"echo asked >> '{log}'; exit 127"})
    script = [bash("echo plain"), bash('echo "[$AIWG_ROOT]"'), Reply("done")]
    run = omp.run(project, "go", script, env={"PATH": f"{broken}:{omp.bin.parent}:/usr/bin:/bin"})
    assert "plain" in run.tool_results[0] and "[]" in run.tool_results[1]
    assert log.read_text() == "asked\n"
