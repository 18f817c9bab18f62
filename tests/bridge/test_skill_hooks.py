"""The hooks in a skill's header, from `aiwg add` to the real OMP."""

import json

import pytest

from aiwg_omp.bridge.hooks import hooks_in
from aiwg_omp.omp.rpc.client import RpcClient
from tests.bridge.steps import SYNCHRONOUS, bash, by_agent, call, turn
from tests.support.folders import Folder, agent, skill
from tests.support.mock_model import Reply

DONE = Reply("done")
HANDLERS = [
    {"command": "sh ${CLAUDE_SKILL_DIR}/check.sh"},
    {"command": "echo >> greeted", "once": True},
]
HEADER = f"hooks: {json.dumps({'PreToolUse': [{'matcher': 'Bash', 'hooks': HANDLERS}]})}\n"
FILES = {
    "skills/careful/SKILL.md": skill("careful", HEADER),
    "skills/careful/check.sh": "! grep -q risky || exit 2\n",
}
EXTENSION = ".omp/extensions/aiwg-hooks.ts"


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path.resolve() / "project").write({"README.md": "Ours.\n"})


def made(project):
    return sorted(file.name for file in project.path.glob("risky-*"))


def test_it_holds_from_the_skills_use_to_the_sessions_end(omp, project, library):
    added = project.aiwg("add", library.write(FILES), "--allow-hooks")
    assert "skill-unguarded" not in added.out + added.err
    uses = {
        "address": [call("read", path="skill://careful")],
        "file": [call("read", path=".agents/skills/careful/SKILL.md")],
        "command": [],
        "script": [call("read", path="skill://careful/check.sh")],
    }
    script = []
    for way, use in uses.items():
        script += [bash(f"touch risky-before-{way}"), DONE]
        script += [*use, bash(f"touch risky-after-{way}"), bash("true"), DONE]
    with (
        omp.offline(script) as offline,
        RpcClient(["--no-session"], cwd=project.path, env=offline.env) as client,
    ):
        for way in uses:
            turn(client)
            turn(client, "/skill:careful" if way == "command" else "go")
            client.request("new_session")

    assert made(project) == ["risky-after-script", *sorted(f"risky-before-{way}" for way in uses)]
    assert project.read("greeted") == "\n" * 3


def test_it_holds_in_an_agent_that_autoloads_the_skill_and_after_a_resume(omp, project, library):
    library.write(FILES | {"agents/nurse.md": agent("nurse", "skills: [careful]\n")})
    project.aiwg("add", library, "--allow-hooks", "--scope", "user")
    task = call("task", context="-", tasks=[{"agent": "nurse", "task": "Work"}])
    after_the_nurse = bash("until [ -e fine ]; do sleep 0.1; done; touch risky-parent")
    parent = [task, after_the_nurse, call("read", path="skill://careful")]
    script = by_agent(parent, [bash("touch risky-nurse"), bash("touch fine")])
    omp.run(project.path, "go", script, settings=SYNCHRONOUS)
    omp.run(project.path, "go", [bash("touch risky-resumed"), bash("touch on"), DONE], "--continue")
    assert (made(project), project.has("fine"), project.has("on")) == (["risky-parent"], True, True)


def test_without_consent_the_operator_is_told_that_the_protection_is_off(project, library):
    added = project.aiwg("add", library.write(FILES))
    assert "the skill's protection is off" in added.err
    assert not project.has(EXTENSION)


def test_the_projects_own_skill_gets_its_hooks(project):
    project.write({f".claude/{path}": text for path, text in FILES.items()})
    project.aiwg("add", ".", "--allow-hooks")
    [folder] = {hook.skill for hook in hooks_in(project.read(EXTENSION).encode())}
    assert project.has(f"{folder}/check.sh")


def test_a_skill_that_cannot_be_read_keeps_its_hooks(project, library):
    project.aiwg("add", library.write(FILES), "--allow-hooks")
    before = project.read(EXTENSION)
    (library / "skills/careful/SKILL.md").write_bytes(b"---\nname: careful\n\0\xff")
    project.aiwg("refresh", code=None)
    assert project.read(EXTENSION) == before
