"""An operator moves from AIWG's own provider, and loses nothing on the way."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.deployments import CONTEXT, edit, refused, states
from tests.support.folders import Folder, agent
from tests.support.inherited import (
    BLOCK,
    BRIDGE,
    DEPLOYED,
    INDEX,
    LEAD,
    SDLC,
    printed_command,
    provide,
)
from tests.support.mock_model import Reply

MINE = ".omp/extensions/mine.ts"
IMPORT = 'import { registerAiwgHandler } from "./aiwg-bridge";\n'


def take_over(project, root, *options, code=0):
    return project.aiwg("use", "sdlc", "--source", root, *options, code=code)


def findings(project, *options):
    return {
        each["code"]: each for each in project.aiwg("doctor", "--json", *options).json["findings"]
    }


def copy_skills(project, root, *names):
    for path in (f"skills/{name}/SKILL.md" for name in names):
        provide(project, f".agents/{path}", root / f"{SDLC}/{path}")


def block(name, text):
    return f"\n<!-- AIWG:{name}:start -->\n{text}\n<!-- AIWG:{name}:end -->\n"


# Before the takeover.


def test_doctor_sees_no_damage_and_its_command_takes_over(provided):
    provided.aiwg(*printed_command(findings(provided)["not-taken-over"]["fix"]))
    assert provided.header(LEAD)["name"] == "lead"
    assert "not-taken-over" not in findings(provided)
    provided.aiwg("status", "--check")


def test_the_command_works_from_where_it_was_printed(provided, tmp_path):
    elsewhere = Folder(tmp_path / "elsewhere")
    elsewhere.aiwg(*printed_command(refused(elsewhere, "status", "--target", provided)))
    assert provided.has(".omp/aiwg.yml")
    assert elsewhere.tree() == {}


def test_the_command_takes_over_the_profile(project, home, aiwg_root):
    profile = Folder(home)
    for path, (origin, text) in DEPLOYED.items():
        provide(profile, path.replace(".omp", ".omp/agent"), aiwg_root / origin, text)
    project.aiwg(*printed_command(findings(project, "--scope", "user")["not-taken-over"]["fix"]))
    assert profile.header(".omp/agent/agents/lead.md")["name"] == "lead"
    assert project.tree() == {}


def test_discover_searches_the_source_of_the_receipts(provided):
    result = provided.aiwg("discover", "audit", "--json")
    assert "audit" in [each["name"] for each in result.json["results"]]
    assert printed_command(result.err)[:2] == ["use", "sdlc"]


def test_a_source_that_moved_is_found_beside_the_npm_program(provided, aiwg_root, monkeypatch):
    bin_folder = Folder(aiwg_root.path.parent / "bin")
    shutil.move(
        aiwg_root, bin_folder.write({"aiwg": "", "node_modules/x": ""}) / "node_modules/aiwg"
    )
    assert "PATH is the folder of AIWG's npm package" in refused(provided, "refresh")
    monkeypatch.setenv("PATH", str(bin_folder))
    provided.aiwg(*printed_command(refused(provided, "refresh")))
    assert provided.header(LEAD)["name"] == "lead"


def test_aiwgs_own_command_takes_over(provided, aiwg_root, monkeypatch):
    monkeypatch.setenv("AIWG_ROOT", str(aiwg_root))
    provided.aiwg("use", "sdlc", "--provider", "omp")
    assert provided.header(LEAD)["name"] == "lead"
    assert aiwg_root.path.name not in provided.read(".omp/aiwg.yml")


def test_adding_another_library_does_not_delete_what_aiwg_deployed(provided, library):
    library.write({"agents/lead.md": agent("lead")})
    assert printed_command(refused(provided, "add", library))[:2] == ["use", "sdlc"]


def test_a_single_bundle_beside_aiwg_is_in_the_command(provided, aiwg_root, library):
    provide(
        provided,
        ".omp/agents/own.md",
        library.write({"agents/own.md": agent("own")}) / "agents/own.md",
    )
    provided.aiwg(*printed_command(refused(provided, "use", "sdlc", "--source", aiwg_root)))
    assert provided.names(".omp/agents") == ["helper", "lead", "own"]


# What was deployed stays.


def test_another_framework_stays(provided, aiwg_root):
    origin = aiwg_root / "agentic/code/frameworks/ops-complete/agents/pager.md"
    provide(provided, ".omp/agents/pager.md", origin)
    assert "ops-complete stays" in take_over(provided, aiwg_root).out
    provided.aiwg("refresh")
    assert "pager" in provided.names(".omp/agents")


@pytest.mark.parametrize("as_printed", [True, False])
def test_of_two_namesakes_the_one_that_aiwg_deployed_keeps_the_name(
    provided, aiwg_root, as_printed
):
    ops = Folder(aiwg_root / "agentic/code/frameworks/ops-complete/agents")
    provide(provided, ".omp/agents/pager.md", ops / "pager.md")
    aiwg_root.write({f"{SDLC}/agents/pager.md": agent("pager", body="Another.")})
    if as_printed:
        provided.aiwg(*printed_command(refused(provided, "refresh")))
    else:
        take_over(provided, aiwg_root)
    assert "Another." not in provided.read(".omp/agents/pager.md")
    assert "Another." in provided.read(".omp/agents/sdlc-complete-pager.md")


@pytest.mark.parametrize(
    ("copied", "expected"),
    [
        ([], set()),
        (["audit"], {"audit"}),
        (["audit", "release"], {"audit", "release", "retire"}),
    ],
)
def test_copied_skills_stay(provided, aiwg_root, copied, expected):
    copy_skills(provided, aiwg_root, *copied)
    take_over(provided, aiwg_root)
    provided.aiwg("refresh")
    assert {"audit", "release", "retire"} & set(provided.names(".agents/skills")) == expected
    assert provided.names(".omp/agents") == ["helper", "lead"]


def test_what_the_takeover_removes_is_named(provided, aiwg_root):
    copy_skills(provided, aiwg_root, "audit")
    provide(provided, ".omp/agents/old.md", aiwg_root / f"{SDLC}/agents/old.md", agent("old"))
    warnings = take_over(provided, aiwg_root, "--skills", "none").err
    assert "skill/audit, agent/old" in warnings


# The operator's extensions.


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({MINE: IMPORT + 'registerAiwgHandler("tool_call", check);'}, f"{MINE}:2"),
        (
            {MINE: IMPORT + "/* a\nb */registerAiwgHandler(\r\n  EVENT,\r\n  check,\r\n)"},
            f"{MINE}:3",
        ),
        ({MINE: IMPORT + "registerAiwgHandler(event, async (a, b) => {});"}, f"{MINE}:2"),
        ({MINE: IMPORT + 'bridge["registerAiwgHandler"](e, f);'}, f"{MINE}:2"),
        ({MINE: IMPORT + "registerAiwgHandler.call(null, e, f);"}, f"{MINE}:2"),
        ({MINE: IMPORT + "registerAiwgHandler.apply(null, pair);"}, f"{MINE}:2"),
        (
            {
                MINE: "import { registerAiwgHandler as on } from './aiwg-bridge.js';\n"
                "on('tool_call', f)"
            },
            f"{MINE}:1",
        ),
        (
            {
                ".omp/hooks/pre/a.js": 'require("../../extensions/aiwg-bridge")'
                ".registerAiwgHandler(e, f)"
            },
            ".omp/hooks/pre/a.js:1",
        ),
        (
            {
                ".omp/config.yml": "extensions: [policy.ts]\n",
                "policy.ts": IMPORT.replace("./", "./.omp/extensions/")
                + "registerAiwgHandler(e, f)",
            },
            "policy.ts:2",
        ),
        ({MINE: 'import { dispatchAiwgEvent } from "./aiwg-bridge";'}, f"{MINE}:1"),
    ],
)
def test_an_old_handler_stops_the_takeover(provided, aiwg_root, files, place):
    provided.write(files)
    for options in ([], ["--dry-run"]):
        message = refused(provided, "use", "sdlc", "--source", aiwg_root, *options)
        assert f"\n  {place}: " in message
        assert 'registerAiwgHandler(pi, "tool_call", handler)' in message


@pytest.mark.parametrize(
    "code",
    [
        'export default api => registerAiwgHandler(api, "tool_call", (a, b) => {});',
        '// registerAiwgHandler("tool_call", check);',
    ],
)
def test_a_handler_that_will_work_does_not_stop_it(provided, aiwg_root, home, code):
    # The profile's extension imports the profile's bridge, which this takeover leaves alone.
    old = {"aiwg-bridge.ts": "", "old.ts": IMPORT + 'registerAiwgHandler("tool_call", check);'}
    Folder(home / ".omp/agent/extensions").write(old)
    take_over(provided.write({MINE: IMPORT + code}), aiwg_root)
    assert "registerAiwgHandler(pi" in provided.read(BRIDGE)


def test_an_edited_bridge_stays_until_no_handler_needs_it(provided, aiwg_root):
    provided.write({MINE: IMPORT + 'registerAiwgHandler("tool_call", check);'})
    edit(provided, BRIDGE, "const waiting", "// mine\nconst waiting")
    take_over(provided, aiwg_root)
    assert f"{MINE}:2" in refused(provided, "restore", BRIDGE)


def test_the_guard_works_beside_an_edited_bridge_that_stays(provided, aiwg_root, omp):
    edit(provided, BRIDGE, "const waiting", "// mine\nconst waiting")
    take_over(provided, aiwg_root)
    provided.aiwg("deploy", "omp", "--policy", "guard")
    script = [Reply(tool="write", args={"path": ".omp/aiwg.yml", "content": ""}), Reply("done")]
    assert "guard" in omp.run(provided, "go", script).tool_results[0]
    assert "mode: guard" in provided.read(".omp/aiwg.yml")


def test_a_handler_blocks_in_omp_before_and_after_the_advised_change(provided, aiwg_root, omp):
    call = 'registerAiwgHandler("tool_call", () => ({ block: true, reason: "not today" }))'
    provided.write({MINE: f"{IMPORT}export default function (pi) {{ {call}; }}"})
    script = [Reply(tool="bash", args={"command": "echo hello"}), Reply("done")]
    advice = take_over(provided, aiwg_root, code=1).err
    assert "not today" in omp.run(provided, "go", script).tool_results[0]
    advised = 'registerAiwgHandler(pi, "tool_call"'
    assert advised in advice
    edit(provided, MINE, 'registerAiwgHandler("tool_call"', advised)
    take_over(provided, aiwg_root)
    assert "not today" in omp.run(provided, "go", script).tool_results[0]


# Edits.


@pytest.mark.parametrize(
    ("path", "old"),
    [(LEAD, "Report back."), (".omp/prompts/ship.md", "Tag."), (".omp/rules/style.md", "Be kind.")],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_is_merged_afterwards(provided, aiwg_root, path, old, newline):
    provided.write({path: provided.read(path).replace(old, "My words.").replace("\n", newline)})
    take_over(provided, aiwg_root)
    assert states(provided)[path] == "edited-and-outdated"
    provided.aiwg("merge")
    assert "My words." in provided.read(path)
    assert 'description: "' in provided.read(path)
    assert states(provided)[path] == "edited"


@pytest.mark.parametrize(
    ("old", "new"),
    [("  - grep\n", "  - bash\nmodel: mine/big\n"), ("anybody", "somebody"), ("spawns: []\n", "")],
)
def test_an_edited_header_has_a_base_too(provided, aiwg_root, old, new):
    edit(provided, LEAD, old, new)
    edit(provided, LEAD, "Report back.", "My words.")
    take_over(provided, aiwg_root)
    assert "\n-Report back.\n+My words.\n" in provided.aiwg("diff", LEAD).out
    provided.aiwg("merge", "--ours")
    assert new in provided.read(LEAD)


def test_a_base_that_the_hash_does_not_confirm_is_not_used(provided, aiwg_root):
    edit(provided, LEAD, "Report back.", "My words.")
    edit(aiwg_root, f"{SDLC}/agents/lead.md", "Plan.", "Plan well.")
    take_over(provided, aiwg_root)
    assert "cannot-merge" in provided.aiwg("merge", code=1).err
    assert "My words." in provided.read(LEAD)


# What later versions of AIWG write.

HOOK = block("rule-hook-omp", f"omp: First read `{INDEX}`; then work.")


def test_blocks_that_the_deployment_replaces_go_and_are_saved(provided, aiwg_root):
    aiwg_root.write({f"{SDLC}/rules/calm.md": "---\nactivation: core\n---\nStay calm.\n"})
    imports = block("provider-bootstrap", "@../WORKSPACE.md\n@../AIWG.md").lstrip()
    text = f"{imports}\n{BLOCK}\n" + block("rule-core", "## Core rules\n\nStay calm.") + HOOK
    provided.write({CONTEXT: text, "AGENTS.md": "# Ours\n"})
    output = take_over(provided, aiwg_root).out
    assert provided.read(CONTEXT) == BLOCK.replace("AIWG.md\n", "AIWG.md\n@../AGENTS.md\n") + "\n"
    assert not provided.has(INDEX)
    saved = output.partition("its old text goes to ")[2].splitlines()[0]
    assert Path(saved).read_bytes() == text.encode()
    provided.aiwg("status", "--check")


def test_an_edited_block_stays_with_the_file_that_it_points_at(provided, aiwg_root):
    mine = HOOK.replace("work.", "work. Ask Kim first.") + block("rule-core", "Never push.")
    provided.write({CONTEXT: f"{BLOCK}\n{mine}"})
    assert f"warning[old-block]: {INDEX}" in take_over(provided, aiwg_root).err
    provided.aiwg("refresh")
    assert provided.read(CONTEXT) == f"{BLOCK}\n{mine}"
    assert provided.has(INDEX)
    provided.write({CONTEXT: f"{BLOCK}\n"}).aiwg("refresh")
    assert not provided.has(INDEX)


def test_removal_leaves_no_block_that_points_at_nothing(provided):
    provided.write({CONTEXT: f"mine\n\n{BLOCK}\n{HOOK}"}).aiwg("remove", "omp")
    assert provided.read(CONTEXT) == "mine\n"


def test_the_list_of_bound_rules_stays_until_an_edited_agent_is_merged(provided, aiwg_root):
    bound, (origin, text) = ".omp/RULES-BOUND.md", DEPLOYED[LEAD]
    provide(provided, bound, "generated", "## lead\n")
    provide(
        provided, LEAD, aiwg_root / origin, text + block("bound-rules", "../RULES-BOUND.md#lead")
    )
    edit(provided, LEAD, "Name the risks.", "My words.")
    take_over(provided, aiwg_root)
    assert provided.has(bound)
    provided.aiwg("merge")
    provided.aiwg("refresh")
    assert "My words." in provided.read(LEAD)
    assert "RULES-BOUND" not in provided.read(LEAD)
    assert not provided.has(bound)


def test_rules_in_a_subfolder_are_handled_like_any_file(provided, aiwg_root):
    rules = ".omp/rules"
    for name in ("behaviors/quiet.md", "behaviors/loud.md", "other/one.md"):
        provide(provided, f"{rules}/{name}", aiwg_root / f"{SDLC}/{name}", "Hush.\n", folder=rules)
    manifest = json.loads(provided.read(f"{rules}/.aiwg-manifest.json")) | {"ruleSources": {}}
    provided.write({f"{rules}/.aiwg-manifest.json": json.dumps(manifest)})
    provided.write({f"{rules}/behaviors/loud.md": "Mine.\n"})
    take_over(provided, aiwg_root)
    assert provided.names(f"{rules}/behaviors") == ["loud"]
    assert not provided.has(f"{rules}/other")
    assert states(provided)[f"{rules}/behaviors/loud.md"] == "edited"
    provided.aiwg("restore", f"{rules}/behaviors/loud.md")
    assert aiwg_root.path.name not in provided.read(f"{rules}/.aiwg-manifest.json")
    assert "ruleSources" not in provided.read(f"{rules}/.aiwg-manifest.json")


# What the real provider wrote.


@pytest.mark.parametrize("scope", ["project", "user"])
def test_the_real_providers_deployment(real_deployment, home, monkeypatch, scope):
    source, project = real_deployment
    omp = Folder(project / ".omp" if scope == "project" else home / ".omp/agent")
    servers = project.read(".omp/mcp.json")
    edit(omp, "agents/test-lead.md", "Report back.", "My words.")
    monkeypatch.setenv("AIWG_ROOT", str(source))
    command = printed_command(findings(project, "--scope", scope)["not-taken-over"]["fix"])
    assert "Cut a release" in project.aiwg("discover", "release", "--scope", scope).out

    omp.write({"extensions/mine.ts": IMPORT + 'registerAiwgHandler("tool_call", check);'})
    assert "extensions/mine.ts:2" in refused(project, *command)
    edit(omp, "extensions/mine.ts", '("tool_call"', '(pi, "tool_call"')
    project.aiwg(*command)
    project.aiwg("merge", "--scope", scope)
    project.aiwg("status", "--check", "--scope", scope)
    assert omp.header("agents/test-lead.md")["name"] == "test-lead"
    assert "My words." in omp.read("agents/test-lead.md")
    assert project.has(".agents/skills/release/scripts/cut.sh")
    assert project.read(".omp/mcp.json") == servers
