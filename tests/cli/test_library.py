"""`list`, `discover` and `show`, as an agent or an operator calls them."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support.folders import Folder, agent, skill

CODE = "agentic/code"
NOTES = skill("notes", body="# Notes\n\n## Steps\n\n```sh\n# no heading\n```\n\n## Limits\n\nFew.")


def ids(result, key="resources"):
    return [row["id"] for row in result.json[key]]


@pytest.fixture
def root(library):
    """An AIWG root whose bundles share some names."""
    return library.write(
        {
            f"{CODE}/frameworks/alpha/agents/critic.md": agent("critic", body="Alpha's.\n"),
            f"{CODE}/frameworks/beta/agents/critic.md": agent("critic", body="Beta's.\n"),
            f"{CODE}/frameworks/alpha/agents/guide.md": agent("guide", body="The bundle's.\n"),
            f"{CODE}/agents/personas/guide.md": agent("guide", body="The persona's.\n"),
            f"{CODE}/frameworks/alpha/skills/twin/SKILL.md": skill("twin"),
            f"{CODE}/frameworks/beta/skills/twin/SKILL.md": skill("twin"),
            f"{CODE}/frameworks/beta/skills/notes/SKILL.md": NOTES,
            f"{CODE}/frameworks/beta/skills/notes/references/style.md": "Be brief.\n",
            f"{CODE}/frameworks/beta/skills/notes/logo.png": b"\x89PNG\xff",
            f"{CODE}/frameworks/beta/templates/page.md": "A template.\n",
        }
    )


@pytest.fixture
def deployed(project, root):
    project.deploy(root, "alpha")
    return project


def test_everything_is_reached_from_a_subfolder_and_nothing_is_written(deployed):
    deployed.write(
        {".aiwg/addons/own/manifest.json": "{}", ".aiwg/addons/own/rules/tabs.md": "Use tabs.\n"}
    )
    inside = Folder(deployed / "src/deep")
    before = deployed.tree()
    assert ids(inside.aiwg("list", "skills", "--json")) == [
        "starter/skill/aiwg-find",
        "starter/skill/aiwg-maintain",
        "beta/skill/notes",
        "alpha/skill/twin",
        "beta/skill/twin",
    ]
    assert inside.aiwg("show", "skill", "notes").out == NOTES
    assert inside.aiwg("show", "tabs").out == "Use tabs.\n"
    assert inside.aiwg("discover", "notes").out.endswith("aiwg show skill notes\n")
    assert deployed.tree() == before


def test_list_tells_what_is_deployed(deployed):
    listed = deployed.aiwg("list", "agents", "--deployed", "--json")
    assert ids(listed) == ["alpha/agent/critic", "alpha/agent/guide"]
    bundles = deployed.aiwg("list", "bundles", "--deployed", "--json").json["bundles"]
    assert {b["name"]: b["counts"]["skill"] for b in bundles} == {"alpha": 1, "starter": 2}
    (deployed / ".omp/agents/guide.md").unlink()
    lines = deployed.aiwg("ls", "agents").out.splitlines()
    assert lines[0].split()[:4] == ["*", "agent", "critic", "alpha"]
    assert lines[-1] == "4 agents, 1 deployed (*)"
    deployed.write({".omp/agents/.aiwg-manifest.json": "{"})
    assert deployed.aiwg("list", "agents", "--json").json["total"] == 4


def test_without_a_deployment_the_users_or_the_default_source_serves(project, root, monkeypatch):
    assert "starter/agent/bug-hunter" in ids(project.aiwg("list", "--json"))
    with monkeypatch.context() as patch:
        patch.setenv("AIWG_ROOT", str(root))
        assert project.aiwg("show", "notes").out == NOTES
    project.aiwg("show", "notes", code=1)
    project.deploy(root, "beta", "--scope", "user")
    assert ids(project.aiwg("list", "agents", "--deployed", "--json")) == ["beta/agent/critic"]
    project.aiwg("show", "notes", "--source", "starter", code=1)


def test_a_lost_source_is_an_error_only_when_no_other_is_left(deployed, root, tmp_path):
    other = Folder(tmp_path / "other").write({"rules/tabs.md": "Use tabs.\n"})
    deployed.deploy(other)
    shutil.rmtree(other)
    shown = deployed.aiwg("show", "notes")
    assert (shown.out, "other does not exist" in shown.err) == (NOTES, True)
    shutil.rmtree(root)
    assert "does not exist" in deployed.aiwg("discover", "notes", code=1).err


def test_a_git_source_is_read_at_its_pin(project, stocked):
    stocked.commit()
    url = stocked.path.as_uri()
    project.deploy(url)
    before = project.tree()
    stocked.write({"commands/ship.md": "Moved on.\n"}).commit()
    assert project.aiwg("show", "command", "ship").out == "Ship $ARGUMENTS\n"
    assert project.aiwg("show", "ship", "--source", url).out == "Ship $ARGUMENTS\n"
    assert project.aiwg("show", "ship", "--source", f"{url}@main").out == "Moved on.\n"
    assert project.tree() == before


def test_discover_answers_in_aiwgs_json(deployed, root, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"twin\n")))
    result = deployed.aiwg(
        "discover", "--stdin", "--type", "skills,flow", "--format", "json", "--compact"
    )
    assert result.out.count("\n") == 1
    assert result.json.keys() == {"query", "results", "total", "query_time_ms"}
    query = {"phrase": "twin", "types": ["skill", "flow"], "limit": 5, "aiwg_root": str(root)}
    assert result.json["query"] == query
    [twin] = result.json["results"]
    fields = "id type name title score triggers capability kernel provenance ranking path"
    assert twin.keys() >= set(fields.split())
    assert (twin["name"], twin["score"], twin["capability"]) == ("twin", 1, "The twin skill")

    nothing = deployed.aiwg("discover", "twin", "--type", "agent", "--json").json
    assert (nothing["results"], "Nothing fits" in nothing["hint"]) == ([], True)
    assert deployed.aiwg("discover", "--limit", 1, "skill", "--json").json["total"] == 1
    for bad in ([], ["x", "--stdin"], ["x", "--limit", 0], ["x", "--type", "skil"]):
        deployed.aiwg("discover", *bad, code=2)


def test_a_shared_name_is_ambiguous_until_something_settles_it(project, root):
    def show(*words, code=0):
        return project.aiwg("show", *words, "--source", root, code=code)

    refused = show("critic", "--json", code=2)
    assert (refused.json["ambiguous"], refused.json["name"]) == (True, "critic")
    assert ids(refused, "matches") == ["alpha/agent/critic", "beta/agent/critic"]
    assert "beta/agent/critic" in refused.err
    assert "Beta's" in show("beta/agent/critic").out
    assert "Alpha's" in show("critic", "--first").out
    assert "The bundle's" in show("guide").out
    assert show("twin").out == skill("twin")
    root.write({f"{CODE}/frameworks/beta/skills/twin/more.md": "No longer identical.\n"})
    show("twin", code=2)
    assert "did you mean critic" in show("critik", code=1).err
    assert "beta/skill/notes" in show("agent", "notes", code=1).err

    project.deploy(root, "beta")
    assert "Beta's" in show("critic").out
    project.deploy(root, "alpha", "--on-collision", "prefix")
    assert "Beta's" in show("agent", "critic").out
    assert "Alpha's" in show("alpha-critic").out
    found = project.aiwg("discover", "critic", "--json").json["results"]
    assert sorted(result["name"] for result in found) == ["alpha-critic", "critic"]
    shutil.rmtree(project / ".omp/agents")  # the config alone says who keeps the name
    assert "Beta's" in show("critic").out


def test_show_serves_parts_of_a_resource(deployed):
    def show(*words, code=0):
        return deployed.aiwg("show", "notes", *words, code=code)

    assert show("--body").out == NOTES
    assert show("--section", "steps").out == "## Steps\n\n```sh\n# no heading\n```\n\n"
    assert "Limits" in show("--section", "Limit", code=1).err
    assert show("--resources").out == "logo.png\nreferences/style.md\n"
    assert show("--resource", "references/style.md").out == "Be brief.\n"
    assert show("--resource", "../../templates/page.md").out == "A template.\n"
    assert "references/style.md" in show("--resource", "style.md", code=1).err
    assert show("--resource", "logo.png").out.encode(errors="surrogateescape") == b"\x89PNG\xff"
    encoded = show("--resource", "logo.png", "--json").json["content"]
    assert base64.b64decode(encoded) == b"\x89PNG\xff"

    whole = show("--json").json
    assert (whole["content"], whole["title"], whole["installed"]) == (NOTES, "Notes", False)
    assert [heading["title"] for heading in whole["outline"]] == ["Notes", "Steps", "Limits"]
    metadata = deployed.aiwg("show", "metadata", whole["id"], "--json").json
    assert metadata == {key: whole[key] for key in whole.keys() - {"content", "outline"}}


def test_references_are_resolved_inside_the_source_only(deployed, root, tmp_path):
    page = f"{CODE}/frameworks/beta/templates/page.md"
    for start in ("$AIWG_ROOT", "@$AIWG_ROOT", "${AIWG_ROOT}", root):
        assert deployed.aiwg("show", f"{start}/{page}").out == "A template.\n"
    assert deployed.aiwg("show", f"$AIWG_ROOT/{CODE}").out == "agents/\nframeworks/\n"

    Folder(tmp_path).write({"private.md": "SECRET"})
    root.write({".git/config": "SECRET"})
    (root / "link.md").symlink_to(tmp_path / "private.md")
    (root / "up").symlink_to(tmp_path)
    os.mkfifo(root / "pipe")
    outside = ["../private.md", "link.md", "up/private.md", "up", ".git/config", "pipe", "none"]
    for path in outside:
        for words in ([f"$AIWG_ROOT/{path}"], ["notes", "--resource", "../" * 6 + path]):
            assert deployed.aiwg("show", *words, code=1).out == ""
    for words in ([tmp_path / "private.md"], ["notes", "--resource", tmp_path / "private.md"]):
        assert deployed.aiwg("show", *words, code=1).out == ""


def test_a_plugins_variable_means_the_plugins_folder(project, library):
    library.write(
        {
            "tools/.claude-plugin/plugin.json": json.dumps({"name": "tools"}),
            "tools/commands/git/sync.md": "Run the script.\n",
            "tools/scripts/sync.sh": "git pull\n",
        }
    )
    path = "${CLAUDE_PLUGIN_ROOT}/scripts/sync.sh"
    assert project.aiwg("show", "sync", "--resource", path, "--source", library).out == "git pull\n"


def test_a_sources_text_cannot_drive_the_terminal(project, library):
    library.write({"rules/loud.md": "# Loud\n\nRed \x1b]0;title\x07 text.\n"})
    for words in (
        ["list", "all"],
        ["discover", "loud"],
        ["show", "loud"],
        ["show", "metadata", "loud"],
    ):
        assert "Red \\x1b]0;title\\x07" in project.aiwg(*words, "--source", library).out


def test_a_warm_search_imports_nothing_heavy(deployed):
    time.sleep(0.06)
    deployed.aiwg("discover", "notes")
    command = [sys.executable, "-X", "importtime", "-m", "aiwg_omp", "discover", "notes"]
    done = subprocess.run(command, cwd=deployed, capture_output=True, text=True, check=True)
    assert "sqlite3" in done.stderr
    assert not [name for name in ("yaml", "jinja2", "filelock") if name in done.stderr]
