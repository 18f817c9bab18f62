"""What a text refers to outside its resource comes along, and the text says where it is."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.deployments import receipt
from tests.support.folders import agent, skill

ROOT = "${CLAUDE_PLUGIN_ROOT}"
KIT = ".omp/aiwg/kit"
GO = ".omp/prompts/go.md"
RUN = (
    "import pathlib, sys\n"
    "TOP = pathlib.Path(__file__).resolve().parents[{height}]\n"
    "sys.path.insert(0, str(TOP))\n"
    "from core.count import herons\n"
    "print(herons(), (TOP / 'data' / 'lake.txt').read_text())\n"
)


@pytest.fixture
def kit(library):
    return library.write(
        {
            ".claude-plugin/plugin.json": json.dumps({"name": "kit"}),
            "commands/go.md": "Go.\n",
            "flows/steps.md": "The real steps.\n",
            "scripts/run.py": RUN.format(height=1),
            "scripts/test_run.py": "",
            "core/count.py": "def herons():\n    return 7\n",
            "data/lake.txt": "on the lake",
            "docs/manual.md": "Manual.\n",
            "tests/check.py": "",
            "skills/maps/SKILL.md": skill("maps"),
            "skills/maps/north.md": "North is up.\n",
        }
    )


def brought(project, folder=KIT):
    top = project.path / folder
    files = (path for path in top.rglob("*") if path.is_file() and not path.name.startswith("."))
    return sorted(path.relative_to(top).as_posix() for path in files)


def dead(result):
    return [d["detail"] for d in result.json["diagnostics"] if d["code"] == "dead-reference"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Read {ROOT}/flows/steps.md.", f"Read {KIT}/flows/steps.md."),
        ("**$CLAUDE_PLUGIN_ROOT/flows/steps.md**", f"**{KIT}/flows/steps.md**"),
        ('cat "${CLAUDE_PLUGIN_ROOT:-${X}/y}"/flows/steps.md', f'cat "{KIT}/flows/steps.md"'),
        (r"type $env:CLAUDE_PLUGIN_ROOT\flows\steps.md", f"type {KIT}/flows/steps.md"),
        (f"Read {ROOT}/flows/step-<n>.md", f"Read {KIT}/flows/step-<n>.md"),
        (f"cat {ROOT}/flows/*.md", f"cat {KIT}/flows/*.md"),
        (f'R="{ROOT}"; cat "$R/flows/steps.md"', f'R="{KIT}"; cat "$R/flows/steps.md"'),
        ("Follow @~/.claude/flows/steps.md", f"Follow @{KIT}/flows/steps.md"),
        ('cat "$HOME/.claude/skills/kit/flows/steps.md"', f'cat "{KIT}/flows/steps.md"'),
        ("See [it](../flows/steps.md#top).", f"See [it]({KIT}/flows/steps.md#top)."),
    ],
)
def test_a_file_outside_the_resource_comes_along(project, kit, text, expected):
    result = project.aiwg("add", kit.write({"commands/go.md": text}), "--json")
    assert project.read(GO).rstrip().endswith(expected)
    assert (brought(project), dead(result)) == (["flows/steps.md"], [])
    assert receipt(project, f"{KIT}/flows/steps.md")["bundle"] == "kit"


@pytest.mark.parametrize(
    "start",
    ["${CLAUDE_SKILL_DIR}", "{baseDir}", ".claude/skills/maps", f"{ROOT}/skills/maps"],
)
def test_a_path_into_a_deployed_skill_needs_no_copy(project, kit, start):
    kit.write({"skills/maps/SKILL.md": skill("atlas", body=f"Read {start}/north.md\n")})
    project.aiwg("add", kit)
    assert "Read .agents/skills/atlas/north.md" in project.read(".agents/skills/atlas/SKILL.md")
    assert not project.has(".omp/aiwg")


@pytest.mark.parametrize(
    "text",
    [
        "Edit ~/.claude/settings.json, .claude/notes.md and ~/.claude/skills/other/SKILL.md",
        f"Hooks use `{ROOT}` for their paths.",
        f"In your hooks.json, write `{ROOT}/scripts/format.sh`.",
        "See [it](docs/design.md) and [it](../path/to/file.md).",
        "```js\nimport x from '../lib/x.js'\n```\nRun scripts/deploy.sh.",
        " ".join(f"{ROOT}/{name}" for name in ("a.sh", "b.sh", "c.sh", "d.sh", "flows/steps.md")),
    ],
)
def test_examples_and_the_users_own_paths_stay_and_are_not_named(project, kit, text):
    kit.write({"commands/go.md": text, "settings.json": "{}"})
    result = project.aiwg("add", kit, "--json")
    assert text in project.read(GO)
    assert (project.has(".omp/aiwg"), dead(result)) == (False, [])


@pytest.mark.parametrize(
    "path", [f"{ROOT}/gone.sh", "../gone/a.md", "${CLAUDE_PLUGIN_DATA}", f"{ROOT}/flows/ignored.md"]
)
def test_a_path_to_nothing_is_named(project, kit, path):
    kit.write({"commands/go.md": f"See `{path}`.", "flows/ignored.md": "", ".gitignore": "ign*"})
    kit.git("init")
    assert dead(project.aiwg("add", kit, "--json")) == [path]
    assert not project.has(".omp/aiwg")


def test_private_files_and_links_out_of_the_source_stay_behind(project, kit, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    kit.write({"commands/go.md": f"{ROOT}/flows/ {ROOT}/../secret.txt", "flows/prod.env": "K=1"})
    (kit.path / "flows/out.txt").symlink_to(tmp_path / "secret.txt")
    result = project.aiwg("add", kit, "--json")
    assert brought(project) == ["flows/steps.md"]
    assert "flows/out.txt: a link that leaves the source" in dead(result)


def test_what_came_along_brings_what_it_refers_to(project, kit):
    steps = f"See [more](more.md), {ROOT}/data/lake.txt and ~/.claude/agents/digger.md"
    kit.write({"flows/steps.md": steps, "flows/more.md": "See [steps](steps.md)."})
    kit.write({"commands/go.md": f"{ROOT}/flows/steps.md", "agents/digger.md": agent("digger")})
    project.aiwg("add", kit)
    assert brought(project) == ["data/lake.txt", "flows/more.md", "flows/steps.md"]
    expected = f"See [more](more.md), {KIT}/data/lake.txt and .omp/agents/digger.md"
    assert project.read(f"{KIT}/flows/steps.md") == expected


@pytest.mark.parametrize("start", ["${CLAUDE_SKILL_DIR}/", ""])
def test_a_script_that_reaches_out_of_its_skill_runs_and_leaves_nothing(project, kit, start):
    text = skill("maps", body=f"Run {start}scripts/run.py\n")
    kit.write({"skills/maps/SKILL.md": text, "skills/maps/scripts/run.py": RUN.format(height=3)})
    before = project.tree()
    project.aiwg("add", kit)
    command = [sys.executable, "-E", project.read(".agents/skills/maps/SKILL.md").split()[-1]]
    assert subprocess.check_output(command, cwd=project, text=True) == "7 on the lake\n"
    assert project.has(f"{KIT}/core/__pycache__")
    project.aiwg("status", "--strict")
    project.aiwg("remove", "omp")
    assert (project.tree(), project.has(".omp")) == (before, False)


def test_a_script_brings_its_imports_and_keeps_its_mode(project, kit):
    kit.write({"commands/go.md": f"{ROOT}/scripts/run.py"})
    (kit.path / "scripts/run.py").chmod(0o755)
    project.aiwg("add", kit)
    assert brought(project) == ["core/count.py", "data/lake.txt", "scripts/run.py"]
    assert os.access(project.path / KIT / "scripts/run.py", os.X_OK)


def test_files_follow_the_source_and_stay_while_it_cannot_be_read(project, kit):
    project.aiwg("add", kit.write({"commands/go.md": f"{ROOT}/flows/"}))
    kit.write({"flows/new.md": "New."})
    project.aiwg("refresh")
    assert brought(project) == ["flows/new.md", "flows/steps.md"]
    (kit.path / "commands/go.md").write_bytes(b"\xff\0\xfe\0\0")
    project.aiwg("refresh", code=1)
    assert brought(project) == ["flows/new.md", "flows/steps.md"]
    kit.write({"commands/go.md": "Go."})
    project.aiwg("refresh")
    assert not project.has(".omp/aiwg")


def test_namesakes_with_one_text_differ_by_their_files(project, library):
    for source in ("acme", "beta"):
        files = {"commands/go.md": f"{ROOT}/flows/steps.md", "flows/steps.md": source}
        library.write({f"{source}/kit/{path}": text for path, text in files.items()})
        project.aiwg("add", library.path / source / "kit")
    prompts = project.names(".omp/prompts")
    paths = [project.read(f".omp/prompts/{name}.md").split()[-1] for name in prompts]
    assert sorted(map(project.read, paths)) == ["acme", "beta"]


@pytest.mark.parametrize(
    "command",
    ["cat {}", 'cat "{}"', "cat '{}'", 'echo "$(cat "{}")"', "grep --file={0} {0}"],
)
def test_in_the_user_scope_bash_finds_it_however_it_is_quoted(project, kit, home, command):
    path = f"{ROOT}/flows/steps.md"
    kit.write({"commands/go.md": f'Read "{path}".\n```bash\n{command.format(path)}\n```'})
    project.aiwg("add", kit, "--scope", "user")
    *_, prose, _, line, _ = (home / ".omp/agent/prompts/go.md").read_text().strip().splitlines()
    assert prose == 'Read "~/.omp/agent/aiwg/kit/flows/steps.md".'
    assert subprocess.check_output(["bash", "-c", line], text=True) == "The real steps.\n"


def test_a_file_that_came_along_never_becomes_a_resource(project, kit):
    draft = "skills/maps-old/first/SKILL.md"
    project.aiwg("add", kit.write({"commands/go.md": f"{ROOT}/{draft}", draft: skill("first")}))
    project.aiwg("refresh")
    assert brought(project) == [draft]
    assert "first" not in project.names(".agents/skills")
