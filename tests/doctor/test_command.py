import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from aiwg_omp.doctor.findings import FINDINGS
from aiwg_omp.omp.yaml import load_yaml
from tests.doctor.examining import doctor, edit
from tests.support.folders import Folder, agent
from tests.support.mock_model import Reply

MANUAL = Path(__file__).parents[2] / "docs" / "doctor.md"
HELPER = ".omp/agents/helper.md"


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({".omp/rules/.aiwg-manifest.json": "{"}, "receipt-damaged"),
        ({".omp/.aiwg-journal.json": "[]"}, "receipt-damaged"),
        ({".omp/.aiwg-journal.json": '{"version": 1, "claims": {}}'}, "interrupted"),
        ({".omp/AGENTS.md": "<!-- AIWG:omp-bootstrap:start -->\n"}, "markers-damaged"),
        ({".omp/aiwg.yml": "sources: ["}, "config-damaged"),
        ({".omp/aiwg.yml": "sources: [../library]\nrootContext: nope"}, "config-damaged"),
        ({".omp/aiwg.yml": "sources: [../moved]"}, "source-unreadable"),
        ({"../library/rules/style.md": b"\xff"}, "source-unreadable"),
        ({".omp/config.yml": "- a list"}, "settings-damaged"),
        ({".omp/settings.json": b"\xff"}, "settings-damaged"),
    ],
)
def test_damage_is_a_finding_and_the_other_checks_still_run(
    project, stocked, fake_omp, files, code
):
    project.deploy("../library")
    project.write({HELPER: "No header.\n", **files})

    found = doctor(project)

    assert found.keys() == {code, "dropped"}
    assert found["dropped"] == {HELPER}


def test_all_damage_is_told_at_once(project, stocked, fake_omp):
    project.deploy(stocked)
    shutil.rmtree(stocked)
    project.write({".omp/.aiwg-manifest.json": "", ".omp/AGENTS.md": b"\0\xff"})

    assert doctor(project).keys() == {"receipt-damaged", "markers-damaged", "source-unreadable"}


def test_no_deployment_and_a_bad_profile_are_findings(project, fake_omp, monkeypatch):
    assert doctor(project) == {"not-deployed": {str(project)}}
    monkeypatch.setenv("OMP_PROFILE", "work")
    assert doctor(project, "--scope", "user") == {"not-deployed": {"~/.omp/profiles/work/agent"}}
    monkeypatch.setenv("OMP_PROFILE", "No Good")
    assert doctor(project).keys() == {"not-deployed", "settings-damaged"}


def test_a_harmless_edit_is_no_finding_and_a_lost_guard_is_off(project, stocked, fake_omp):
    project.deploy(stocked, "--policy", "guard")
    edit(project, HELPER, "Do the work.", "Tools: use them well.")
    assert doctor(project) == {}

    (project / ".omp/extensions/aiwg-bridge.ts").unlink()
    assert doctor(project).keys() == {"file-missing"}
    (project / ".omp/extensions/aiwg-guard.ts").unlink()
    assert doctor(project).keys() == {"file-missing", "guard-off"}


@pytest.mark.parametrize(
    ("version", "codes"),
    [("18.1.9", ["omp-version"]), ("18.1.10", []), ("19.9.4", []), ("19.10.0", ["omp-version"])],
)
def test_versions_outside_the_known_ones_are_warnings(project, fake_omp, version, codes):
    project.deploy("starter")
    fake_omp(version=f"print('omp/{version}')")

    report = project.aiwg("doctor", "--json").json

    assert report["omp"]["version"] == version
    assert list(doctor(project)) == codes


def test_a_missing_omp_fails_only_a_live_examination(project, fake_omp, monkeypatch):
    project.deploy("starter")
    monkeypatch.setenv("AIWG_OMP_BIN", "nowhere")

    assert "warning[omp-missing]" in project.aiwg("doctor").out
    assert project.aiwg("doctor", "-q").out == ""
    assert "error[live-skipped]" in project.aiwg("doctor", "--live", code=1).out


def test_without_omp_the_files_still_show_their_faults(project, stocked, fake_omp, monkeypatch):
    stocked.write({"agents/lead.md": agent("lead", "tools: Read\nspawns: [task]\n")})
    project.deploy(stocked)
    edit(project, ".omp/prompts/ship.md", "\nShip", "\nShip {% if x %}")
    project.write({".omp/config.yml": "task: {disabledAgents: [helper]}"})
    monkeypatch.setenv("AIWG_OMP_BIN", "nowhere")

    found = doctor(project)

    assert found.pop("omp-missing")
    assert found == {
        "prompt-broken": {".omp/prompts/ship.md"},
        "disabled": {HELPER},
        "setting-needed": {".omp/agents/lead.md"},
    }


def test_without_aiwg_on_path_an_agent_cannot_search(project, omp, offline, monkeypatch, tmp_path):
    project.deploy("starter")
    (tmp_path / "bin").mkdir()
    for program in ("omp", "bun", "bash", "sh", "git"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    assert doctor(project) == {"aiwg-not-on-path": {"aiwg"}}
    script = [Reply(tool="bash", args={"command": "aiwg discover tests"}), Reply("done")]
    run = omp.run(project, "go", script, env={"PATH": tmp_path / "bin"})
    assert run.returncode == 0, run.stderr
    assert "not found" in run.tool_results[0]


def test_the_advice_takes_the_name_back_from_the_npm_program(
    project, home, omp, offline, monkeypatch, tmp_path
):
    project.deploy("starter")
    npm = Folder(tmp_path / "npm").write({"aiwg": "#!/usr/bin/env bun\nconsole.log('from npm')\n"})
    (npm / "aiwg").chmod(0o755)
    # As nvm does, the shell's start file puts npm's folder first.
    start_file = f'export PATH="{npm}:$PATH"\n'
    monkeypatch.setenv("PATH", f"{npm}:{os.environ['PATH']}")

    def what_an_agent_gets():
        Folder(home).write({".bashrc": start_file})
        shell = ["bash", "-c", '. ~/.bashrc; printf %s "$PATH"']
        monkeypatch.setenv("PATH", subprocess.check_output(shell, text=True))
        script = [Reply(tool="bash", args={"command": "aiwg discover tests"}), Reply("done")]
        env = {"PATH": os.environ["PATH"], "SHELL": shutil.which("bash")}
        return omp.run(project, "go", script, env=env).tool_results[0]

    assert "from npm" in what_an_agent_gets()
    findings = project.aiwg("doctor", "--json").json["findings"]
    [fix] = [each["fix"] for each in findings if each["code"] == "aiwg-is-npm"]
    command, last_line = re.findall(r"(?m)^  (.*)", fix)
    subprocess.run(["bash", "-c", command], check=True)
    start_file += last_line

    assert "test-writer" in what_an_agent_gets()
    assert doctor(project) == {}


def test_a_policy_that_the_guard_does_not_have_is_an_error(project, stocked, fake_omp):
    project.deploy(stocked, "--policy", "guard")
    guard = ".omp/extensions/aiwg-guard.ts"
    project.write({guard: project.read(guard) + "// formatted\n"})
    assert doctor(project) == {}

    config = load_yaml(project.read(".omp/aiwg.yml"))
    config["policy"] |= {"alwaysDeny": {"bash": ["git push"]}}
    project.write({".omp/aiwg.yml": json.dumps(config)})
    assert f"error[policy-not-in-force]: {guard}" in project.aiwg("doctor", code=1).out


def test_findings_are_grouped_and_listed_in_full_on_request(project, fake_omp):
    project.deploy("starter")
    agents = project.names(".omp/agents")
    project.write({f".omp/agents/{name}.md": "" for name in agents})

    brief, full = (project.aiwg("doctor", *flag, code=1).out for flag in ([], ["-v"]))

    assert brief.count("error[dropped]") == brief.count("hint: correct it") == 1
    assert f"and {len(agents) - 3} more" in brief
    assert all(f"{name}.md" in full for name in agents)


def test_the_manual_lists_every_code_with_its_severity():
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning) \|", MANUAL.read_text("utf-8"))
    assert dict(rows) == {code: meaning.severity for code, meaning in FINDINGS.items()}
