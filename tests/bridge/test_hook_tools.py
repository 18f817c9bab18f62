"""Hooks around tool calls, in the real OMP."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from aiwg_omp.bridge.hooks import Names
from tests.bridge.hook_steps import KIT, answers, hook, notices, prints, recorder, seen, times_in
from tests.bridge.steps import (
    EDIT_MODES,
    SYNCHRONOUS,
    bash,
    by_agent,
    call,
    delegate,
    edit_in,
    finish,
    optional_tool,
    turn,
)
from tests.support.folders import Folder, skill
from tests.support.mock_model import Reply, is_subagent, tool_results

DONE = Reply("done")


def calls_seen(project, event):
    return [(each["tool_name"], each["tool_input"]) for each in seen(project, event)]


def test_a_hook_sees_claudes_names_and_inputs(omp, project, hooks):
    hooks(*map(recorder, ("PreToolUse", "PostToolUse", "PostToolUseFailure")))
    script = [
        call("write", path="a.txt", content="one\ntwo\n"),
        call("read", path="a.txt:1-2"),
        call("grep", pattern="one", path="a.txt"),
        call("glob", path="*.txt"),
        call("bash", command="echo hello", timeout=5),
        call("write", path="agent://nobody", content="hello"),
        bash("exit 3"),
    ]
    omp.run(project, "go", [*script, DONE])

    file = str(project / "a.txt")
    expected = [
        ("Write", {"file_path": file, "content": "one\ntwo\n"}),
        ("Read", {"file_path": file, "offset": 1, "limit": 2}),
        ("Grep", {"pattern": "one", "path": file}),
        ("Glob", {"pattern": "*.txt"}),
        ("Bash", {"command": "echo hello", "timeout": 5000}),
        ("SendMessage", {"path": "agent://nobody", "content": "hello"}),
        ("Bash", {"command": "exit 3"}),
    ]
    assert calls_seen(project, "PreToolUse") == expected
    assert calls_seen(project, "PostToolUse") == expected[:-2]
    assert calls_seen(project, "PostToolUseFailure") == expected[-2:]
    assert "hello" in seen(project, "PostToolUse")[-1]["tool_response"]["stdout"]


def test_a_bash_hook_sees_what_a_cell_runs_and_commits(omp, project, hooks):
    hooks(hook("PreToolUse", "cat >> seen.jsonl; exit 2", matcher="Bash"))
    cells = {
        "out = sh(\"echo 'a, b'\", timeout=5)\nprint('done')": ["echo 'a, b'"],
        "line = 'ls -l'\nsh(line)\nsh(computed())\n!pwd": ["pwd", "ls -l"],
        "subprocess.run(['echo', 'a b'], encoding='utf-8')": ["echo 'a b'"],
        "d = await commit.draft()\nawait d.commit('Fix it', ['- a'], no_verify=True)": [
            "git commit --no-verify -m 'Fix it'"
        ],
    }
    script = [call("eval", language="py", code=code) for code in cells]
    script += [
        call("eval", language="js", code="await sh`touch made`; print('ls')"),
        call("eval", language="js", code="print('touch ' + 6 * 7)"),
    ]
    *blocked, computed = omp.run(project, "go", [*script, DONE]).tool_results

    assert blocked == ["The PreToolUse hook of kit blocked this."] * 5
    assert "touch 42" in computed
    commands = [tool_input["command"] for _, tool_input in calls_seen(project, "PreToolUse")]
    assert sorted(commands) == sorted(sum(cells.values(), ["touch made"]))


def test_a_block_holds_for_each_file_of_a_list(omp, project, hooks):
    hooks(hook("PreToolUse", "! grep -q '/key.txt\"' || exit 2", matcher="Read|Grep"))
    for name, text in {"key.txt": "hidden", "a.txt": "open", "a key.txt": "open"}.items():
        (project / name).write_text(text)
    lists = ["key.txt, a.txt", "key.txt a.txt", "a.txt:1-1,key.txt", "a key.txt,key.txt"]
    script = [call("read", path=path) for path in lists]
    script += [call("grep", pattern="hid", path=lists[0]), call("read", path="a key.txt")]
    *blocked, with_space = omp.run(project, "go", [*script, DONE]).tool_results
    assert blocked == ["The PreToolUse hook of kit blocked this."] * 5
    assert "open" in with_space


@pytest.mark.parametrize("mode", EDIT_MODES)
def test_an_edit_looks_the_same_in_each_mode(omp, project, hooks, mode):
    hooks(recorder("PreToolUse", matcher="Edit|Write"), recorder("PostToolUse", matcher="^Ed"))
    (project / "a.txt").write_text("old\n")

    def script(request):
        results = tool_results(request)
        [tag] = re.findall(r"#(\w{4})\]", "".join(results[:1])) or [""]
        edit = call("edit", **edit_in(mode, omp)("a.txt", tag))
        return [call("read", path="a.txt:1"), edit, DONE][len(results)]

    omp.run(project, "go", script, settings={"edit": {"mode": mode}})
    assert (project / "a.txt").read_text() == "new\n"
    inputs = [each["tool_input"] for each in seen(project)]
    texts = [(each["file_path"], each["old_string"], each["new_string"]) for each in inputs]
    assert texts == [(str(project / "a.txt"), "old", "new")] * 2


def test_each_kind_of_answer_has_its_effect(session, project, hooks):
    def on(name, command, event="PreToolUse"):
        return hook(event, command, matcher="Bash", condition=f"Bash(touch {name}*)")

    hooks(
        on("exit", "echo by exit code >&2; exit 2"),
        on("json", answers(permissionDecision="deny", permissionDecisionReason="by JSON")),
        on("json", answers(permissionDecision="allow")),
        on("ask", answers(permissionDecision="ask", permissionDecisionReason="Sure?")),
        on("before", answers(updatedInput={"command": "touch after"})),
        on("noted", answers(additionalContext="note before")),
        on("noted", prints(decision="block", reason="note after"), "PostToolUse"),
        on("noted", prints(systemMessage="for the \x1b[2Juser")),
        on("hidden", answers(updatedToolOutput={"stdout": "replaced"}), "PostToolUse"),
        on("last", prints(**{"continue": False, "stopReason": "enough"})),
    )
    names = ["exit", "json", "ask-yes", "ask-no", "before", "noted", "hidden", "last", "never"]
    script = [bash(f"true && A=1 touch {name}") for name in names]
    with session(script, on_dialog=lambda ask: "ask-yes" in ask["message"]) as (client, model):
        frames = turn(client)

    made = sorted(file.name for file in project.iterdir() if file.is_file())
    assert made == ["after", "ask-yes", "hidden", "noted"]
    results = tool_results(model.requests[-1])
    assert results[:2] == ["by exit code", "by JSON"]
    assert re.search(r"note before\s+note after", results[5])
    assert results[6] == "replaced"
    assert notices(frames) == ["for the [2Juser", "AIWG hooks: the run was ended: enough"]


def test_a_bad_hook_blocks_nothing_and_the_user_is_told(omp, project, hooks):
    faults = {
        hook("PreToolUse", "(sleep 2; touch survived) & sleep 60", timeout=0.3): "after 0.3 s",
        hook("PreToolUse", "echo broken >&2; exit 1"): "exit code 1: broken",
        hook("PreToolUse", "kill -KILL $$"): "ended by SIGKILL",
        hook("PreToolUse", "yes"): "output did not end",
        hook("PreToolUse", "echo '{oops'"): "JSON that cannot be read",
        hook("PreToolUse", "no-such-program", args=()): "could not start",
        hook("PreToolUse", "exit 2", matcher="(Write"): "not a regular expression",
    }
    only_write = [each._replace(matcher=each.matcher or "Write") for each in faults]
    leaves_a_process = hook("PreToolUse", "sleep 3 &", matcher="Write", timeout=2)
    hooks(*only_write, leaves_a_process)
    script = [
        call("read", path="file://a b/%"),
        call("write", path="big", content="x" * 300_000),
        bash("sleep 2"),
        DONE,
    ]
    run = omp.run(project, "go", script)

    assert (run.returncode, run.stdout.strip()) == (0, "done")
    assert [file.name for file in project.iterdir() if file.is_file()] == ["big"]
    assert [fault for fault in faults.values() if fault not in run.stderr] == []
    assert "after 2 s" not in run.stderr


def test_a_hook_has_its_own_timeout_and_not_omps(omp, project, hooks, monkeypatch):
    """Both limits are scaled down from 30 seconds."""
    monkeypatch.setattr("aiwg_omp.bridge.hooks.HANDLER_SECONDS", 0.2)
    refuses_once = "sleep 0.5; [ -e asked ] || { touch asked; echo go on >&2; exit 2; }"
    hooks(
        hook("PreToolUse", "sleep 1.5; exit 2", condition="Bash(touch refused)", timeout=9),
        hook("PreToolUse", "sleep 1.5", condition="Bash(touch allowed)", timeout=9),
        hook("Stop", refuses_once, timeout=9),
    )
    script = [bash("touch refused"), bash("touch allowed"), DONE, bash("touch more"), DONE]
    settings = {"extensionHandlers": {"toolCallTimeoutMs": 1200}}
    run = omp.run(project, "go", script, settings=settings)
    assert run.tool_results[0] == "The PreToolUse hook of kit blocked this."
    made = sorted(file.name for file in project.iterdir() if file.is_file())
    assert made == ["allowed", "asked", "more"]


def test_a_block_holds_in_a_subagent_whose_end_a_hook_can_refuse(omp, project, hooks):
    once = "grep -q '\"stop_hook_active\":true' || { echo not yet >&2; exit 2; }"
    hooks(
        hook("PreToolUse", "echo refused >&2; exit 2", matcher="Bash"),
        hook("SubagentStop", once, matcher="general-purpose"),
        recorder("PreToolUse", matcher="Task"),
        *map(recorder, ("SessionStart", "UserPromptSubmit", "SubagentStop", "Stop", "SessionEnd")),
    )
    steps = iter([lambda _: bash("touch child"), lambda request: finish(request, "too-early")])
    parent = iter([delegate()])

    def script(request):
        if is_subagent(request):
            return next(steps, lambda request: finish(request, "well-done"))(request)
        return next(parent, DONE)

    run = omp.run(project, "go", script, settings=SYNCHRONOUS)

    last = [*filter(is_subagent, run.requests)][-1]
    assert (tool_results(last)[0], times_in(last, "not yet")) == ("refused", 1)
    assert [times_in(run.requests[-1], text) > 0 for text in ("too-early", "well-done")] == [
        False,
        True,
    ]
    assert [each["hook_event_name"] for each in seen(project)] == [
        *("SessionStart", "UserPromptSubmit", "PreToolUse", "SubagentStop", "SubagentStop"),
        *("Stop", "SessionEnd"),
    ]
    assert "too-early" in seen(project, "SubagentStop")[0]["last_assistant_message"]
    assert seen(project, "PreToolUse")[0]["tool_input"]["subagent_type"] == "general-purpose"
    assert len({each["session_id"] for each in seen(project)}) == 1


@pytest.mark.parametrize(("is_there", "made"), [(True, ["parent", "select"]), (False, ["parent"])])
def test_a_hook_guards_only_its_agent_and_fails_closed(omp, project, hooks, is_there, made):
    hooks(hook("PreToolUse", "${CLAUDE_PLUGIN_ROOT}/check.sh", matcher="Bash", agent="sql"))
    (project / ".omp" / "agents").mkdir()
    (project / ".omp/agents/sql.md").write_text(
        "---\nname: sql\ndescription: Queries\ntools: [bash]\n---\nQuery.\n"
    )
    if is_there:
        (project / KIT / "check.sh").write_text("#!/bin/sh\ngrep -q 'touch select' || exit 2\n")
        (project / KIT / "check.sh").chmod(0o755)
    task = call("task", context="A test.", tasks=[{"agent": "sql", "task": "Go."}])
    script = by_agent([bash("touch parent"), task], [bash("touch select"), bash("touch drop")])
    omp.run(project, "go", script, settings=SYNCHRONOUS)
    assert sorted(file.name for file in project.iterdir() if file.is_file()) == made


WHERE = """
import { appendFileSync } from "node:fs";
export default pi => pi.on("session_start", () => appendFileSync("threads", `${Bun.isMainThread}`));
"""


def test_the_guard_and_the_hooks_hold_in_worker_threads(omp, session, project, hooks, guard):
    if omp.major < 19:
        pytest.skip("OMP 18 has one thread")
    guard(alwaysDeny={"bash": "touch denied"}).with_name("where.ts").write_text(WHERE)
    Folder(project).write({".agents/skills/careful/SKILL.md": skill("careful")})
    refuses = "cat >> seen.jsonl; echo $WORD >&2; exit 2"
    hooks(
        hook("SessionStart", 'echo "export WORD=refused" >> "$CLAUDE_ENV_FILE"'),
        hook("PreToolUse", refuses, condition="Bash(ls)", skill=".agents/skills/careful"),
        hook("SubagentStop", prints(systemMessage="one is done")),
        recorder("SessionStart"),
    )
    crowd = call("task", context="A test.", tasks=[{"task": "Go."}] * 10)
    parent = iter([call("read", path="skill://careful"), crowd])
    finished = []

    def script(request):
        if not is_subagent(request):
            return next(parent, DONE)
        results = tool_results(request)
        if len(results) == 2:
            finished.append(results)
        return [bash("touch denied"), bash("ls"), DONE][len(results)]

    with session(script) as (client, _):
        frames = turn(client)

    assert "false" in (project / "threads").read_text()
    assert [("is denied" in first, second) for first, second in finished] == [
        (True, "refused")
    ] * 10
    assert notices(frames).count("one is done") == 10
    [(_, transcript)] = {(each["session_id"], each["transcript_path"]) for each in seen(project)}
    assert not Path(transcript).parent.exists()


SERVER = """
import json, sys
tool = {"name": "get-Rows", "inputSchema": {"type": "object"}}
for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "tools": [tool],
              "serverInfo": {"name": "db", "version": "1"}, "content": []}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_a_matcher_finds_a_servers_tool_by_claudes_name(omp, project, hooks):
    hooks(
        recorder("PreToolUse", matcher="mcp__plugin_kit_db__get-Rows"),
        recorder("PostToolUse", matcher="mcp__kit-db__.*"),
        names=Names(servers={"mcp__plugin_kit_db__": "kit-db"}),
    )
    server = {"command": "python3", "args": ["-c", SERVER]}
    (project / ".omp/mcp.json").write_text(json.dumps({"mcpServers": {"kit-db": server}}))

    def until_the_server_is_up(request):
        if seen(project) or len(tool_results(request)) > 50:
            return DONE
        return replace(optional_tool(omp, "mcp__kit_db_get_rows"), delay=0.1)

    omp.run(project, "go", until_the_server_is_up)
    names = [each["tool_name"] for each in seen(project)]
    assert names == ["mcp__plugin_kit_db__get_rows", "mcp__kit_db__get_rows"]
