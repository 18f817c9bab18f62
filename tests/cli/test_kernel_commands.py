"""The commands that AIWG's kernel tells agents to run."""

import subprocess
import sys

import pytest

from aiwg_omp import __version__
from aiwg_omp.cli import aiwg
from aiwg_omp.cli.spellings import NEAREST
from tests.support.aiwg_root import CODE, FILES, RISKS, SDLC
from tests.support.folders import agent, skill

FLOW = """\
# A comment
---
kind: FlowPlaybook
metadata: {name: rotation}
spec:
  description: Rotate the expiring certificates
"""


@pytest.fixture
def root(library):
    return library.write(
        FILES
        | {
            f"{SDLC}/templates/plain.md": "---\nid: {{id}}\n# A header that never ends\n",
            f"{SDLC}/templates/README.md": "About hazards.\n",
            f"{SDLC}/flows/certs.playbook.yaml": FLOW,
            f"{CODE}/behaviors/quiet/BEHAVIOR.md": "---\ndescription: Whisper at night\n---\nHush.",
        }
    )


@pytest.fixture
def deployed(project, root):
    project.deploy(root, "sdlc")
    return project


def found(project, *arguments):
    results = project.aiwg("discover", *arguments, "--json").json["results"]
    return [f"{row['type']} {row['name']}" for row in results]


def test_templates_flows_and_behaviors_are_found_and_shown(deployed, root):
    assert found(deployed, "hazard", "--type", "template") == ["template risk-list-template"]
    assert found(deployed, "expiring certificates") == ["flow rotation"]
    assert found(deployed, "whisper", "--type", "skill,behaviors") == ["behavior quiet"]
    for name in ("risk-list", "management/risk-list-template.md", RISKS):
        assert deployed.aiwg("show", "template", name).out == root.read(RISKS)
    assert deployed.aiwg("show", "rotation").out == FLOW
    assert "never ends" in deployed.aiwg("show", "template", "plain").out
    assert deployed.aiwg("list", "templates", "--json").json["total"] == 2

    root.write({f"{SDLC}/templates/management/new.md": "# Zebra census\n"})
    assert found(deployed, "zebra census") == ["template new"]


def test_a_template_does_not_take_the_place_of_a_skill(deployed):
    assert found(deployed, "plain")[:2] == ["skill plain", "template plain"]
    assert deployed.aiwg("show", "plain", "--json").json["type"] == "skill"


def test_show_lists_the_rules_that_govern_a_resource(deployed, root):
    root.write(
        {
            f"{SDLC}/rules/bound.md": "---\nbound_to: {skills: [work]}\n---\n# B\n\nOne.\n\nTwo.",
            f"{SDLC}/rules/for-agent.md": "---\nbound_to: {agents: [work]}\n---\nNo.\n",
            f"{SDLC}/rules/cited.md": "Three.\n",
            f"{SDLC}/skills/work/SKILL.md": skill(
                "work", body=f"@$AIWG_ROOT/{SDLC}/rules/cited.md"
            ),
        }
    )
    show = ("show", "skill", "work", "--rules")
    assert deployed.aiwg(*show).out == (
        "sdlc/rule/bound (bound): B: One.\nsdlc/rule/cited (referenced): Three.\n"
    )
    assert "Two." in deployed.aiwg(*show, "--with-rule-bodies").out
    rules = deployed.aiwg(*show, "--with-rule-bodies", "--json").json["governingRules"]
    assert rules[1]["body"] == "Three.\n"


def test_show_tells_where_a_skills_folder_is(deployed, root):
    shown = deployed.aiwg("show", "skill", "plain")
    assert shown.out == skill("plain")
    assert shown.err.endswith(f"{root.path.resolve()}/{SDLC}/skills/plain\n")
    deployed.aiwg("deploy", "omp", "--copy-all")
    folder = deployed.aiwg("show", "plain", "--json").json["folder"]
    assert folder == str(deployed.path.resolve() / ".agents/skills/plain")


def with_script(root, declared, files):
    files = {"SKILL.md": skill("tool", f"script: {declared}\n"), **files}
    root.write({f"{SDLC}/skills/tool/{name}": text for name, text in files.items()})


def test_run_gives_the_script_its_arguments_and_takes_its_exit_code(deployed, root):
    text = '#!/bin/sh\nprintf "%s\\n" "$(pwd -P)" "$AIWG_SKILL_DIR" "$AIWG_ROOT" "$@"; cat; exit 3'
    with_script(root, "{entrypoint: bin/go}", {"bin/go": text})
    row = deployed.aiwg("discover", "tool", "--json").json["results"][0]
    assert (row["executable"], row["run_hint"]) == (True, "aiwg run skill tool")

    command = [sys.executable, "-m", "aiwg_omp", "run", "skill", "tool", "--", "--json", "a b;"]
    done = subprocess.run(
        command, cwd=deployed / ".omp", input="in", capture_output=True, text=True
    )
    top = root.path.resolve()
    places = [str(deployed.path.resolve()), f"{top}/{SDLC}/skills/tool", str(top)]
    assert (done.returncode, done.stdout.split("\n")) == (3, [*places, "--json", "a b;", "in"])


@pytest.mark.parametrize(
    ("declared", "code", "cause"),
    [
        ("none", 1, "no `script`"),
        ("{entrypoint: gone.sh}", 127, "no such file"),
        ("{entrypoint: ../../../../../../../x.sh}", 127, "leaves the source"),
        ("{entrypoint: go, runtime: cobol}", 127, "script.runtime is `cobol`"),
        ("{entrypoint: go}", 127, "names a runtime"),
        ("{entrypoint: go, cwd: /}", 127, "script.cwd is `/`"),
    ],
)
def test_run_says_why_a_script_cannot_start(deployed, root, declared, code, cause):
    with_script(root, declared, {"go": "true\n"})
    assert cause in deployed.aiwg("run", "skill", "tool", code=code).err


def test_list_is_a_summary_by_bundle(deployed):
    deployed.write(
        {".aiwg/addons/ours/manifest.json": "{}", ".aiwg/addons/ours/agents/a.md": agent("a")}
    )
    text = deployed.aiwg("list").out
    assert "1 agent, 2 skills; 1 deployed" in text and "scribe" not in text
    assert "scribe" in deployed.aiwg("list", "all").out
    assert deployed.aiwg("list", "--json").json == deployed.aiwg("list", "all", "--json").json
    local = deployed.aiwg("list", "--project-local", "--json").json["resources"]
    assert [row["name"] for row in local] == ["a"]


def test_aiwgs_spellings_work_and_stay_out_of_the_help(deployed, root, home):
    assert deployed.aiwg("version").out == f"aiwg {__version__}\n"
    assert deployed.aiwg("help", "use").out == deployed.aiwg("use", "--help").out
    assert "regenerate" not in deployed.aiwg("help").out
    (deployed / ".omp/agents/scribe.md").unlink()
    deployed.aiwg("regenerate", "-y")
    assert deployed.has(".omp/agents/scribe.md")
    deployed.aiwg("use", "sdlc", "--source", root, "--user", "-y")
    assert (home / ".omp/agent/agents/scribe.md").exists()


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("index build --all", "`aiwg discover PHRASE`"),
        ("ralph fix", "`aiwg auto`"),
        ("mc start", "`aiwg auto`"),
        ("mcp serve", "there is none"),
        ("-deploy-agents", "`aiwg use BUNDLE`"),
        ("run build", "`aiwg run skill NAME`"),
    ],
)
def test_aiwgs_other_commands_name_the_nearest_of_ours_in_one_line(project, typed, advice):
    (line,) = project.aiwg(*typed.split(), code=2).err.splitlines()
    assert advice in line


def test_each_advised_command_exists_and_none_of_ours_is_refused():
    ours = set(aiwg.list_commands(None))
    assert {advice.split()[0] for advice in NEAREST if advice} <= ours
    assert ours.isdisjoint(" ".join(NEAREST.values()).split())
