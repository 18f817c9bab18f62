"""The manual's commands are run, and must print what it shows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from aiwg_omp.cli import aiwg
from aiwg_omp.diagnostics import CODES
from tests.support.folders import Folder, agent, skill
from tests.support.wheel import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


@pytest.fixture
def shop(home):
    """The repository, library and git source that the guide describes."""
    steps = "Run the tests.\n\nRead each failure.\n\nReport.\n"
    changelog = skill("changelog").replace("The changelog skill", "Write release notes")
    Folder(home / "library").write(
        {
            "agents/tester.md": agent("tester", "model: sonnet\n", steps),
            "agents/release-manager.md": agent("release-manager", "model: opus\n"),
            "rules/style.md": "Keep lines short.\n",
            "skills/changelog/SKILL.md": changelog,
        }
    )
    marketplace = {"plugins": [{"name": "qa", "source": "./plugins/qa"}]}
    plugins = Folder(home / "remote/plugins.git").write(
        {
            ".claude-plugin/marketplace.json": json.dumps(marketplace),
            "plugins/qa/agents/tester.md": agent("tester", "tools: Read\n"),
        }
    )
    plugins.commit()
    (home / ".gitconfig").write_text(
        f'[url "{plugins.path.parent.as_uri()}/"]\ninsteadOf = https://example.com/\n'
        "[user]\nname = test\nemail = test@example.com\n"
    )
    permissions = {"permissions": {"deny": ["Read(./.env)", "Agent(Explore)"]}}
    Folder(home / "site").write(
        {
            ".claude/agents/editor.md": agent("editor"),
            ".claude/settings.json": json.dumps(permissions),
        }
    )
    project = Folder(home / "shop").write({"AGENTS.md": "Our own notes.\n"})
    project.commit()
    return project


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_commands_print_what_the_page_shows(page, shop):
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    assert len(steps) > 3
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in steps:
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"],
            cwd=shop,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*")
        assert re.fullmatch(pattern, done.stdout), f"$ {command}\n{done.stdout}"
        assert done.returncode == shown.startswith("error"), command


def test_the_sample_config_deploys(project, stocked):
    stocked.write({"skills/release/SKILL.md": skill("release")})
    project.write({".omp/aiwg.yml": blocks("docs/reference.md", "yaml")[0]})
    assert project.aiwg("refresh").err == ""
    assert "release" in project.names(".agents/skills")


def test_every_diagnostic_is_documented_with_its_level():
    rows = re.findall(
        r"(?m)^\| `([\w-]+)` \| (error|warning|note) \|",
        (ROOT / "docs/diagnostics.md").read_text("utf-8"),
    )
    assert dict(rows) == {code: meaning.severity for code, meaning in CODES.items()}


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w/.-]+\.md)#?([\w-]*)\)", page.read_text("utf-8")):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / target).read_text("utf-8"))
        assert not anchor or anchor in [anchor_of(heading) for heading in headings], anchor


def commands(command=aiwg, words=()):
    yield words
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from commands(command.get_command(None, name), (*words, name))


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_every_help_has_an_example(project, words):
    assert re.search(r"Example.*:\n +aiwg ", project.aiwg(*words, "--help").out)
