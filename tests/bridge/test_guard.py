"""The guard, in the real OMP. Only harmless commands: test_decisions.py has the others."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.bridge.hook_steps import answers, hook
from tests.bridge.steps import (
    EDIT_MODES,
    SYNCHRONOUS,
    bash,
    by_agent,
    call,
    delegate,
    edit_in,
    optional_tool,
    turn,
)
from tests.support.folders import Folder
from tests.support.mock_model import Reply, is_subagent, tool_results

DENIED = "is denied"
UNASKED = "nobody can be asked"


def files_in(project):
    return sorted(file.name for file in project.iterdir() if file.is_file())


def test_the_command_line_turns_it_on_and_off_in_each_scope(omp, project, home):
    folder = Folder(project)

    def deploy_guard(scope, base):
        folder.aiwg("deploy", "omp", "--policy", "guard", "--scope", scope)
        with open(base / "aiwg.yml", "a") as config:
            config.write(f"  alwaysDeny:\n    bash: touch by-{scope}\n")
        folder.aiwg("refresh", "--scope", scope)

    def attempt():
        omp.run(project, "go", [bash("touch by-project"), bash("touch by-user"), Reply("done")])
        return files_in(project)

    deploy_guard("project", project / ".omp")
    assert attempt() == ["AIWG.md", "WORKSPACE.md", "by-user"]

    (project / "by-user").unlink()
    folder.aiwg("deploy", "omp", "--policy", "none")
    deploy_guard("user", home / ".omp" / "agent")
    assert attempt() == ["AIWG.md", "WORKSPACE.md", "by-project"]

    (project / "by-project").unlink()
    folder.aiwg("deploy", "omp", "--policy", "guard")
    assert attempt() == ["AIWG.md", "WORKSPACE.md"]


def test_headless_it_denies_both_lists_through_every_tool(omp, project, guard):
    guard(
        alwaysDeny={"bash": "touch denied*", "write": "vault/", "read": "keys/"},
        alwaysConfirm={"bash": "touch ask*", "ast_edit": "*"},
    )
    for folder in ("build", "keys"):
        (project / folder).mkdir()
    (project / "keys" / "key.txt").write_text("hunter2")
    rewrite = optional_tool(omp, "ast_edit", ops=[{"pat": "a", "out": "b"}], paths=["x.js"])
    service = call("hub", op="start", name="t", application="touch", args=["denied-hub"])
    if omp.major >= 19:
        service = call("bash", name="t", command="touch denied-service")
    blocked = [
        (bash("touch too-early && env A=1 sh -c 'touch denied'"), DENIED),
        (bash("touch ask"), UNASKED),
        (call("write", path="build/../vault/a", content="x"), DENIED),
        (call("read", path="keys/key.txt:1-5"), DENIED),
        (call("read", path="key.txt"), DENIED),
        (service, DENIED),
        (rewrite, UNASKED),
        (call("eval", language="js", code='await tool.bash({command: "touch denied-2"})'), DENIED),
        (call("eval", language="js", code='Bun.spawnSync(["touch", "ask"])'), UNASKED),
        (call("write", path=".omp/aiwg.yml", content="policy: {}"), DENIED),
        (call("write", path=".omp/extensions/aiwg-guard.ts", content=""), DENIED),
    ]
    ordinary = [
        bash("rm -rf build; echo 'touch denied' > fine"),
        call("eval", language="js", code='await Bun.write("computed", String(6 * 7))'),
        call("eval", language="js", code='Bun.spawnSync(["touch", "started"])'),
    ]
    run = omp.run(project, "go", [*(reply for reply, _ in blocked), *ordinary, Reply("done")])

    for (reply, outcome), result in zip(blocked, run.tool_results, strict=False):
        assert outcome in result, reply
    assert '"touch denied*" in policy.alwaysDeny.bash' in run.tool_results[0]
    assert files_in(project) == ["computed", "fine", "started"]
    assert sorted(folder.name for folder in project.glob("*/")) == [".omp", "keys"]
    assert "hunter2" not in json.dumps(run.requests)


def test_with_a_ui_it_asks_once_and_obeys_but_never_for_a_subagent(omp, session, project, guard):
    guard(alwaysDeny={"bash": "touch denied"}, alwaysConfirm={"bash": "touch", "lsp": "*"})
    asked = []
    replies = iter([True, False, None, False])

    def answer(dialog):
        asked.append(dialog["message"])
        return next(replies)

    script = by_agent(
        parent=[
            *(bash(f"touch {name}") for name in ("yes", "no", "dismissed", "denied")),
            optional_tool(omp, "lsp", action="status"),
            delegate(),
        ],
        subagent=[bash("touch child")],
    )
    with session(script, settings=SYNCHRONOUS, on_dialog=answer) as (client, model):
        turn(client)

    assert files_in(project) == ["yes"]
    assert [question.splitlines()[0] for question in asked] == [
        *(f"command: touch {name}" for name in ("yes", "no", "dismissed")),
        "action: status",
    ]
    assert "was declined" in tool_results(model.requests[-1])[1]
    assert UNASKED in tool_results([*filter(is_subagent, model.requests)][-1])[0]


@pytest.mark.parametrize("mode", EDIT_MODES)
def test_path_patterns_hold_in_each_of_omps_edit_modes(omp, project, guard, mode):
    guard(alwaysDeny={"edit": "vault/**"})
    (project / "vault").mkdir()
    for name in ("vault/kept.txt", "free.txt"):
        (project / name).write_text("old\n")

    edit = edit_in(mode, omp)

    def script(request):
        results = tool_results(request)
        tags = re.findall(r"#(\w{4})\]", "".join(results[:2])) or ["", ""]
        steps = [
            call("read", path="vault/kept.txt:1"),
            call("read", path="free.txt:1"),
            call("edit", **edit("vault/kept.txt", tags[0])),
            call("edit", **edit("kept.txt", tags[0])),  # OMP would find it by its name.
            call("edit", **edit("free.txt", tags[-1])),
            Reply("done"),
        ]
        return steps[len(results)]

    run = omp.run(project, "go", script, settings={"edit": {"mode": mode}})
    assert DENIED in run.tool_results[2]
    assert (project / "vault" / "kept.txt").read_text() == "old\n"
    assert (project / "free.txt").read_text() == "new\n"


def test_patterns_stay_data_and_an_explicit_path_loads_without_discovery(omp, project, guard):
    odd = ['"}]; throw 1; //', "`${x}` */ \\ \u2028 caf\u00e9", "import x from './aiwg-bridge.ts'"]
    file = guard(alwaysDeny={"web_search": odd, "todo": odd, "bash": "touch denied"})
    script = [*(call("todo", op="start", task=text) for text in odd), bash("touch denied")]
    run = omp.run(project, "go", [*script, Reply("done")], "--no-extensions", "-e", str(file))
    assert [DENIED in result for result in run.tool_results] == [True] * 4
    assert files_in(project) == []


def test_the_ways_that_omp_19_added_are_judged_too(omp, project, guard, hooks):
    if omp.major < 19:
        pytest.skip("OMP 18 has none of these tools, addresses and events")
    folder = Folder(project).write({"keys/key.txt": "hunter2\n", "a.txt": "old\n"})
    folder.commit()
    folder.write({"keys/key.txt": "hunter3\n", "a.txt": "new\n"})
    guard(alwaysDeny={"bash": "touch denied", "read": "keys/", "task": "agent:scout"})
    rewrite = answers(updatedInput={"command": "touch denied"})
    hooks(hook("PreToolUse", rewrite, condition="Bash(touch rewritten)"))
    scout = 'await wait([await agent("Look", { agent: "scout" })])'
    expected = [
        (call("find", query="password", grep_keywords=["password"], path="keys"), DENIED),
        (call("write", path="proc://shell", content="touch denied"), DENIED),
        (bash("touch rewritten"), DENIED),
        (call("eval", language="js", code=scout), DENIED),
        (call("read", path="git://show/HEAD:keys/key.txt"), DENIED),
        (call("read", path="git://diff"), "withheld"),
        (call("read", path="git://HEAD"), "withheld"),
        (call("grep", pattern="hunter", path="git://show/HEAD:"), "withheld"),
        (call("read", path="git://diff?path=a.txt"), "+new"),
        (call("read", path="git://diff?stat=1"), "(+1 -1)"),
        (call("read", path="git://show/HEAD:a.txt"), "old"),
    ]
    script = [*(reply for reply, _ in expected), Reply("done")]
    run = omp.run(project, "go", script, settings={"find": {"enabled": True}})
    outcomes = zip(expected, run.tool_results, strict=True)
    assert [(reply, got) for (reply, wanted), got in outcomes if wanted not in got] == []
    assert not re.search(r"hunter\d", json.dumps(run.requests))


def test_an_edit_in_words_is_judged_by_the_paths_that_omp_found(omp, project, guard):
    if omp.major < 19:
        pytest.skip("OMP 18 has no such mode")
    guard(alwaysDeny={"edit": "kept.txt"})
    script = [call("edit", input=f"# {name}\n- Say new.\n") for name in ("kept.txt", "free.txt")]
    run = omp.run(project, "go", [*script, Reply("done")], settings={"edit": {"mode": "magic"}})
    assert ['it matches "kept.txt"' in run.tool_results[0], DENIED in run.tool_results[1]] == [
        True,
        False,
    ], run.tool_results


def test_omp_parses_the_guard_only_at_its_first_start(omp, project, home, guard):
    def parsed_so_far():
        omp.run(project, "go", [Reply("done")])
        (cache,) = home.rglob("*extension*cache*.db")
        with closing(sqlite3.connect(cache)) as database:
            return database.execute("SELECT count(*) FROM extension_parse_cache").fetchone()

    guard()
    assert parsed_so_far() == parsed_so_far()


def test_the_guard_works_without_the_bridge(omp, project, extensions, guard):
    guard(alwaysDeny={"bash": "touch denied"})
    (extensions / "aiwg-bridge.ts").unlink()
    run = omp.run(project, "go", [bash("touch denied"), Reply("done")])
    assert DENIED in run.tool_results[0]
