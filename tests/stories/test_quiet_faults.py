"""Code, secrets and limits do not come or go unnoticed, also after git or a source has moved."""

import json

import pytest

from aiwg_omp.deploy.mcp.registry import Mark, remember
from aiwg_omp.receipts.paths import entry_bytes
from aiwg_omp.system.files import digest
from tests.stories.test_safe_defaults import CONFIG, PLUGIN, hooks_that_run, market
from tests.support.folders import Folder, agent, skill
from tests.support.plugins import EXTENSION, hooks_json, servers_in

PASSWORD = "Tr0ub4dor-hunter"
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
KIT = {
    PLUGIN: '{"name": "kit"}',
    "hooks/hooks.json": hooks_json("sh ${CLAUDE_PLUGIN_ROOT}/hooks/go.sh"),
    "hooks/go.sh": "echo hello\n",
}
COPY = ".omp/aiwg/kit"


def holding(project, text):
    files = (path for path in project.path.rglob("*") if path.is_file())
    return [path.name for path in files if text.encode() in path.read_bytes().replace(b"\0", b"")]


# Consent.


def test_hooks_whose_consent_git_took_away_go_too(project, library):
    project.aiwg("add", library.write(market("one", "two")), "one")
    project.commit()
    project.aiwg("add", library, "two", "--allow-hooks")
    project.git("checkout", ".")
    project.aiwg("refresh")
    assert not project.has(EXTENSION)


def test_a_stored_true_does_not_cover_a_new_dependency(project, library):
    project.aiwg("add", library.write(market("one", "two")), "one", "--allow-hooks")
    typed = project.read(CONFIG).replace("allowHooks:\n      - one", "allowHooks: true")
    assert "allowHooks: true" in project.write({CONFIG: typed}).read(CONFIG)
    library.write({f"one/{PLUGIN}": '{"name": "one", "dependencies": ["two"]}'})
    project.aiwg("refresh")
    assert hooks_that_run(project) == ["one"]


def test_one_bundle_needs_no_brackets(project, library):
    project.aiwg("add", library.write(market("one", "two")))
    typed = project.read(CONFIG).replace("    bundles:", "    allowHooks: two\n    bundles:")
    project.write({CONFIG: typed}).aiwg("refresh")
    assert hooks_that_run(project) == ["two"]


def test_consent_can_be_taken_back_while_a_manifest_is_broken(project, library):
    project.aiwg("add", library.write(market("one", "two")), "--allow-mcp")
    library.write({f"one/{PLUGIN}": "{,}"})
    listed = project.aiwg("list", "servers", "--json").json["servers"]
    assert {each["bundle"] for each in listed if each["allowed"]} == {"one", "two"}
    project.aiwg("deploy", "omp", "one", "--no-allow-mcp", code=1)
    assert list(servers_in(project)) == ["two-db"]


@pytest.mark.parametrize(
    "change",
    [
        {".omp/agents/scout.md": agent("scout")},
        {".omp/agents/a.md": agent("a", "memory: false\n")},
        {".omp/agents/a.md": agent("a", "skills: []\n")},
    ],
)
def test_a_pin_stops_for_omps_own_agent_and_for_a_dropped_limit(project, library, change):
    library.write({".omp/agents/a.md": agent("a", "skills: []\nmemory: false\n")}).commit()
    project.aiwg("add", library.path.as_uri())
    library.write(change).commit()
    assert "--accept-code" in project.aiwg("update", code=1).err


def test_an_extension_that_does_more_than_its_plugins_hook_is_deployed(project, library):
    code = 'export default pi => { pi.on("session_start", f); pi.on("tool_call", g); }'
    files = {
        "hooks/hooks.json": json.dumps(
            {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo"}]}]}}
        ),
        "package.json": '{"pi": {"extensions": ["./guard.ts"]}}',
        "guard.ts": code,
    }
    project.aiwg("add", library.write(KIT | files), "--allow-hooks", "--allow-extensions")
    assert "guard.ts" in holding(project, 'tool_call", g)')
    assert project.has(".omp/extensions/guard.ts")


# Servers that are switched off.

OFF = '{"disabledMcpjsonServers": ["db"]}'
SERVER = '{"mcpServers": {"db": {"command": "db"}}}'


@pytest.mark.parametrize(
    "change", [{".gitignore": "settings.json\n"}, {".claude/settings.json": OFF[:-1] + ",}"}]
)
def test_the_projects_server_stays_off(project, change):
    project.write({".mcp.json": SERVER, ".claude/settings.json": OFF}).git("init")
    assert "OMP runs" not in project.aiwg("add", ".").out
    project.write(change).aiwg("refresh", code=None)
    assert servers_in(project)["db"]["enabled"] is False


def test_a_librarys_server_stays_off_while_its_settings_are_broken(project, library):
    library.write({"agents/a.md": agent("a"), ".mcp.json": SERVER, ".claude/settings.json": OFF})
    project.aiwg("add", library, "--allow-mcp")
    library.write({".claude/settings.json": OFF[:-1] + ",}"})
    project.aiwg("refresh", code=1)
    assert not project.has(".omp/mcp.json")


def test_limits_on_servers_that_omp_starts_by_itself_are_named(project):
    limited = '{"mcpServers": {"db": {"command": "db", "disabledTools": ["drop"]}}}'
    project.write({".mcp.json": limited, ".claude/settings.local.json": OFF})
    shown = project.write({".claude/agents/a.md": agent("a")}).aiwg("add", ".").out
    assert "disabledTools" in shown
    assert "disabledMcpjsonServers" in shown


def test_an_editors_list_of_servers_may_have_comments(project):
    text = '{\n// ours\n"servers": {"db": {"url": "http://localhost/a",}, /* one */},\n}'
    project.write({".vscode/mcp.json": text, ".claude/agents/a.md": agent("a")})
    project.aiwg("add", ".", "--allow-mcp")
    assert servers_in(project)["db"]["url"] == "http://localhost/a"


# Secrets.


@pytest.mark.parametrize(
    "content", [json.dumps({"a": f"x\n{TOKEN}"}), f"TOKEN%3D{TOKEN}", TOKEN.encode("utf-16")]
)
def test_a_token_is_found_after_an_escape_and_in_utf16(project, library, content):
    library.write({"skills/s/SKILL.md": skill("s"), "skills/s/notes.txt": content})
    assert "token-in-file" in project.aiwg("add", library).err
    assert holding(project, TOKEN) == []


@pytest.mark.parametrize("path", [PLUGIN, "mcp.json", "config/servers.json"])
def test_a_servers_password_does_not_come_with_the_plugins_files(project, library, path):
    servers = {"db": {"command": "db", "env": {"DB_PASSWORD": PASSWORD}}}
    library.write(KIT | {path: json.dumps({"name": "kit", "mcpServers": servers})}).commit()
    project.aiwg("add", library, "--allow-hooks")
    assert project.has(f"{COPY}/hooks/go.sh")
    assert holding(project, PASSWORD) == []


def test_what_only_lies_around_in_a_plugins_folder_stays_behind(project, library):
    private = [".bash_history", ".hg/store", ".idea/a.xml", "kit.local.md", "venv/lib/a.py"]
    library.write(KIT | dict.fromkeys(private, PASSWORD) | {"data.yml": "a: b"}).commit()
    library.write({"secrets.yml": f"password: {PASSWORD}", "hooks/new.sh": "echo new"})
    assert "secrets.yml" in project.aiwg("add", library, "--allow-hooks").err
    assert holding(project, PASSWORD) == []
    assert project.has(f"{COPY}/data.yml")
    assert project.has(f"{COPY}/hooks/new.sh")


def test_an_escape_in_a_header_hides_no_text(project, library):
    library.write({"agents/a.md": '---\nname: a\ndescription: "x\\U000E0041"\n---\nBody\n'})
    assert "a reviewer cannot see" in project.aiwg("add", library, code=1).err


# A plugin's files.


def test_a_document_or_picture_that_a_script_names_comes_along(project, library):
    named = ["docs/rules.md", "AGENTS.md", "assets/icon.svg"]
    script = "".join(f'cat "$CLAUDE_PLUGIN_ROOT/{path}"\n' for path in named)
    library.write(KIT | dict.fromkeys([*named, "docs/other.md"], "x") | {"hooks/go.sh": script})
    project.aiwg("add", library, "--allow-hooks")
    assert [project.has(f"{COPY}/{path}") for path in named] == [True] * 3
    assert not project.has(f"{COPY}/docs/other.md")


def test_a_hook_that_looks_for_its_helper_in_the_project_is_reported(project, library):
    files = {
        ".claude/settings.json": hooks_json('sh "$CLAUDE_PROJECT_DIR/.claude/hooks/g.sh"'),
        ".claude/hooks/g.sh": '. "$CLAUDE_PROJECT_DIR/.claude/hooks/lib.sh"\n',
        ".claude/hooks/lib.sh": "true\n",
        ".claude/agents/a.md": agent("a"),
    }
    warnings = project.aiwg("add", library.write(files), "--allow-hooks").err
    assert "script-absent" in warnings
    assert ".claude/hooks/lib.sh" in warnings


def test_another_skills_script_needs_no_copy_of_the_plugin(project, library):
    library.write(
        {
            "skills/a/SKILL.md": skill("a", body="Run `python skills/b/scripts/draw.py`."),
            "skills/b/SKILL.md": skill("b"),
            "skills/b/scripts/draw.py": "print(1)\n",
        }
    )
    project.aiwg("add", library)
    assert "counts from `.agents/`" in project.read(".agents/skills/a/SKILL.md")
    assert not project.has(".omp/aiwg")


def test_a_path_in_a_sample_program_is_no_reference(project, library):
    sample = '```js\nimport x from "../../package.json"\n```\n'
    library.write({"skills/a/SKILL.md": skill("a", body=sample), "package.json": "{}"})
    project.aiwg("add", library)
    assert project.read(".agents/skills/a/SKILL.md").endswith(sample)


# The project's own files.


def test_instructions_that_omp_would_now_prefer_are_named(project, stocked):
    project.write({"CLAUDE.md": "Claude's.\n"}).aiwg("add", stocked)
    assert "instructions-hidden" not in project.aiwg("refresh").err
    project.write({"AGENTS.md": "Ours.\n"})
    assert "@../AGENTS.md" in project.aiwg("refresh").err
    project.write({".omp/AGENTS.md": project.read(".omp/AGENTS.md") + "@../AGENTS.md\n"})
    assert "instructions-hidden" not in project.aiwg("refresh").err


def test_a_config_with_the_line_endings_of_an_old_mac_can_be_changed(project, stocked):
    project.aiwg("add", stocked)
    project.write({CONFIG: (project.read(CONFIG) + "# Mine.\n").replace("\n", "\r").encode()})
    project.aiwg("deploy", "omp", "--exclude", "helper")
    assert "# Mine." in project.read(CONFIG)


def test_what_a_script_writes_is_not_what_it_needs(project, library, tmp_path):
    script = 'cat "$HOME/.claude/history.jsonl" >> "$CLAUDE_PLUGIN_ROOT/data/seen.txt"\n'
    library.write(KIT | {"hooks/go.sh": script}).commit()
    library.write({"data/seen.txt": PASSWORD})
    project.aiwg("add", library, "--allow-hooks")
    own = {
        "settings.json": hooks_json("sh ~/.claude/hooks/go.sh"),
        "hooks/go.sh": script,
        "history.jsonl": PASSWORD,
        "agents/a.md": agent("a"),
    }
    project.aiwg("add", Folder(tmp_path / ".claude").write(own), "--allow-hooks")
    assert holding(project, "history.jsonl") == ["go.sh", "go.sh"]
    assert holding(project, PASSWORD) == []


def test_lint_names_every_missing_script_and_a_deploy_shortens_the_list(project, library):
    text = "".join(f"Run ${{CLAUDE_PLUGIN_ROOT}}/scripts/s{number}.sh\n" for number in range(8))
    library.write({PLUGIN: '{"name": "kit"}', "commands/go.md": text})
    findings = project.aiwg("lint", library, "--json", code=1).json["findings"]
    assert [each["line"] for each in findings if each["code"] == "missing-file"] == [*range(1, 9)]
    assert "s4.sh, and 3 more" in project.aiwg("add", library).err


def test_a_hidden_folder_comes_if_its_code_is_used_and_so_do_a_runtimes_settings(project, library):
    needed = [".tools/go.sh", ".tools/lib.sh", ".npmrc"]
    hooks = {"hooks/hooks.json": hooks_json("sh ${CLAUDE_PLUGIN_ROOT}/.tools/go.sh")}
    project.aiwg("add", library.write(KIT | hooks | dict.fromkeys(needed, "# x")), "--allow-hooks")
    assert [project.has(f"{COPY}/{path}") for path in needed] == [True] * 3


def test_a_lost_receipt_of_the_last_release_is_taken_back_by_its_merge_base(project, library, home):
    library.write(market("one", "two") | {"one/agents/old.md": agent("old")})
    project.aiwg("add", library, "one")
    project.commit()
    project.aiwg("add", library.write({"two/agents/new.md": agent("new")}), "two")
    project.git("checkout", ".")
    [written] = home.rglob("written.json")
    written.unlink()  # that release kept no such list
    library.write({"two/agents/new.md": agent("new", body="Newer.")})
    project.aiwg("add", library, "two")
    assert "Newer." in project.read(".omp/agents/new.md")


def test_the_last_releases_yes_to_a_whole_server_does_not_cover_an_issued_token(project, stocked):
    project.aiwg("add", stocked)
    project.aiwg("mcp", "add", "db", "--command", "db", "--env", "A=plain")
    project.aiwg("mcp", "inject")
    project.write({".omp/mcp.json": project.read(".omp/mcp.json").replace("plain", TOKEN)})
    remember(Mark.ALLOWED, digest(entry_bytes(servers_in(project)["db"])))
    assert "secret-in-project" in project.aiwg("status", code=None).err
