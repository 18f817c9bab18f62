"""What a text refers to outside its resource comes along, and the text says where it is."""

import json
import os
import re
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
        ("Read ${extensionPath}/flows/steps.md", f"Read {KIT}/flows/steps.md"),
        ("[the steps]: ../flows/steps.md", f"[the steps]: {KIT}/flows/steps.md"),
        (f"In plugin.json, see {ROOT}/flows/steps.md", f"In plugin.json, see {KIT}/flows/steps.md"),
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
        "See [it](docs/design.md) and [it](../path/to/file.md).",
        "```js\nimport x from '../lib/x.js'\n```\nRun scripts/deploy.sh.",
        "save(`${baseDir}/flows/steps.md`); GET /go:now and /users:batchGet",
    ],
)
def test_examples_and_the_users_own_paths_stay_and_are_not_named(project, kit, text):
    kit.write({"commands/go.md": text, "settings.json": "{}"})
    result = project.aiwg("add", kit, "--json")
    assert text in project.read(GO)
    assert (project.has(".omp/aiwg"), dead(result)) == (False, [])


@pytest.mark.parametrize(
    "path", [f"{ROOT}/gone.sh", "${CLAUDE_SKILL_DIR}/gone.md", f"{ROOT}/flows/ignored.md"]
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
    text = project.read(".agents/skills/maps/SKILL.md")
    [folder] = re.findall(r"scripts from `(.*?)`", text)
    assert not start or f"Run {folder}scripts/run.py" in text
    command = [sys.executable, "-E", f"{folder}scripts/run.py"]
    assert subprocess.check_output(command, cwd=project, text=True) == "7 on the lake\n"
    assert project.has(f"{KIT}/core/__pycache__")
    project.aiwg("status", "--strict")
    project.aiwg("remove", "omp")
    assert (project.tree(), project.has(".omp")) == (before, False)


WHOLE = [
    ".claude-plugin/plugin.json",
    *("commands/go.md", "core/count.py", "data/lake.txt", "flows/steps.md", "scripts/run.py"),
    *("scripts/test_run.py", "skills/maps/SKILL.md", "skills/maps/north.md"),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{ROOT}/scripts/run.py", f"{KIT}/scripts/run.py"),
        (f'R="{ROOT}"; cat "$R/flows/steps.md"', f'R="{KIT}"; cat "$R/flows/steps.md"'),
        (f"ls ${{KIT_HOME:-{ROOT}}}/data", f"ls ${{KIT_HOME:-{KIT}}}/data"),
        (f"Its root is `{ROOT}`.", f"Its root is `{ROOT}`.\n\nFor this plugin in OMP, `{ROOT}` is"),
        ("Run scripts/run.py.", "Run scripts/run.py.\n\nA path that the project lacks"),
    ],
)
def test_any_code_brings_the_whole_plugin_as_it_is(project, kit, text, expected):
    others = [
        "README.md",
        "logo.png",
        ".gitignore",
        ".github/ci.yml",
        ".env",
        ".cursor/rules/a.mdc",
    ]
    kit.write({"commands/go.md": text} | dict.fromkeys(others, "x"))
    (kit.path / "scripts/run.py").chmod(0o755)
    project.aiwg("add", kit)
    assert expected in project.read(GO)
    assert brought(project) == WHOLE
    assert not [path for path in others if project.has(f"{KIT}/{path}")]
    assert all(project.read(f"{KIT}/{path}") == kit.read(path) for path in WHOLE)
    assert os.access(project.path / KIT / "scripts/run.py", os.X_OK)


def test_another_plugin_inside_it_stays_behind_and_a_named_doc_comes(project, kit):
    listed = [{"name": "kit", "source": "./"}, {"name": "other", "source": "./more/other"}]
    kit.write({".claude-plugin/marketplace.json": json.dumps({"plugins": listed})})
    kit.write({"more/other/commands/o.md": "O.", "commands/go.md": "scripts/run.py docs/manual.md"})
    project.aiwg("add", kit, "kit")
    assert brought(project) == sorted([*WHOLE, ".claude-plugin/marketplace.json", "docs/manual.md"])


def test_of_a_project_only_the_folders_with_the_used_code_come(project, library):
    library.write({".claude/commands/go.md": "Run .claude/hooks/a.sh", "src/app.py": ""})
    library.write(dict.fromkeys([".claude/hooks/a.sh", ".claude/hooks/data.txt"], ""))
    project.aiwg("add", library)
    assert not project.has(".omp/aiwg/library/src")
    assert project.has(".omp/aiwg/library/.claude/hooks/data.txt")


def test_a_closing_line_explains_what_is_never_rewritten(project, kit):
    text = "Read `flows/steps.md` and src/app.py. Then run /maps and `/review`, not GET /a/review."
    project.aiwg("add", kit.write({"commands/go.md": text, "commands/review.md": "Review."}))
    assert project.read(GO).split("\n\n")[1:] == [
        text,
        "For this plugin in OMP, `/maps` is `/skill:maps`, `/review` is `/kit-review`. "
        f"A path that the project lacks, such as `flows/steps.md`, counts from `{KIT}/`.\n",
    ]
    assert brought(project) == ["flows/steps.md"]


def test_a_link_that_leaves_a_skill_counts_from_the_skills_folder(project, kit):
    kit.write(
        {"skills/maps/SKILL.md": skill("maps", body="[a](../../flows/steps.md) [b](north.md)")}
    )
    project.aiwg("add", kit)
    links = re.findall(r"\((.*?)\)", project.read(".agents/skills/maps/SKILL.md"))
    texts = [project.read(f".agents/skills/maps/{link}") for link in links]
    assert texts == ["The real steps.\n", "North is up.\n"]


@pytest.mark.parametrize(
    ("script", "neighbour", "climbs"),
    [
        ("Path(__file__).parent.parent / 'north.md'", "skills/lib/a.py", False),
        ('cat "$(dirname "$0")/../north.md"', "skills/lib/a.py", False),
        ("Path(__file__).parent.parent.parent", "skills/other/SKILL.md", False),
        ("Path(__file__).parent.parent.parent", "skills/lib/a.py", True),
        ("join(__dirname, '..', '..', '..')", "skills/other/SKILL.md", True),
        ("dirname(dirname(os.path.dirname(HERE)))", "skills/other/SKILL.md", True),
    ],
)
def test_only_a_script_that_climbs_out_brings_its_plugin(project, kit, script, neighbour, climbs):
    project.aiwg("add", kit.write({"skills/maps/scripts/a.py": script, neighbour: skill("other")}))
    assert project.has(KIT) == climbs


@pytest.mark.parametrize(
    ("kind", "code"), [("", "require('fs');"), ("module", "import 'fs'; await 0;")]
)
def test_a_script_means_what_it_meant_at_home(project, kit, kind, code):
    project.write({"package.json": json.dumps({"type": "commonjs" if kind else "module"})})
    kit.write({"package.json": '{"type": "module"}'} if kind else {})
    kit.write({"commands/go.md": f"{ROOT}/a.js", "a.js": code, "skills/maps/scripts/b.js": code})
    project.aiwg("add", kit)
    for script in (f"{KIT}/a.js", ".agents/skills/maps/scripts/b.js"):
        subprocess.run(["node", script], cwd=project, check=True)


def test_add_names_the_packages_and_states_the_size(project, kit):
    kit.write({"package.json": '{"dependencies": {"left-pad": "1"}}', "data/big.bin": "x" * 10**6})
    kit.write({"commands/go.md": f"{ROOT}/scripts/run.py"})
    kit.write({"skills/maps/requirements.txt": "# Maps.\nshapely>=2\n"})
    result = project.aiwg("add", kit)
    assert "bundle kit (package.json: left-pad)" in result.err
    assert "skill/maps (requirements.txt: shapely)" in result.err
    files = [p for p, text in project.tree().items() if text is not None and "/.aiwg" not in p]
    assert f"On disk: {len(files) - 1} files, 1.0 MB." in result.out  # less the config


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
