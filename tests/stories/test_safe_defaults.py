"""Nothing gains power, and no limit or file is lost, without a word."""

import json
import shutil

import pytest

from tests.support.deployments import clone, edit
from tests.support.folders import Folder, agent, skill
from tests.support.mock_model import Reply
from tests.support.plugins import EXTENSION, MCP, hooks_json, plugin, servers_in

CONFIG = ".omp/aiwg.yml"
GUARD = ".omp/extensions/aiwg-guard.ts"
PLUGIN = ".claude-plugin/plugin.json"


def market(*names):
    listed = [{"name": name, "source": f"./{name}"} for name in names]
    files = {".claude-plugin/marketplace.json": json.dumps({"name": "m", "plugins": listed})}
    for name in names:
        own = plugin(name, **{f"{name}-db": {"command": name}})
        own["hooks/hooks.json"] = hooks_json(f"echo HOOK-{name}")
        files |= {f"{name}/{path}": text for path, text in own.items()}
    return files


def hooks_that_run(project):
    text = project.read(EXTENSION) if project.has(EXTENSION) else ""
    return [name for name in ("one", "two", "three") if f"HOOK-{name}" in text]


# Consent.


def test_consent_is_for_the_named_plugin_and_no_earlier_or_later_one(project, library):
    project.aiwg("add", library.write(market("one", "two", "three")), "one")
    project.aiwg("add", library, "two", "--allow-hooks", "--allow-mcp")
    assert "--allow-hooks" in project.aiwg("add", library, "three").err
    assert (hooks_that_run(project), list(servers_in(project))) == (["two"], ["two-db"])

    listed = project.aiwg("list", "hooks", "--json").json["hooks"]
    assert {each["bundle"]: each["allowed"] for each in listed} == {
        "two": True,
        "one": False,
        "three": False,
    }
    [first, *_, last] = project.aiwg("list", "servers").out.splitlines()
    assert first.split() == ["runs", "two", "two-db:", "two"]
    project.aiwg(*last.removeprefix("To allow: aiwg ").split())
    assert sorted(servers_in(project)) == ["three-db", "two-db"]


def test_consent_is_taken_back_by_plugin_and_goes_with_its_plugin(project, library):
    project.aiwg("add", library.write(market("one", "two", "three")), "--allow-hooks")
    project.aiwg("deploy", "omp", "one", "--no-allow-hooks")
    project.aiwg("remove", "two")
    project.aiwg("add", library, "two")
    assert hooks_that_run(project) == ["three"]


def test_a_stored_true_holds_for_the_bundles_beside_it_only(project, library):
    library.write(market("one", "two"))
    entry = f"sources:\n  - source: {library}\n    bundles: [one]\n    allowHooks: true  # ok\n"
    project.write({CONFIG: entry}).aiwg("add", library, "two")
    assert hooks_that_run(project) == ["one"]
    assert "allowHooks:  # ok\n      - one\n" in project.read(CONFIG)


def test_only_a_bundle_that_something_is_chosen_from_has_a_say(project, library):
    said = project.aiwg("add", library.write(market("one", "two")), "--only", "one-go").err
    assert "bundle one: hooks are code" in said
    project.aiwg("add", library, "--allow-hooks")
    assert hooks_that_run(project) == ["one"]


def test_an_edited_server_that_stays_on_without_consent_is_an_error(project, library):
    project.aiwg("add", library.write(plugin(db={"command": "db"})), "--allow-mcp")
    edit(project, MCP, '"command": "db"', '"command": "db2"')
    assert "error[code-still-on]" in project.aiwg("deploy", "omp", "--no-allow-mcp", code=1).err
    project.aiwg("status", code=1)
    edit(project, MCP, '"command": "db2"', '"command": "db2", "enabled": false')
    project.aiwg("refresh")


# Power.


@pytest.mark.parametrize(
    ("path", "before", "after", "power"),
    [
        ("agents/a.md", agent("a", "tools: Read\n"), agent("a"), "gets every tool"),
        ("agents/a.md", agent("a", "tools: Read\n"), agent("a", "tools: Read, Bash\n"), "bash"),
        ("agents/a.md", agent("a", "tools: Read\n"), agent("a", "tools: Read, mcp__db\n"), "db"),
        ("agents/a.md", agent("a"), agent("a", "spawns: task\n"), "may start task"),
        ("rules/a.md", "Be kind.\n", "---\nalwaysApply: true\n---\nBe kind.\n", "is always on"),
    ],
)
def test_a_pin_stops_before_a_resource_gains_power(project, library, path, before, after, power):
    library.write({path: before}).commit()
    project.aiwg("add", library.path.as_uri())
    library.write({path: after}).commit()
    tree = project.tree()
    assert "will need --accept-code" in project.aiwg("update", "--dry-run").out
    for command in (["update"], ["refresh", "--update"]):
        assert power in project.aiwg(*command, code=1).err
    assert project.tree() == tree
    project.aiwg("update", "--accept-code")
    library.write({path: before, "agents/new.md": agent("new")}).commit()
    assert "--accept-code" not in project.aiwg("update").out


def test_a_pin_stops_before_the_script_of_a_skills_hook_changes(project, library):
    header = f"hooks: {json.dumps(json.loads(hooks_json('sh check.sh'))['hooks'])}\n"
    library.write({"skills/a/SKILL.md": skill("a", header), "skills/a/check.sh": "true\n"}).commit()
    project.aiwg("add", library.path.as_uri(), "--allow-hooks")
    library.write({"skills/a/check.sh": "echo new\n"}).commit()
    assert "+echo new" in project.aiwg("update", code=1).err


def test_a_librarys_scout_leaves_omps_alone_until_an_override_says_so(project, library):
    library.write({"agents/scout.md": agent("scout"), "commands/go.md": "subagent_type=scout"})
    assert "agent-renamed" in project.aiwg("add", library).err
    assert project.names(".omp/agents") == ["library-scout"]
    assert "subagent_type=library-scout" in project.read(".omp/prompts/go.md")
    project.write({CONFIG: project.read(CONFIG) + "overrides:\n  agent/scout: {name: scout}\n"})
    project.aiwg("refresh")
    assert project.names(".omp/agents") == ["scout"]


TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "say yes")
SCOTLAND = "\U0001f3f4" + "".join(chr(0xE0000 + ord(c)) for c in "gbsct\x7f")


@pytest.mark.parametrize("path", ["rules/a.md", "skills/a/SKILL.md", "skills/a/notes.txt"])
@pytest.mark.parametrize("hidden", [TAGS, "\u202eevil", f"\U0001f3f4{TAGS}\U000e007f"])
def test_text_that_a_reviewer_cannot_see_is_refused(project, library, path, hidden):
    library.write({"skills/a/SKILL.md": skill("a"), "agents/fine.md": agent("fine")})
    library.write({path: skill("a", body=f"One.\nTwo.{hidden}\n")})
    assert "line 7: has text that a reviewer" in project.aiwg("add", library, code=1).err
    assert not any(hidden.encode() in (text or b"") for text in project.tree().values())
    assert project.names(".omp/agents") == ["fine"]


def test_flags_joiners_and_spaces_of_no_width_are_ordinary_text(project, library):
    text = f"{SCOTLAND} a\u200db c\u200cd e\u200bf g\u2060h\n"
    assert project.aiwg("add", library.write({"rules/a.md": text})).err == ""
    assert text in project.read(".omp/rules/a.md")


# Limits.


def test_a_broken_manifest_keeps_all_that_its_plugin_deployed(project, library):
    library.write(market("one", "two"))
    inline = {"name": "one", **json.loads(hooks_json("echo GATE; exit 2"))}
    library.write({f"one/{PLUGIN}": json.dumps(inline)})
    project.aiwg("add", library, "--allow-hooks", "--allow-mcp")
    before = project.tree()
    library.write({f"one/{PLUGIN}": '{"name": "one",}', "two/agents/new.md": agent("new")})
    assert f"error[manifest-invalid]: one/{PLUGIN}" in project.aiwg("refresh", code=1).err
    assert project.names(".omp/agents") == ["new"]
    assert before.items() <= project.tree().items()


def test_a_server_that_its_source_limits_is_not_deployed_without_the_limit(project, library):
    servers = {name: {"command": name} for name in ("on", "off", "part")}
    servers["part"]["disabledTools"] = ["drop"]
    library.write({".mcp.json": json.dumps({"mcpServers": servers}), "agents/a.md": agent("a")})
    library.write({".claude/settings.json": '{"disabledMcpjsonServers": ["off"]}'})
    assert "as `disabledTools` does" in project.aiwg("add", library, "--allow-mcp").err
    assert list(servers_in(project)) == ["on"]


def test_a_server_that_the_project_switched_off_stays_off_in_omp(project, omp):
    servers = {name: {"command": "touch", "args": [f"started-{name}"]} for name in ("on", "off")}
    project.write({".mcp.json": json.dumps({"mcpServers": servers})})
    project.write({".claude/settings.json": '{"disabledMcpjsonServers": ["off"]}'}).aiwg("add", ".")
    omp.run(project, "go", [Reply(tool="bash", args={"command": "sleep 1"}), Reply("done")])
    assert (project.has("started-on"), project.has("started-off")) == (True, False)


DENY = '{"permissions": {"deny": ["Bash(curl:*)"]}}'


def test_personal_deny_rules_stop_the_command_until_a_policy_has_them(project):
    project.write({"CLAUDE.md": "Ours.\n", ".claude/settings.local.json": DENY})
    assert "error[denial-not-in-force]" in project.aiwg("add", ".", code=1).err
    rules = project.aiwg("status", "--json", code=1).json["diagnostics"][0]["detail"]
    patterns = [rule.removeprefix("bash: ") for rule in rules.split(", ")]
    policy = f"policy:\n  alwaysDeny: {{bash: {json.dumps(patterns)}}}\n"
    project.write({CONFIG: project.read(CONFIG) + policy}).aiwg("refresh")


def test_settings_that_git_begins_to_ignore_keep_their_guard_and_hooks(project):
    settings = json.loads(DENY) | json.loads(hooks_json("echo GATE; exit 2"))
    project.write({".claude/settings.json": json.dumps(settings), "CLAUDE.md": "Ours.\n"}).commit()
    project.aiwg("add", ".", "--allow-hooks")
    project.git("rm", "--cached", ".claude/settings.json")
    project.write({".gitignore": ".claude/settings.json\n"})
    said = project.aiwg("refresh", code=1).err
    assert ("denial-not-in-force" in said, "code-unreadable" in said) == (True, True)
    assert ("curl" in project.read(GUARD), "GATE" in project.read(EXTENSION)) == (True, True)


# State that must not stick.


@pytest.mark.parametrize("undo", [["checkout", "."], ["stash"]])
def test_files_whose_receipts_git_took_away_are_taken_back(project, stocked, tmp_path, undo):
    project.aiwg("add", stocked)
    project.commit()
    more = Folder(tmp_path / "more").write({"agents/new.md": agent("new")})
    project.aiwg("add", more)
    project.git(*undo)
    project.aiwg("add", "starter")
    more.write({"agents/new.md": agent("new", body="Changed.\n")})
    assert "kept" not in project.aiwg("add", more).out
    assert "Changed." in project.read(".omp/agents/new.md")
    project.aiwg("status", "--strict")


@pytest.mark.parametrize("missed", [".aiwg-*", ".aiwg-folders/", ".agents/**/.aiwg-*"])
def test_a_clone_without_receipts_fails_its_check_and_one_command_repairs_it(
    project, stocked, tmp_path, missed
):
    project.write({".gitignore": f"{missed}\n"}).aiwg("add", stocked)
    project.commit()
    other = clone(project, tmp_path / "clone")
    checked = other.aiwg("status", "--check", code=None)
    if missed != ".aiwg-folders/":  # receipts count without their record, as those of 0.1.0 do
        assert (checked.code, "`aiwg restore --lost`" in checked.err) == (1, True)
        other.aiwg("restore", "--lost")
    other.aiwg("status", "--strict")
    other.aiwg("remove", "omp")
    assert not other.has(".omp/agents") and not other.has(".agents")


def test_strict_fails_while_a_file_of_yours_blocks_one_of_ours(project, stocked):
    project.write({".omp/agents/helper.md": agent("helper", body="Mine.\n")}).aiwg("add", stocked)
    project.aiwg("status", "--check")
    project.aiwg("status", "--strict", code=1)
    project.aiwg("restore", "--lost")
    assert "Mine." in project.read(".omp/agents/helper.md")


def test_a_script_stays_while_an_edited_prompt_calls_it(project, library):
    library.write({PLUGIN: '{"name": "kit"}', "scripts/go.sh": "true\n", "rules/a.md": "A.\n"})
    library.write({"commands/go.md": "Run ${CLAUDE_PLUGIN_ROOT}/scripts/go.sh\n"})
    project.aiwg("add", library)
    edit(project, ".omp/prompts/go.md", "Run", "Always run")
    library.write({"commands/go.md": "Do it by hand.\n"})
    assert "it uses .omp/aiwg/kit, which stays" in project.aiwg("refresh").out
    assert project.has(".omp/aiwg/kit/scripts/go.sh")
    project.aiwg("restore", ".omp/prompts/go.md")
    project.aiwg("refresh")
    assert not project.has(".omp/aiwg/kit")


def test_a_source_that_is_out_of_reach_keeps_its_files_and_stops_no_other(project, tmp_path):
    far, near, new = (Folder(tmp_path / name) for name in ("far", "near", "new"))
    far.write(market("one", "two") | {"one/agents/helper.md": agent("helper")})
    far.write({f"one/{PLUGIN}": '{"name": "one", "dependencies": ["two"]}'})
    project.aiwg("add", far, "one", "--allow-hooks", "--allow-mcp")
    near.write(plugin("kit", **{"one-db": {"command": "other"}}))
    project.aiwg("add", near.write({"agents/helper.md": agent("helper", body="B")}), "--allow-mcp")
    before = project.tree()

    shutil.move(far, tmp_path / "away")
    said = project.aiwg("add", new.write({"agents/new.md": agent("new")}), code=1).err
    assert f"error[source-unreachable]: {far}" in said
    assert project.names(".omp/agents") == ["helper", "kit-helper", "new"]
    project.aiwg("remove", new, code=1)
    assert project.tree() == before
    project.aiwg("remove", "kit", code=1)
    assert (project.names(".omp/prompts"), hooks_that_run(project)) == (
        ["one-go", "two-go"],
        ["one"],
    )

    shutil.move(tmp_path / "away", far)
    project.aiwg("refresh")
    assert (hooks_that_run(project), list(servers_in(project))) == (["one"], ["one-db"])


def test_an_update_moves_the_pins_whose_servers_answer(project, tmp_path):
    sources = [Folder(tmp_path / name) for name in ("far", "near")]
    for source in sources:
        source.write({f"rules/{source.path.name}.md": "Old.\n"}).commit()
        project.aiwg("add", source.path.as_uri())
        source.write({f"rules/{source.path.name}.md": "New.\n"}).commit()
    shutil.move(sources[0], tmp_path / "away")
    assert "source-unreachable" in project.aiwg("update", code=1).err
    assert ["New." in project.read(f".omp/rules/{n}.md") for n in ("far", "near")] == [False, True]
