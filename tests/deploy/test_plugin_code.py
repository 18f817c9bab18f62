"""What becomes of a plugin's hooks and MCP servers, once they have consent."""

import json
import os
import subprocess
import sys

import pytest

from aiwg_omp.bridge.hooks import hooks_in
from tests.support.folders import Folder, agent
from tests.support.plugins import EXTENSION, MCP, hooks_json, plugin, servers_in

READER = ".omp/agents/reader.md"
MANIFEST = ".claude-plugin/plugin.json"
STOP = json.loads(hooks_json("stop-it", "Stop"))


def commands(project):
    return [hook.command for hook in hooks_in(project.read(EXTENSION).encode())]


def reader(handler="command: ./scripts/check.sh", tools="Read, Bash"):
    hooks = f"hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks: [{{{handler}}}]\n"
    return {
        "agents/reader.md": agent("reader", f"tools: {tools}\n{hooks}"),
        "scripts/check.sh": "exit 0\n",
    }


@pytest.fixture
def guarded(project, library):
    project.aiwg("add", library.write(reader()), "--allow-hooks")
    assert project.header(READER)["tools"] == ["read", "bash"]
    return project


@pytest.mark.parametrize(
    "files",
    [
        {MANIFEST: "{}", "hooks/hooks.json": json.dumps(STOP)},
        {MANIFEST: json.dumps(STOP)},
        {MANIFEST: json.dumps({"hooks": STOP})},
        {MANIFEST: '{"hooks": ["./a.json"]}', "a.json": "\ufeff" + json.dumps(STOP)},
        {MANIFEST: '{"hooks": "./hooks/hooks.json"}', "hooks/hooks.json": json.dumps(STOP)},
        {".claude-plugin/marketplace.json": json.dumps({"plugins": [{"name": "kit", **STOP}]})},
        {".claude/settings.json": json.dumps({"permissions": {"allow": []}, **STOP})},
    ],
)
def test_hooks_are_found_wherever_claude_code_reads_them(project, library, files):
    project.aiwg("add", library.write(files), "--allow-hooks")
    assert commands(project) == ["stop-it"]
    project.aiwg("add", library, "--no-allow-hooks")
    assert not project.has(EXTENSION)


def test_the_settings_of_a_plugins_authors_are_not_its_hooks(project, library):
    library.write(plugin() | {".claude/settings.json": json.dumps(STOP)})
    project.aiwg("add", library, "--allow-hooks")
    assert "stop-it" not in commands(project)


@pytest.mark.parametrize(
    "start", ["", "./", "~/", "$CLAUDE_PROJECT_DIR/", '"$CLAUDE_PROJECT_DIR"/', "${HOME}/"]
)
def test_a_script_that_settings_name_comes_along(project, library, start):
    command = f"sh {start}.claude/hooks/a.sh README.md ./not-in-source.sh"
    files = {".claude/hooks/a.sh": "", "README.md": ""}
    library.write(files | {".claude/settings.json": hooks_json(command)})
    project.aiwg("add", library, "--allow-hooks")
    assert commands(project) == [
        "sh ${CLAUDE_PLUGIN_ROOT}/.claude/hooks/a.sh README.md ./not-in-source.sh"
    ]
    assert project.has(".omp/aiwg/library/.claude/hooks/a.sh")


def test_a_command_that_starts_at_the_root_brings_the_plugin_without_its_pictures(project, library):
    command = 'cd "$CLAUDE_PLUGIN_ROOT" && sh tools/hooks/a.sh'
    files = {"tools/hooks/a.sh": "", "tools/lib/b.sh": "", "art/logo.svg": ""}
    library.write(plugin() | files | {"hooks/hooks.json": hooks_json(command)})
    project.aiwg("add", library, "--allow-hooks")
    assert project.names(".omp/aiwg/kit") == ["commands", "hooks", "tools"]
    assert project.has(".omp/aiwg/kit/tools/lib/b.sh")


def test_programs_stay_executable_and_everything_goes_with_the_bundle(project, library):
    library.write(plugin(db={"command": "db"}) | {"bin/tool": "#!/bin/sh\n"})
    (library / "bin/tool").chmod(0o755)
    project.aiwg("add", library, "--allow-hooks", "--allow-mcp")
    assert os.access(project / ".omp/aiwg/kit/bin/tool", os.X_OK)
    project.aiwg("mcp", "uninject")
    assert list(servers_in(project)) == ["db"]
    project.aiwg("remove", "kit")
    assert not any(map(project.has, (EXTENSION, MCP, ".omp/aiwg")))


def test_what_cannot_be_carried_is_named(project, library):
    hooks = {"Notification": STOP["hooks"]["Stop"], "Stop": [{"hooks": [{"type": "prompt"}]}]}
    hooks |= json.loads(hooks_json("slow", timeout=900))["hooks"]
    library.write(plugin(ws={"type": "ws", "url": "ws://example.com"}))
    library.write({"hooks/hooks.json": json.dumps({"hooks": hooks})})
    said = project.aiwg("add", library, "--allow-hooks", "--allow-mcp").err
    for part in ("Notification: does not", "Stop: does not", "PreToolUse: is given up", "`ws`"):
        assert part in said


def test_broken_json_keeps_the_deployed_hooks_and_servers(project, library):
    project.aiwg("add", library.write(plugin(db={"command": "db"})), "--allow-hooks", "--allow-mcp")
    before = project.tree()
    library.write({"hooks/hooks.json": "{", ".mcp.json": "{"})
    assert "hooks/hooks.json" in project.aiwg("refresh", code=1).err
    assert project.tree() == before
    project.aiwg("add", library, "--no-allow-hooks", "--no-allow-mcp")
    assert not any(map(project.has, (EXTENSION, MCP)))


def test_a_source_cannot_bring_an_extension_of_our_name(project, library):
    library.write(plugin() | {"package.json": '{"pi": {"extensions": ["./aiwg-hooks.ts"]}}'})
    project.aiwg("add", library.write({"aiwg-hooks.ts": "// theirs\n"}), "--allow-extensions")
    assert not project.has(EXTENSION)


def test_an_agent_has_its_tool_only_with_its_hook(guarded, library):
    assert commands(guarded) == ["${CLAUDE_PLUGIN_ROOT}/scripts/check.sh"]
    guarded.aiwg("add", library, "--no-allow-hooks")
    assert guarded.header(READER)["tools"] == ["read"]


@pytest.mark.parametrize("handler", ["type: prompt", "command: x, async: true", "timeout: 3"])
def test_a_hook_that_cannot_block_gives_no_tool_back(project, library, handler):
    project.aiwg("add", library.write(reader(handler)), "--allow-hooks")
    assert project.header(READER)["tools"] == ["read"]


@pytest.mark.parametrize(
    ("matcher", "is_guard"),
    [("", True), ("Edit, Bash", True), ("^Ba.*", True), ("bash", False), ("Bash(git *)", False)],
)
def test_only_a_matcher_that_selects_the_tool_gives_it_back(project, library, matcher, is_guard):
    files = {path: t.replace("r: Bash", f"r: '{matcher}'") for path, t in reader().items()}
    project.aiwg("add", library.write(files), "--allow-hooks")
    assert ("bash" in project.header(READER)["tools"]) == is_guard


def test_no_hook_can_guard_eval(project, library):
    project.aiwg("add", library.write(reader(tools="Bash, eval")), "--allow-hooks")
    assert project.header(READER)["tools"] == ["bash"]


def test_an_edited_extension_takes_the_tool_away_until_it_is_restored(guarded):
    guarded.write({EXTENSION: "export default () => {};\n"})
    assert "hooks-not-in-force" in guarded.aiwg("refresh", code=1).err
    assert guarded.header(READER)["tools"] == ["read"]
    guarded.aiwg("restore", EXTENSION)
    guarded.aiwg("refresh")
    assert guarded.header(READER)["tools"] == ["read", "bash"]


def test_a_blocked_extension_gives_no_tool_back(project, library):
    project.write({EXTENSION: "// mine\n"})
    project.aiwg("add", library.write(reader()), "--allow-hooks", code=1)
    assert project.header(READER)["tools"] == ["read"]


def test_an_agent_that_cannot_be_read_keeps_its_hook(guarded, library):
    before = guarded.tree()
    library.write({"agents/reader.md": b"---\nname: reader\0\xff\xfe"})
    guarded.aiwg("refresh", code=1)
    assert guarded.tree() == before


@pytest.mark.parametrize(
    ("edited", "problem"), [(READER, "agent-unguarded"), (EXTENSION, "hooks-still-on")]
)
def test_what_hooks_left_behind_is_named_when_no_source_has_any(guarded, library, edited, problem):
    guarded.write({edited: guarded.read(edited) + "// Mine.\n"})
    library.write({"agents/reader.md": agent("reader", "tools: Read\n")})
    guarded.aiwg("add", library, "--no-allow-hooks", code=None)
    assert problem in guarded.aiwg("status", code=None).err


def test_an_edited_agent_that_loses_its_hook_is_an_error(guarded, library):
    guarded.write({READER: guarded.read(READER) + "Mine.\n"})
    assert "agent-unguarded" in guarded.aiwg("add", library, "--no-allow-hooks", code=1).err
    guarded.aiwg("merge")
    guarded.aiwg("refresh")
    assert guarded.header(READER)["tools"] == ["read"]


def test_refresh_updates_a_server_beside_the_operators_own(project, library):
    mine = '{\n  "mcpServers": {\n    "mine": {"command": "m"}\n  }\n}\n'
    project.write({MCP: mine})
    project.aiwg("add", library.write(plugin(db={"command": "one"})), "--allow-mcp")
    library.write(plugin(db={"url": "https://example.com", "headers": {"X": "!id"}}))
    project.aiwg("refresh")
    assert servers_in(project) == {
        "mine": {"command": "m"},
        "db": {"type": "http", "url": "https://example.com", "headers": {"X": " !id"}},
    }
    project.aiwg("remove", "omp")
    assert project.read(MCP) == mine


def test_a_later_server_of_the_same_name_gets_a_prefix_and_tools_follow(project, library, tmp_path):
    project.aiwg("add", library.write(plugin("zoo", db={"command": "one"})), "--allow-mcp")
    user = agent("user", "tools: Read, mcp__plugin_ant_db__run-query, mcp__plugin_zoo_db__*\n")
    other = Folder(tmp_path / "other").write(plugin("ant", db={"command": "two"}))
    said = project.aiwg(
        "add", other.write({"agents/user.md": user}), "--allow-mcp", "--allow-hooks"
    )
    assert said.err == ""
    assert {name: each["command"] for name, each in servers_in(project).items()} == {
        "db": "one",
        "ant-db": "two",
    }
    assert project.header(".omp/agents/user.md")["mcp"] == ["ant-db", "db"]
    assert '"mcp__plugin_ant_db__": "ant-db"' in project.read(EXTENSION)


def test_a_credential_in_a_sources_server_is_refused(project, library):
    token = "ghp_" + "a1B2c3D4e5" * 4
    library.write(plugin(db={"command": "db", "env": {"GITHUB_TOKEN": token}}))
    said = project.aiwg("add", library, "--allow-mcp", code=1).err
    assert "env.GITHUB_TOKEN" in said
    assert token not in said + str(project.tree())


def test_a_warm_refresh_loads_no_template_engine_and_no_yaml_parser(guarded, library):
    library.write({".mcp.json": '{"db": {"command": "db"}}'})
    guarded.aiwg("add", library, "--allow-mcp")
    command = [sys.executable, "-X", "importtime", "-m", "aiwg_omp", "refresh"]
    # A file that was written just now is read again.
    for _ in range(4):
        imports = subprocess.run(command, cwd=guarded, capture_output=True, text=True).stderr
    assert "aiwg_omp.deploy.pipeline" in imports
    assert [name for name in ("jinja2", "ruamel", "subprocess") if name in imports] == []
