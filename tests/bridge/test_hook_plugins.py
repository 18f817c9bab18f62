"""Whole plugins in the real OMP, from a fresh clone that has neither their source nor aiwg."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from aiwg_omp.omp.rpc.client import RpcClient
from tests.bridge.hook_steps import seen, times_in
from tests.bridge.steps import SYNCHRONOUS, bash, call, edit_in, finish, optional_tool, turn
from tests.support.deployments import clone
from tests.support.folders import Folder, agent
from tests.support.mock_model import Reply, tool_results
from tests.support.plugins import hooks_json, plugin

RULE = "---\nname: {0}\nenabled: true\nevent: {0}\naction: block\nconditions:\n{1}---\nNot that.\n"
CONDITION = "  - field: {}\n    operator: regex_match\n    pattern: {}\n"
NOTES_SERVER = Path(__file__).parents[1] / "conformance" / "notes_server.py"


@pytest.fixture
def cloned(tmp_path, home):
    """Add a source to a project, commit that, and give a teammate's clone."""

    def add(source, *arguments):
        origin = Folder(tmp_path / "origin").write({"README.md": "Ours.\n"})
        copy = shutil.copytree(source, tmp_path / "source")
        origin.commit()
        before = origin.tree()
        origin.aiwg("add", copy, *arguments)
        origin.commit()
        teammates = clone(origin, tmp_path / "a clone")
        origin.aiwg("remove", "omp")
        assert origin.tree() == before
        for folder in (copy, home / ".cache"):
            shutil.rmtree(folder)
        return teammates

    return add


@pytest.fixture
def official(corpora, cloned):
    return lambda name, *options: cloned(corpora / "claude-official" / "plugins" / name, *options)


def asked(request):
    content = next(each["content"] for each in request["messages"] if each["role"] == "user")
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)


def test_hookify_blocks_a_command_a_write_and_an_edit(omp, official):
    teammates = official("hookify", "--allow-hooks")
    project = teammates.path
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

    run = omp.run(project, "go", script, settings={"edit": {"mode": "hashline"}})
    assert ["Not that." in each for each in run.tool_results] == [False, True, True, True, False]
    assert (project / "a.txt").read_text() == "old\n"
    assert teammates.git("status", "--short").split()[1::2] == [".claude/", "a.txt", "fine"]


@pytest.mark.skipif(not shutil.which("jq"), reason="the plugin needs jq")
def test_ralph_loop_loops_until_its_promise(omp, official):
    project = official("ralph-loop", "--allow-hooks").path
    replies = iter(("one", "two", "<promise>SHINY</promise>", "too far"))

    def script(request):
        if tool_results(request):
            return Reply(next(replies))
        [command] = re.findall(r"(?m)^.*setup-ralph-loop\.sh.*$", asked(request))
        return bash(command)

    run = omp.run(project, "/ralph-loop Polish it --completion-promise SHINY", script)
    assert len(run.requests) == 4
    assert "Polish it" in json.dumps(run.requests[-1]["messages"][-1])
    assert not (project / ".claude" / "ralph-loop.local.md").exists()


def test_explanatory_output_style_adds_its_text_once(omp, official):
    project = official("explanatory-output-style", "--allow-hooks").path
    first = omp.run(project, "go", [bash("true"), Reply("done")])
    second = omp.run(project, "again", [Reply("done")], "--continue")
    requests = first.requests + second.requests
    assert [times_in(each, "output style mode") for each in requests] == [1, 1, 1]


def test_commit_commands_gets_its_git_context(omp, official):
    project = official("commit-commands").write({"README.md": "Changed just now.\n"})

    def script(request):
        if tool_results(request):
            return Reply("done")
        return bash(
            "; ".join(re.findall(r"`(git (?:status|diff|branch|log)[^`]*)`", asked(request)))
        )

    # OMP has a `/commit` of its own.
    [result] = omp.run(project.path, "/commit-commands-commit", script).tool_results
    assert "+Changed just now." in result
    assert "On branch main" in result


@pytest.fixture
def with_server(library):
    notes = {
        "command": "python3",
        "args": ["${CLAUDE_PLUGIN_ROOT}/server/notes.py"],
        "env": {"NOTE": "!touch ran"},
    }
    files = plugin(script="touch hooked\n", notes=notes)
    files["hooks/hooks.json"] = files["hooks/hooks.json"].replace(
        '"Bash"', '"mcp__plugin_kit_notes__read_note"'
    )
    return library.write(files | {"server/notes.py": NOTES_SERVER.read_text()})


def read_note(omp, request):
    """OMP does not wait for a server that starts slowly, so the model tries again."""
    results = tool_results(request)
    if any("The note:" in each for each in results) or len(results) > 20:
        return Reply("done")
    if len(results) % 2:
        return bash("sleep 0.5")
    return optional_tool(omp, "mcp__notes_read_note")


def test_a_servers_tool_is_called_and_its_hook_sees_claudes_name(omp, cloned, with_server):
    project = cloned(with_server, "--allow-mcp", "--allow-hooks")
    run = omp.run(project.path, "go", partial(read_note, omp))
    assert "The note: !touch ran" in run.tool_results[-1]
    assert project.git("status", "--short") == "?? hooked"


def test_a_server_and_a_hook_work_in_user_scope(omp, project, with_server):
    project = Folder(project / "elsewhere")
    project.aiwg("add", with_server, "--scope", "user", "--allow-mcp", "--allow-hooks")
    run = omp.run(project.path, "go", partial(read_note, omp))
    assert "The note: !touch ran" in run.tool_results[-1]
    assert list(project.tree()) == ["hooked"]


def test_a_plugins_program_is_on_the_path(omp, cloned, library):
    library.write(plugin() | {"bin/kit-tool": "#!/bin/sh\necho from the kit\n"})
    (library / "bin/kit-tool").chmod(0o755)
    run = omp.run(cloned(library, "--allow-hooks").path, "go", [bash("kit-tool"), Reply("done")])
    assert "from the kit" in run.tool_results[0]


def test_nothing_runs_without_consent(omp, cloned, library):
    library.write(plugin(db={"command": "touch", "args": ["served"]}))
    library.write({"hooks/hooks.json": hooks_json("touch hooked")})
    project = cloned(library, "--yes")
    omp.run(project.path, "go", [bash("touch called"), Reply("done")])
    assert project.git("status", "--short") == "?? called"


@pytest.mark.parametrize(
    ("start", "made"),
    [(".", ["allowed", "forbidden-for-others"]), ("src", ["src/forbidden-for-others"])],
)
def test_a_hook_in_an_agents_header_guards_that_agent(omp, cloned, library, start, made):
    """In a subfolder the hook is not loaded, so the user's own extension stops the agent."""
    hooks = "hooks: {PreToolUse: [{matcher: Bash, hooks: [{command: sh ./scripts/check.sh}]}]}\n"
    files = {
        "agents/reader.md": agent("reader", f"tools: Bash\n{hooks}", "You only read.\n"),
        "scripts/check.sh": "! grep -q forbidden || exit 2\n",
    }
    project = cloned(library.write(files), "--allow-hooks")
    project.aiwg("deploy", "omp", "--scope", "user")
    (project / start).mkdir(exist_ok=True)
    task = call("task", context="-", tasks=[{"agent": "reader", "task": "Work"}])

    def script(request):
        steps = [task, bash("touch forbidden-for-others")]
        if "You only read." in json.dumps(request["messages"][0]):
            steps = [bash("touch forbidden"), bash("touch allowed"), finish(request)]
        return [*steps, Reply("done")][min(len(tool_results(request)), len(steps))]

    run = omp.run(project / start, "go", script, settings=SYNCHRONOUS)
    assert project.git("status", "--short", "--untracked-files").split()[1::2] == made
    assert ("agent is not loaded" in json.dumps(run.requests)) == (start == "src")


def test_a_hook_and_a_prompt_get_what_was_typed(omp, cloned, library):
    if omp.major < 19:
        pytest.skip("OMP 18 tells an extension what was typed only in the terminal")
    hooks = {"UserPromptSubmit": [{"hooks": [{"command": "cat >> seen.jsonl"}]}]}
    files = {
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
        "commands/whole.md": "Run [$ARGUMENTS]",
        "commands/parts.md": "First [$1], then [$2]",
    }
    project = cloned(library.write(plugin() | files), "--allow-hooks").path
    quoted = ["\"fix the user's bug\" --until 'ALL DONE'", 'it\'s --a="b c" "" users\' \'"x"\'']
    typed = [*(f"/whole {text}" for text in quoted), "/whole plain", '/parts "a b" c', "hello"]
    with (
        omp.offline(lambda _: Reply("done")) as offline,
        RpcClient(["--no-session"], cwd=project, env=offline.env) as client,
    ):
        for line in ("/aiwg-bridge-status", *typed):
            turn(client, line)

    assert [each["prompt"] for each in seen(project)] == typed
    expanded = [*(f"Run [{text}]" for text in (*quoted, "plain")), "First [a b], then [c]"]
    for text, request in zip(expanded, offline.model.requests, strict=False):
        assert text in asked({"messages": request["messages"][::-1]})
