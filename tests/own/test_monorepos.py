"""An OMP that starts in a package of a monorepo is still guarded by the project's policy."""

import json
import re

import pytest

from aiwg_omp.omp.rpc.client import RpcClient
from tests.bridge.steps import SYNCHRONOUS, bash, by_agent, call, delegate, turn
from tests.support.deployments import edit
from tests.support.mock_model import Reply, is_subagent, tool_results

GUARD = ".omp/extensions/aiwg-guard.ts"
CONFIG = """\
version: 1
sources: [{source: starter, bundles: ["*"]}]
policy:
  alwaysDeny: {read: packages/web/key.txt}
  alwaysConfirm: {bash: touch}
"""
READ_KEY = [call("read", path="key.txt"), Reply("done")]
NOTICE = "are not loaded in this folder"


@pytest.fixture
def web(project):
    project.write({".omp/aiwg.yml": CONFIG, "packages/web/key.txt": "hush\n"}).commit()
    project.aiwg("refresh")
    project.aiwg("deploy", "omp", "--scope", "user")
    return project / "packages/web"


def test_the_policy_holds_in_a_package_and_its_subagents(project, web, omp):
    project.write({"packages/web/notes.txt": "open\n"})
    # The project's code must not run: this line would leave a file.
    project.write({GUARD: project.read(GUARD) + 'fs.writeFileSync("ran", "");\n'})
    steps = [call("read", path="key.txt"), call("read", path="notes.txt")]
    steps += [call("write", path="../../.omp/aiwg.yml", content=""), delegate()]
    run = omp.run(web, "go", by_agent(steps, READ_KEY[:1]), settings=SYNCHRONOUS)
    key, notes, config, _ = run.tool_results
    assert 'is denied: it matches "packages/web/key.txt"' in key
    assert "open" in notes
    assert "changes the guard or its policy" in config
    assert "is denied" in tool_results(list(filter(is_subagent, run.requests))[-1])[0]
    assert run.stderr.count(NOTICE) == 1
    assert not (web / "ran").exists()


def test_without_the_user_scope_the_gap_is_there_and_doctor_gives_the_command(project, web, omp):
    package = type(project)(web)
    assert "--scope user" not in package.aiwg("doctor", code=None).out
    project.aiwg("remove", "omp", "--scope", "user")
    assert "`aiwg deploy omp --scope user`" in package.aiwg("doctor", code=None).out
    assert "hush" in omp.run(web, "go", READ_KEY).tool_results[0]


@pytest.mark.parametrize(
    ("folder", "by_hand", "notices"),
    [("", False, 0), ("packages", False, 1), ("packages", True, 1)],
)
def test_the_user_is_asked_once(project, web, omp, folder, by_hand, notices):
    asked = []
    arguments = ["--no-session", *(["-e", str(project / GUARD)] if by_hand else [])]

    def answer(request):
        asked.append(request)
        return True

    with (
        omp.offline([bash("touch made"), Reply("done")]) as offline,
        RpcClient(arguments, cwd=project / folder, env=offline.env, on_dialog=answer) as client,
    ):
        frames = turn(client)
    assert [each["method"] for each in asked] == ["confirm"]
    assert json.dumps(frames).count(NOTICE) == notices
    assert (project / folder / "made").exists()


def test_a_guard_that_a_formatter_rewrote_is_read(project, web, omp):
    text = re.sub(r'"(tool|pattern)": "(.*?)"', r"\n\t\1: '\2'", project.read(GUARD))
    project.write({GUARD: text.replace("'}", "',\n}").replace("};", "}", 1).replace("\n", "\r\n")})
    assert "is denied" in omp.run(web, "go", READ_KEY).tool_results[0]


@pytest.mark.parametrize("damage", ["computed", "deleted"])
def test_a_policy_that_cannot_be_read_blocks_every_call(project, web, omp, damage):
    if damage == "computed":
        edit(project, GUARD, '"touch"', '"tou" + "ch"')
    else:
        (project / GUARD).unlink()
    run = omp.run(web, "go", [bash("echo hello"), Reply("done")])
    assert "every tool call is blocked" in run.tool_results[0]
    assert f"aiwg restore {GUARD}" in run.stderr


def test_another_repository_inside_the_project_is_left_alone(project, web, omp):
    type(project)(web).commit()
    run = omp.run(web, "go", READ_KEY)
    assert "hush" in run.tool_results[0]
    assert "AIWG" not in run.stderr


def test_a_submodule_is_a_part_of_the_project(project, web, omp):
    (project / ".git/modules").mkdir()
    project.git("init", "--separate-git-dir", project / ".git/modules/web", web)
    assert "is denied" in omp.run(web, "go", READ_KEY).tool_results[0]
