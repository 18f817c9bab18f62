import subprocess
import sys

import pytest

from aiwg_omp.bridge.hooks import Hook, Limit, parse_hooks
from aiwg_omp.errors import AiwgError


def parse(section, **options):
    return parse_hooks(section, "hooks.json", bundle="kit", root="r", **options)


def one(event, matcher="", **handler):
    return {
        event: [{"matcher": matcher, "hooks": [{"type": "command", "command": "a", **handler}]}]
    }


def test_a_command_hook_becomes_a_record():
    handler = {"args": ["-x", 1], "timeout": 90, "if": "Bash(git *)", "async": True}
    expected = Hook("PreToolUse", "a", "kit", "r", "Bash", ("-x", "1"), 90, "Bash(git *)", True)
    assert parse(one("PreToolUse", "Bash", **handler)) == ((expected,), ())
    assert parse(None) == parse({"Stop": None}) == ((), ())


def test_a_timeout_may_be_written_as_text():
    assert parse(one("Stop", timeout="90")) == ((Hook("Stop", "a", "kit", "r", timeout=90),), ())


def test_only_a_skills_hook_can_run_once():
    [[of_skill], _], [[other], _] = (parse(one("Stop", once=True), skill=s) for s in ("s/a", ""))
    assert (of_skill.skill, of_skill.once, other.once) == ("s/a", True, False)


def test_in_an_agents_header_stop_is_the_end_of_that_agent():
    hooks, not_carried = parse(one("Stop") | one("SessionStart"), agent="sql")
    assert [(hook.event, hook.agent) for hook in hooks] == [("SubagentStop", "sql")]
    assert not_carried == (("SessionStart", "", Limit.AGENT_EVENT),)


@pytest.mark.parametrize(
    ("section", "limit"),
    [
        (one("Notification"), Limit.EVENT),
        (one("Stop", type="prompt", command=None), Limit.TYPE),
        (one("Stop", shell="powershell"), Limit.SHELL),
        (one("Stop", args=["${user_config.key}"]), Limit.OPTION),
        (one("Stop", **{"if": "Bash"}), Limit.CONDITION),
        (one("Stop", timeout=601), Limit.TIMEOUT),
        (one("PostToolUse", timeout=31), Limit.TIMEOUT),
        (one("SessionEnd", timeout=10), Limit.TIMEOUT),
        (one("Stop", asyncRewake=True), Limit.REWAKE),
    ],
)
def test_what_cannot_be_carried_is_named(section, limit):
    hooks, [not_carried] = parse(section)
    assert not_carried.limit == limit
    assert bool(hooks) == not_carried.still_runs


@pytest.mark.parametrize(
    ("section", "key"),
    [
        ("./hooks.json", "hooks:"),
        ({"Stop": {"hooks": []}}, "hooks.Stop:"),
        ({"Stop": [{"type": "command", "command": "a"}]}, "hooks.Stop.hooks:"),
        (one("Stop", ["Bash"]), "matcher"),
        (one("Stop", command=" "), "command"),
        (one("Stop", args="a b"), "args"),
        (one("Stop", timeout="soon"), "timeout"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(section, key):
    with pytest.raises(AiwgError, match=f"^hooks.json: .*{key}"):
        parse(section)


def test_the_records_need_no_template_engine():
    code = "import sys, aiwg_omp.bridge.hooks; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
