"""`status` and `diff`."""

import os
import shlex
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.deployments import (
    AGENT_RECEIPTS,
    CONTEXT,
    HELPER,
    PACK,
    START,
    edit,
    helper_source,
    stamps,
    start,
    states,
)
from tests.support.folders import agent


def test_all_is_well_in_one_line(deployed):
    result = deployed.aiwg("status", "--strict")
    assert (result.out.count("\n"), result.err) == (1, "")
    assert result.out.endswith(": all current.\n")
    assert deployed.aiwg("diff").out == ""


def test_the_states_are_told_apart_and_nothing_is_written(deployed, stocked):
    stocked.write(helper_source(first="newer"))
    stocked.write({"rules/style.md": "# Style\n\nNewer.\n", "agents/late.md": agent("late")})
    deployed.write({HELPER: "mine\n", ".omp/prompts/ship.md": "mine\n", ".omp/agents/late.md": "x"})
    (deployed / f"{PACK}/references/list.md").unlink()
    expected = {
        ".omp/rules/style.md": "outdated",
        ".omp/prompts/ship.md": "edited",
        HELPER: "edited-and-outdated",
        f"{PACK}/references/list.md": "missing",
        ".omp/agents/late.md": "blocked",
    }
    before = stamps(deployed)
    assert states(deployed) == expected
    *lines, summary = map(str.strip, deployed.aiwg("status").out.splitlines())
    assert lines == [f"{state.replace('-', ' ')}  {path}" for path, state in expected.items()]
    assert summary.endswith("Run `aiwg refresh` and `aiwg merge`.")
    assert stamps(deployed) == before


def test_check_fails_on_drift_and_strict_also_on_edits(deployed, stocked):
    def codes():
        flags = ([], ["--check"], ["--strict"])
        return [deployed.aiwg("status", *flag, code=None).code for flag in flags]

    stocked.write(helper_source(first="newer"))
    assert codes() == [0, 1, 1]
    deployed.aiwg("refresh")
    assert codes() == [0, 0, 0]
    edit(deployed, HELPER, "five", "mine")
    assert codes() == [0, 0, 1]


def test_the_pre_commit_hook_fails_on_drift(deployed, stocked):
    hooks = YAML(typ="safe").load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
    [hook] = [each for each in hooks if each["id"] == "aiwg-status"]
    _, *command = shlex.split(hook["entry"])
    assert (hook["pass_filenames"], hook["always_run"]) == (False, True)
    deployed.aiwg(*command)
    stocked.write(helper_source(first="newer"))
    deployed.aiwg(*command, code=1)


def test_the_probe_always_answers(project, stocked):
    def probe(*options):
        answer = project.aiwg("status", "--probe", "--json", "--provider", "omp", *options).json
        assert answer["schema"] == "aiwg.status.probe.v1"
        return answer["status"], answer["engaged"], answer["checks"]["malformed_config"]

    assert probe() == ("not-configured", False, False)
    project.deploy(stocked)
    assert probe() == probe("--bundle", "library") == ("ready", True, False)
    assert probe("--bundle", "sdlc") == ("not-configured", False, False)
    (project / HELPER).unlink()
    assert probe() == ("partial", True, False)
    project.write({".omp/aiwg.yml": "sources: [\n"})
    assert probe() == ("needs-repair", False, True)
    project.write({AGENT_RECEIPTS: "{"})
    assert probe() == ("needs-repair", False, False)


def changed_lines(diff):
    return [line for line in diff.splitlines()[2:] if line[0] in "+-"]


def test_diff_shows_the_edit_and_the_update_apart(deployed, stocked):
    edit(deployed, HELPER, "five", "mine")
    edit(deployed, CONTEXT, START, f"outside\n{START}\ninside")
    stocked.write(helper_source(first="newer"))
    block, helper = deployed.aiwg("diff", "--json").json["files"]
    assert (changed_lines(block["edit"]), block["update"]) == (["+inside"], "")
    assert changed_lines(helper["edit"]) == ["-five", "+mine"]
    assert changed_lines(helper["update"]) == ["-one", "+newer"]
    assert deployed.aiwg("diff", HELPER).out == helper["edit"] + helper["update"]
    assert HELPER in deployed.aiwg("diff", ".omp/agents/helpr.md", code=1).err


def test_diff_shows_binary_and_control_bytes_as_words(deployed):
    deployed.write({HELPER: "\x1b[2Jmine\n", f"{PACK}/references/list.md": b"\0\1"})
    out = deployed.aiwg("diff").out
    assert "+\\x1b[2Jmine" in out
    assert "list.md: deployed and yours are binary" in out


def test_diff_is_coloured_on_a_terminal(deployed):
    edit(deployed, HELPER, "five", "mine")
    screen, terminal = os.openpty()
    start(deployed, "diff", stdout=terminal).communicate()
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b"\x1b[32m+mine" in shown
    assert b"\x1b[31m-five" in shown
