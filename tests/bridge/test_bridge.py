"""The bridge, in the real OMP."""

import json
import time

import pytest

from aiwg_omp.bridge import BRIDGE_FILE
from aiwg_omp.omp.rpc.client import ends_turn
from tests.bridge.hook_steps import notices
from tests.bridge.steps import SYNCHRONOUS, bash, by_agent, call, delegate, turn, until
from tests.support.mock_model import Reply, is_subagent, tool_results


def consumer(extensions, body, name="consumer.ts"):
    (extensions / name).write_text(f"""\
import {{ appendFileSync }} from "node:fs";
import {{ registerAiwgHandler, registerAiwgTool }} from "./{BRIDGE_FILE}";
const note = text => appendFileSync("notes", text + "\\n");
export default function (pi) {{
{body}
}}
""")
    return extensions / name


def notes(project):
    file = project / "notes"
    return file.read_text().splitlines() if file.exists() else []


def wait_for_note(project, text):
    deadline = time.monotonic() + 30
    while text not in notes(project):
        assert time.monotonic() < deadline, f"no {text!r} in {notes(project)}"
        time.sleep(0.05)


NO_FORBIDDEN_FILES = """
registerAiwgHandler(pi, "tool_call", ({ input }) => {
  if (input.command?.includes("forbidden")) return { block: true, reason: "not on my watch" };
});
registerAiwgHandler(pi, "session_shutdown", () => note("shutdown"));
"""


@pytest.mark.parametrize("order", [1, -1], ids=["bridge first", "consumer first"])
def test_a_block_holds_in_a_subagent_and_after_its_shutdown(session, project, extensions, order):
    files = [extensions / BRIDGE_FILE, consumer(extensions, NO_FORBIDDEN_FILES)][::order]
    explicitly = ["--no-extensions", *(arg for file in files for arg in ("-e", str(file)))]
    script = by_agent(
        parent=[
            *(bash("touch forbidden-parent"), delegate(), Reply("done")),
            *(bash("touch forbidden-later"), bash("touch fine-later")),
        ],
        subagent=[bash("touch forbidden-child"), bash("touch fine-child")],
    )
    settings = {**SYNCHRONOUS, "task": {"agentIdleTtlMs": 300}}
    with session(script, *explicitly, settings=settings) as (client, model):
        turn(client)
        wait_for_note(project, "shutdown")
        turn(client)
        commands = client.request("get_available_commands")["commands"]

    assert "aiwg-bridge-status" in [command["name"] for command in commands]
    assert sorted(file.name for file in project.glob("f*")) == ["fine-child", "fine-later"]
    parent = tool_results(model.requests[-1])
    child = tool_results([*filter(is_subagent, model.requests)][-1])
    assert [parent[0], child[0], parent[2]] == ["not on my watch"] * 3


def test_the_bridge_alone_blocks_nothing(omp, project, extensions):
    (project / "build").mkdir()
    script = [
        bash("rm -rf build"),
        call("write", path=".env.local", content="A=1"),
        call("eval", language="js", code='Bun.spawnSync(["touch", "from-eval"])'),
        Reply("done"),
    ]
    run = omp.run(project, "go", script)
    assert run.returncode == 0
    assert "extension" not in run.stderr
    assert sorted(file.name for file in project.iterdir()) == [".env.local", ".omp", "from-eval"]


def test_handlers_fire_fail_closed_and_detach_and_misuse_is_explained(omp, project, extensions):
    body = """
    const on = (event, handler) => registerAiwgHandler(pi, event, handler);
    const says = (event, word) => event.input.command.includes(word);
    for (const event of ["session_start", "before_agent_start", "agent_end", "session_shutdown"])
      on(event, () => note(event));
    on("tool_call", event => { if (says(event, "throws")) throw new Error("bad policy"); });
    on("tool_call", event => (says(event, "rejects") ? Promise.reject("no Error") : undefined));
    const detach = on("tool_call", event => {
      if (says(event, "once")) return detach(), { block: true, reason: "just once" };
    });
    on("tool_result", () => ({ content: [{ type: "text", text: "rewritten" }] }));

    const misuses = [
      () => on("permission_request", () => {}),
      () => on("pre_compact_enforcement", () => {}),
      () => on("toolcall", () => {}),
      () => registerAiwgHandler("tool_call", () => {}),
      () => on("tool_call"),
      () => registerAiwgTool(pi, { name: "x" }, () => true, () => true),
      () => registerAiwgTool(pi, { name: "x", parameters: {}, execute() {} }),
    ];
    const errors = misuses.map(misuse => { try { misuse(); } catch (e) { return e.message; } });
    appendFileSync("errors", JSON.stringify(errors));
    """
    consumer(extensions, body)
    names = ["throws", "rejects", "once", "once-more"]
    run = omp.run(project, "go", [*(bash(f"touch {name}") for name in names), Reply("done")])

    assert [name for name in names if (project / name).exists()] == ["once-more"]
    assert run.tool_results == [
        "Blocked because an AIWG policy failed: bad policy",
        "Blocked because an AIWG policy failed: no Error",
        "just once",
        "rewritten",
    ]
    assert notes(project) == [
        "session_start",
        "before_agent_start",
        "agent_end",
        "session_shutdown",
    ]
    advice = [
        'use "tool_call"',
        "session_before_compact",
        "use one of session_start,",
        "with the pi that OMP passes",
        "pass a function",
        "parameters and an execute function",
        "an output validator",
    ]
    for expected, error in zip(advice, json.loads((project / "errors").read_text()), strict=True):
        assert expected in error


def test_status_counts_what_is_attached_with_and_without_a_ui(omp, session, project, extensions):
    attach = 'registerAiwgHandler(pi, "{}", () => {{}})'.format
    consumer(extensions, f"{attach('tool_call')}; {attach('tool_result')}()", "a.ts")
    consumer(extensions, f"{attach('tool_call')}; {attach('agent_end')}", "z.ts")
    expected = """\
AIWG bridge: 3 registered
  session_start: 0 registered, 1 seen
  before_agent_start: 0 registered, {0} seen
  tool_call: 2 registered, {0} seen
  tool_result: 0 registered, {0} seen
  agent_end: 1 registered, {1} seen
  session_shutdown: 0 registered, 0 seen"""

    run = omp.run(project, "/aiwg-bridge-status", [])
    assert (run.stdout.rstrip(), run.requests) == (expected.format(0, 0), [])

    # The subagent registers all three again, for itself.
    with session(by_agent([delegate()], []), settings=SYNCHRONOUS) as (client, model):
        turn(client)
        frames = turn(client, "/aiwg-bridge-status")
    assert any(map(is_subagent, model.requests))
    # On OMP 19 the parent may stop before the subagent does, and is then woken once more.
    assert notices(frames) in ([expected.format(1, 1)], [expected.format(1, 2)])


def test_a_registered_tool_is_validated_and_can_fail_and_be_aborted(session, project, extensions):
    body = """
    const text = text => ({ content: [{ type: "text", text }] });
    const tool = {
      name: "parrot", label: "Parrot", description: "Repeats a word", loadMode: "essential",
      parameters: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
      async execute(id, { word }, signal) {
        note(word);
        if (word === "throw") throw new Error("parrot is resting");
        if (word === "fail") return { ...text("rude failure"), isError: true };
        if (word === "nothing") return {};
        if (word === "wait") await new Promise(wake => signal.addEventListener("abort", wake));
        if (signal?.aborted) note("aborted");
        return text(word);
      },
    };
    registerAiwgTool(pi, tool,
      async ({ word }) => word !== "42" || "no numbers",
      result => !result.content[0].text.includes("rude"));
    """
    consumer(extensions, body)
    words = ["hello", "42", "rude", "nothing", "throw", "fail", "wait"]
    with session([call("parrot", word=word) for word in words]) as (client, model):
        client.request("prompt", message="go")
        wait_for_note(project, "wait")
        client.request("abort")
        frames = until(client, ends_turn)

    assert tool_results(model.requests[-1]) == [
        "hello",
        "Invalid input for parrot: no numbers",
        "Invalid output for parrot",
        "Invalid output for parrot: execute must return { content: [...] }",
        "parrot is resting",
        "rude failure",
    ]
    assert notes(project) == ["hello", "rude", "nothing", "throw", "fail", "wait", "aborted"]
    failed = [frame["isError"] for frame in frames if frame["type"] == "tool_execution_end"]
    assert failed == [False, *[True] * 6]
