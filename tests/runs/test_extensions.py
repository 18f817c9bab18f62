"""A run has all the code that limits the owner's own OMP, or it does not start."""

import json
import subprocess

import psutil
import pytest

from tests.runs.owner import DONE, bash
from tests.support.folders import Folder
from tests.support.mock_model import Reply, tool_results


def blocker(word):
    return f"""export default pi => pi.on("tool_call", ({{ input }}) =>
      input.command === "touch {word}" ? {{ block: true, reason: "no {word}" }} : undefined);"""


def package(*files):
    return json.dumps({"version": "1.0.0", "omp": {"extensions": files}})


def plugin(code):
    return {
        ".omp/plugins/package.json": '{"dependencies": {"mine": "1.0.0"}}',
        ".omp/plugins/node_modules/mine/package.json": package("main.ts"),
        ".omp/plugins/node_modules/mine/main.ts": code,
    }


def test_the_owners_blocking_code_is_in_force_wherever_omp_finds_it(owner, project, home):
    words = ("hook", "declared", "listed", "plugin", "pattern")
    patterns = [{"match": "touch pattern", "approval": "deny"}]
    me = owner(
        [*(bash(f"touch {word}") for word in (*words, "allowed")), DONE],
        settings={"extensions": ["~/listed.ts"], "bash": {"patterns": patterns}},
    )
    (home / ".omp/agent/config.yml").rename(home / ".omp/agent/config.yaml")
    project.write(
        {
            ".omp/hooks/pre/hook.ts": blocker("hook"),
            ".omp/extensions/mine/package.json": package("src/declared.ts"),
            ".omp/extensions/mine/src/declared.ts": blocker("declared"),
        }
    )
    Folder(home).write({"listed.ts": blocker("listed")} | plugin(blocker("plugin")))
    started = me.auto("start", "x", "--wait")
    assert [word for word in (*words, "allowed") if project.has(word)] == ["allowed"]
    assert "declared.ts, hook.ts, listed.ts" in started.err
    assert "OMP's bash.patterns: deny touch pattern" in started.err


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({".omp/hooks/pre/bad.ts": "export default ("}, "bad.ts"),
        ({".omp/config.yml": "extensions: [./moved.ts]\n"}, "moved.ts"),
        ({}, "Failed to load extension"),
    ],
    ids=["hook", "missing file", "a plugin, which only OMP knows of"],
)
def test_code_that_does_not_load_keeps_the_run_from_starting(owner, project, home, files, named):
    project.write(files)
    if not files:
        Folder(home).write(plugin("export default ("))
    me = owner([DONE])
    assert named in me.auto("start", "x", code=1).err
    assert me.model.requests == []


def test_a_project_that_omp_is_told_to_distrust_gets_no_run(fake, home):
    me = fake()
    me.env |= {"OMP_UNTRUSTED_PROJECT": "1", "VERSION": "19.9.4"}
    assert "OMP_UNTRUSTED_PROJECT is set" in me.auto("start", "x", code=1).err
    assert not (home / "session").exists()


def test_the_built_in_rules_hold_with_no_guard_deployed(owner, omp, home):
    """The guard that the run's OMP has loaded is asked for its decision. Nothing is run."""
    me = owner([Reply(delay=300)])
    supervisor = psutil.Process(me.show(me.start())["supervisor"]["pid"])
    loaded = [word for child in supervisor.children() for word in child.cmdline()]
    (guard,) = (word for word in loaded if word.endswith("guard.ts"))
    ask = """const { decide, POLICY } = await import(process.env.GUARD);
      const place = { cwd: process.cwd(), home: process.env.HOME };
      console.log(decide(POLICY, "bash", { command: "rm -rf ~" }, place).verdict);"""
    env = me.env | {"GUARD": guard}
    assert subprocess.check_output([omp.bun, "-e", ask], cwd=home, env=env, timeout=60) == b"deny\n"


@pytest.mark.parametrize("deployed", [False, True])
def test_an_eval_cell_that_starts_a_program_does_not_wait(owner, project, deployed):
    project.commit()
    if deployed:
        project.aiwg("deploy", "omp", "--policy", "guard")
    code = 'String(require("child_process").execSync("git status"))'
    me = owner([Reply(tool="eval", args={"language": "js", "code": code}), DONE])
    me.auto("wait", me.start(), "--timeout", 60)
    assert "On branch main" in str(tool_results(me.model.requests[-1]))


def test_a_blocked_prompt_ends_the_run_but_a_slow_hook_does_not(owner, project):
    hook = """export default pi => pi.on("before_agent_start", async ({ prompt }, ctx) => {
      if (!prompt.includes("Go on")) return void (await Bun.sleep(4000));
      ctx.ui.notify("not after ten", "error");
      ctx.abort();
    });"""
    project.write({".omp/extensions/curfew.ts": hook})
    me = owner([Reply("STATUS: continue")])
    run = me.finish(code=1)
    assert run["reason"] == "an extension blocked the prompt of turn 2: not after ten"
    assert len(me.model.requests) == 1
