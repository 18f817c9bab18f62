"""Plain `doctor` asks the installed OMP, and runs nothing of the project to do so."""

import json
import socket

import pytest

from tests.doctor.examining import details, doctor, edit, loaded
from tests.support.folders import Folder, agent, skill

GUARD = ".omp/extensions/aiwg-guard.ts"
PACK = ".agents/skills/pack/SKILL.md"
SHIP = ".omp/prompts/ship.md"
GUARD_OFF = {"disabledExtensions": ["extension-module:aiwg-guard"]}


def test_asking_runs_no_code_and_opens_no_connection(
    project, stocked, home, offline, tmp_path, monkeypatch
):
    project.deploy(stocked)
    ran = Folder(tmp_path / "ran").write({"nothing": ""})

    def code(name):
        note = f'require("node:fs").writeFileSync({json.dumps(str(ran / name))}, "")'
        return f"{note}; export default () => [];"

    places = ("extensions/a.ts", "hooks/pre/a.ts", "tools/a.ts", "commands/a/index.ts")
    files = {place: code(place.partition("/")[0]) for place in places}
    server = {"command": "touch", "args": [str(ran / "server")]}
    files["mcp.json"] = json.dumps({"mcpServers": {"notes": server}})
    project.write({f".omp/{path}": text for path, text in files.items()})
    project.write({"bunfig.toml": 'preload = ["./early.ts"]', "early.ts": code("preload")})
    # If OMP read this, it would turn a deployed skill off.
    project.write({".env": "PI_CONFIG_FILES=off.yml", "off.yml": "skills: {enabled: false}"})
    provider = {"baseUrl": offline.model.url, "apiKey": f"!touch {ran / 'key'}"}
    Folder(home / ".omp/agent").write(
        files | {"models.yml": json.dumps({"providers": {"x": provider}})}
    )

    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for name in ("HTTPS_PROXY", "HTTP_PROXY", "OMP_AUTH_BROKER_URL"):
            monkeypatch.setenv(name, address)
        monkeypatch.setenv("OMP_AUTH_BROKER_TOKEN", "none")

        assert doctor(project) == {}

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(ran.tree()) == ["nothing"]


def test_what_only_omp_18_reads_is_no_finding_on_omp_19(project, stocked, home, omp, offline):
    stocked.write({"commands/mine.md": "Ours.\n", "skills/own/SKILL.md": skill("own")})
    project.deploy(stocked, "--copy-all")
    project.write(
        {
            ".claude/settings.json": '{"skills": {"ignoredSkills": ["pack"]}}',
            ".omp/config.yml": "enabledProviders: [claude]",
            ".codex/commands/ship.md": "Else.\n",
            "WORKSPACE.md": "@./my\\ notes.md\n",
            "my notes.md": "Mind the gap.\n",
        }
    )
    Folder(home).write(
        {
            ".claude/commands/mine.md": "Else.\n",
            ".claude/skills/own/SKILL.md": skill("own", body="x"),
        }
    )

    assert doctor(project) == (
        {}
        if omp.major >= 19
        else {
            "not-loaded": {"my notes.md"},
            "disabled": {PACK},
            "shadowed": {SHIP, ".omp/prompts/mine.md", ".agents/skills/own/SKILL.md"},
        }
    )


def test_a_command_that_a_setting_turns_off_hides_no_prompt(project, stocked, offline):
    project.deploy(stocked)
    project.write({".claude/commands/ship.md": "Else.\n"})
    assert details(project) == {SHIP: "by .claude/commands/ship.md"}

    project.write({".omp/config.yml": "commands: {enableClaudeProject: false}"})
    assert doctor(project) == {}


def test_a_guard_that_the_profile_turns_off_is_not_off_unseen(project, stocked, omp, offline):
    project.deploy(stocked, "--policy", "guard")
    project.write({".omp/config.yml": "disabledExtensions: ['skill:other']"})
    is_off = GUARD not in loaded(omp.probe(project, settings=GUARD_OFF), project)

    assert is_off == (omp.major >= 19)  # on OMP 18 the project's list replaces the profile's
    assert ("guard-off" in doctor(project)) == is_off
    for command in ("status", "refresh"):
        result = project.aiwg(command)
        assert "guard-disabled" in result.out + result.err
        assert ".omp/agent/config.yml" in result.out + result.err

    project.write({".omp/config.yml": "enabledExtensions: ['extension-module:aiwg-guard']"})
    assert ("guard-off" in doctor(project)) == (omp.major < 19)
    result = project.aiwg("status")
    assert "guard-disabled" not in result.out + result.err


def test_an_untrusted_project_has_no_guard(project, stocked, omp, offline, monkeypatch):
    project.deploy(stocked, "--policy", "guard")
    monkeypatch.setenv("OMP_UNTRUSTED_PROJECT", "1")

    found = doctor(project)

    assert "OMP_UNTRUSTED_PROJECT" in project.aiwg("status").err
    if omp.major < 19:
        assert found == {}
    else:
        assert found.keys() == {"guard-off", "disabled"}
        assert found["disabled"] >= {GUARD, PACK, SHIP, ".omp/agents/helper.md", ".omp/AGENTS.md"}


def test_a_native_prompt_that_would_throw_is_named(project, library, omp, offline):
    # The second is sound Jinja, so only OMP can tell.
    prompts = {"unclosed": "{{#if x}} Go", "filter": "{{ ARGUMENTS | wordwrap }}", "fine": "Do $1"}
    project.deploy(library.write({f".omp/prompts/{n}.md": text for n, text in prompts.items()}))

    assert doctor(project) == {
        "prompt-broken": {".omp/prompts/unclosed.md", ".omp/prompts/filter.md"}
    }


def test_each_switch_is_named_with_its_file(project, library, offline):
    # These two are not in the main prompt, and still no miss.
    rules = {"watch": "condition: TODO", "helpers": "description: d\nagents: [task]"}
    library.write({f".omp/rules/{n}.md": f"---\n{h}\n---\nText.\n" for n, h in rules.items()})
    project.deploy(library.write({".omp/skills/pack/SKILL.md": skill("pack")}), "--copy-all")

    for key, value in [
        ("enabled", False),
        ("enableAgentsProject", False),
        ("includeSkills", ["x"]),
    ]:
        settings = {"skills": {key: value}}
        project.write({".omp/config.yml": json.dumps(settings)})
        found = {path: why for path, why in details(project).items() if "aiwg-" not in path}
        assert found == {PACK: f"skills.{key} in .omp/config.yml"}


@pytest.mark.parametrize("variable", ["OMP_PROFILE", "PI_CODING_AGENT_DIR"])
def test_the_active_profile_is_the_one_that_is_asked(
    project, stocked, home, offline, monkeypatch, variable
):
    profile = Folder(home / (".omp/profiles/work/agent" if variable == "OMP_PROFILE" else "work"))
    monkeypatch.setenv(variable, "work" if variable == "OMP_PROFILE" else str(profile))
    project.deploy(stocked.write({"agents/second.md": agent("second")}), "--scope", "user")
    profile.write({"config.yml": "skills: {enablePiUser: false}"})
    edit(profile, "prompts/ship.md", "\nShip", "\nShip {{#if x}}")

    found = doctor(project, "--scope", "user")

    assert found.keys() == {"disabled", "prompt-broken"}
    assert all("/skills/" in path for path in found["disabled"])
