"""Anthropic's own plugins, unmodified, in the real OMP."""

import json
import re
import shutil

import pytest

from aiwg_omp.bridge.hooks import parse_hooks
from tests.bridge.hook_steps import times_in
from tests.bridge.steps import bash, call, edit_in
from tests.support.mock_model import Reply, tool_results

RULE = "---\nname: {0}\nenabled: true\nevent: {0}\naction: block\nconditions:\n{1}---\nNot that.\n"
CONDITION = "  - field: {}\n    operator: regex_match\n    pattern: {}\n"


@pytest.fixture
def plugin(corpora, project, hooks):
    def deploy(name):
        root = f".omp/aiwg/{name}"
        shutil.copytree(corpora / "claude-official" / "plugins" / name, project / root)
        section = json.loads((project / root / "hooks" / "hooks.json").read_text())["hooks"]
        parsed = parse_hooks(section, "hooks.json", bundle=name, root=root)
        assert parsed.not_carried == ()
        hooks(*parsed.hooks)
        return project / root

    return deploy


def test_hookify_blocks_a_command_a_write_and_an_edit(omp, project, plugin):
    folder = plugin("hookify")
    files = sorted(folder.rglob("*"))
    (project / ".claude").mkdir()
    for event, condition in {"bash": ("command", "denied"), "file": ("content", "^new")}.items():
        rule = RULE.format(event, CONDITION.format(*condition))
        (project / ".claude" / f"hookify.{event}.local.md").write_text(rule)
    (project / "a.txt").write_text("old\n")

    def script(request):
        results = tool_results(request)
        [tag] = re.findall(r"#(\w{4})\]", "".join(results[:1])) or [""]
        steps = [
            call("read", path="a.txt:1"),
            bash("touch denied"),
            call("write", path="b.txt", content="new"),
            call("edit", **edit_in("hashline", omp)("a.txt", tag)),
            bash("touch fine"),
            Reply("done"),
        ]
        return steps[len(results)]

    run = omp.run(project, "go", script)
    assert ["Not that." in each for each in run.tool_results] == [False, True, True, True, False]
    assert sorted(file.name for file in project.iterdir() if file.is_file()) == ["a.txt", "fine"]
    assert (project / "a.txt").read_text() == "old\n"
    assert sorted(folder.rglob("*")) == files


@pytest.mark.skipif(not shutil.which("jq"), reason="the plugin needs jq")
def test_ralph_loop_loops_until_its_promise(omp, project, plugin):
    setup = plugin("ralph-loop") / "scripts" / "setup-ralph-loop.sh"
    script = [
        bash(f"bash {setup} Polish it --completion-promise SHINY"),
        *map(Reply, ("one", "two", "<promise>SHINY</promise>", "too far")),
    ]
    run = omp.run(project, "go", script)
    assert len(run.requests) == 4
    assert "Polish it" in json.dumps(run.requests[-1]["messages"][-1])
    assert not (project / ".claude" / "ralph-loop.local.md").exists()


def test_explanatory_output_style_adds_its_text_once(omp, project, plugin):
    plugin("explanatory-output-style")
    first = omp.run(project, "go", [bash("true"), Reply("done")])
    second = omp.run(project, "again", [Reply("done")], "--continue")
    requests = first.requests + second.requests
    assert [times_in(each, "output style mode") for each in requests] == [1, 1, 1]
