import subprocess

import pytest

from aiwg_omp import bridge
from aiwg_omp.bridge.policy import Policy, Rule, parse_policy
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.names import TOOLS


def parse(**section):
    return parse_policy(section, ".omp/aiwg.yml")


def test_it_reads_what_people_type():
    policy = parse(
        mode="guard",
        alwaysDeny={"Bash": " git push ", "bash": ["git push", "curl | sh"], "write": []},
        alwaysConfirm={"WebSearch": "*", "search": "keys/", "mcp__db_*": "DROP", "deploy": "*"},
    )
    assert policy.deny == (Rule("bash", "git push"), Rule("bash", "curl | sh"))
    assert [rule.tool for rule in policy.confirm] == ["web_search", "grep", "mcp__db_*", "deploy"]
    assert parse(alwaysDeny=None, alwaysConfirm=[]) == parse() == Policy()


@pytest.mark.parametrize(
    ("section", "message", "hint"),
    [
        ({"alwaysdeny": {}}, "policy.alwaysdeny: unknown key", "alwaysDeny"),
        ({"alwaysDeny": ["rm"]}, "policy.alwaysDeny: expected patterns under", "bash"),
        ({"alwaysDeny": {"bsah": "rm"}}, "policy.alwaysDeny.bsah: OMP has no tool", "mean bash"),
        ({"alwaysDeny": {"Shell": "rm"}}, "policy.alwaysDeny.Shell", "mean bash"),
        ({"alwaysDeny": {"reader": "x"}}, "policy.alwaysDeny.reader", "write reader*"),
        ({"alwaysDeny": {"git push": None}}, "not a tool name", "bash"),
        ({"alwaysDeny": {7: "x"}}, "not a tool name", "bash"),
        ({"alwaysConfirm": {"eval": None}}, "policy.alwaysConfirm.eval: expected", "every call"),
        ({"alwaysConfirm": {"eval": "true"}}, "only that word", "every call"),
        ({"alwaysDeny": {"bash": "git push, npm publish"}}, "several patterns", "list"),
        ({"alwaysDeny": {"bash": [{"echo a": "b"}]}}, "expected a pattern", "quotes"),
        ({"alwaysDeny": {"bash": [" "]}}, "expected a pattern", "quotes"),
        ({"alwaysDeny": {"bash": "a\nb"}}, "several lines", "list"),
        ({"alwaysDeny": {"bash": r"rm\s+-rf"}}, "regular expression", "plain text"),
        ({"alwaysDeny": {"bash": "echo 'a"}}, "unclosed quote", "shell"),
        ({"alwaysDeny": {"bash": "\u201cgit push\u201d"}}, "curly quotes", "straight"),
        ({"alwaysConfirm": {"write": ["\u2018.env\u2019"]}}, "curly quotes", "straight"),
        ({"alwaysDeny": {"bash": "&&"}}, "names no command", "program"),
        ({"alwaysDeny": {"bash": "echo > .env"}}, "redirection", "under write"),
        ({"alwaysDeny": {"write": "*.{pem,key"}}, "unclosed bracket", "close"),
        ({"alwaysDeny": {"write": "!.env.example"}}, "exception", "only"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_way_out(section, message, hint):
    with pytest.raises(AiwgError) as caught:
        parse(**section)
    assert caught.value.message.startswith(".omp/aiwg.yml: policy.")
    assert message in caught.value.message
    assert hint in caught.value.hint


def test_a_crlf_checkout_deploys_the_same_bytes(tmp_path, monkeypatch):
    source = bridge.bridge_source()
    (tmp_path / "handlers").mkdir()
    for name in (bridge.BRIDGE_FILE, "typed-quotes.ts", "handlers/register.ts"):
        (tmp_path / name).write_bytes(bridge.typescript(name).encode().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(bridge, "__file__", str(tmp_path / "__init__.py"))
    assert bridge.bridge_source() == source


def test_we_know_each_of_omps_built_in_tools(omp):
    names = omp.modules / "@oh-my-pi/pi-coding-agent/src/tools/builtin-names.ts"
    code = f"console.log(...(await import({str(names)!r})).BUILTIN_TOOL_NAMES)"
    with omp.offline() as offline:
        tools = subprocess.check_output([omp.bun, "-e", code], env=offline.env, text=True).split()
    assert {"bash"} <= set(tools) <= TOOLS
