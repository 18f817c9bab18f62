"""What our TypeScript takes for granted about OMP, compared with the installed OMP."""

import json
import re
import subprocess
from pathlib import Path

from aiwg_omp import bridge
from aiwg_omp.bridge import hooks
from aiwg_omp.bridge.permissions import rules_for
from tests.bridge.steps import EDIT_MODES

OURS = Path(bridge.__file__).parent
# Their arguments name no file and no command, so the guard needs no case for them.
PLAIN_TOOLS = {
    *("checkpoint", "rewind", "context_notes", "new_context", "security_scan", "web_search"),
    *("memory_edit", "retain", "recall", "reflect", "learn", "manage_skill", "wait"),
}
EVENTS_SINCE_19 = {"tool_call_final", "before_subagent_spawn", "session_clear", "assistant_message"}


def source_of(omp, file):
    return omp.modules / "@oh-my-pi" / "pi-coding-agent" / "src" / file


def value_in(omp, file, expression):
    """`it` in the expression is that module of OMP."""
    code = f"const it = await import(process.argv[1]); console.log(JSON.stringify({expression}))"
    with omp.offline() as offline:
        command = [omp.bun, "-e", code, source_of(omp, file)]
        return json.loads(subprocess.check_output(command, env=offline.env, timeout=60))


def test_the_guard_knows_what_each_built_in_tool_does(omp):
    omps = {*value_in(omp, "tools/builtin-names.ts", "it.BUILTIN_TOOL_NAMES"), "yield"}
    cases = set(re.findall(r'case "(\w+)"', (OURS / "guard/effects.ts").read_text()))
    assert omps - cases - PLAIN_TOOLS == set()
    assert cases - omps == ({"hub"} if omp.major >= 19 else {"find", "gitlab"})


def test_each_edit_mode_is_tested(omp):
    file = "edit/settings.ts" if omp.major >= 19 else "utils/edit-mode.ts"
    assert set(value_in(omp, file, "it.EDIT_MODES")) == set(EDIT_MODES)


def test_omp_has_each_event_that_we_listen_to(omp):
    types = source_of(omp, "extensibility/extensions/types.ts").read_text()
    omps = set(re.findall(r'\bon\(\s*event: "([\w.]+)"', types))
    text = "".join(file.read_text() for file in OURS.rglob("*.ts"))
    ours = set(re.findall(r'(?:pi\.on\(|\(\s*pi,)\s*"(\w+)"', text))
    assert ours - omps == (set() if omp.major >= 19 else EVENTS_SINCE_19)


def test_we_know_how_long_omp_waits_for_a_handler(omp):
    runner = source_of(omp, "extensibility/extensions/runner.ts").read_text()
    limits = dict(re.findall(r"const (\w+)_HANDLER_TIMEOUT_MS = (\d+)_000;", runner))
    assert {name: int(seconds) for name, seconds in limits.items()} == {
        "EXTENSION": hooks.MAX_SECONDS,
        "SESSION_SHUTDOWN": hooks.MAX_SECONDS_AT_EXIT,
    }


def test_a_permission_rule_has_omps_name_for_a_servers_tool(omp):
    pairs = [("my-db", "get-Rows"), ("context7", "v2_docs"), ("tracker", "tracker_close")]
    naming = f"{json.dumps(pairs)}.map(pair => it.createMCPToolName(...pair))"
    names = value_in(omp, "mcp/tool-bridge.ts", naming)
    for (server, tool), name in zip(pairs, names, strict=True):
        assert name in [rule.tool for rule in rules_for(f"mcp__{server}__{tool}")]
