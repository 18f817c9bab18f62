"""Name clashes, on a fake file system."""

import json
import shlex

import pytest

from tests.support.deployments import fake_folders
from tests.support.folders import Folder, agent, skill

CODE = "agentic/code"


@pytest.fixture
def project(fs):
    return fake_folders(fs)[0]


@pytest.fixture
def root(project):
    """Two frameworks that clash, and an addon that clashes with both."""
    bundles = ("frameworks/alpha", "frameworks/beta", "addons/aaa")
    return Folder("/fake/root").write(
        {f"{CODE}/{bundle}/agents/lead.md": agent("lead", body=bundle) for bundle in bundles}
    )


def agents(project):
    """Each deployed agent's name, with the bundle that it came from."""
    receipts = json.loads(project.read(".omp/agents/.aiwg-manifest.json"))["managed"]
    assert all(project.header(f".omp/agents/{f}")["name"] == f[:-3] for f in receipts)
    return {file[:-3]: receipt["bundle"] for file, receipt in receipts.items()}


def test_a_clash_names_both_sources_and_writes_nothing(project, root):
    err = project.deploy(root, "alpha", "beta", code=1).err
    assert f"{CODE}/frameworks/alpha/agents/lead.md" in err
    assert f"{CODE}/frameworks/beta/agents/lead.md" in err
    assert project.tree() == {}


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--on-collision", {"lead": "alpha", "beta-lead": "beta"}),
        ("--prefer", {"lead": "alpha"}),
        ("--exclude", {"lead": "alpha"}),
    ],
)
def test_each_command_that_the_error_offers_fixes_it(project, root, option, expected):
    err = project.deploy(root, "alpha", "beta", "--no-utils", code=1).err
    (command,) = (line for line in err.splitlines() if option in line)
    project.aiwg(*shlex.split(command)[1:])
    assert agents(project) == expected


def test_an_addon_that_came_along_is_prefixed_unasked(project, root):
    assert "agent/aaa-lead" in project.deploy(root, "beta").err
    assert agents(project) == {"lead": "beta", "aaa-lead": "aaa"}


def test_an_addon_that_was_asked_for_clashes(project, root):
    project.deploy(root, "beta", "aaa", code=1)


def test_the_plain_name_goes_to_preferred_then_deployed_then_framework(project, root):
    project.deploy(root, "aaa")
    project.deploy(root, "alpha", "beta", "--on-collision", "prefix")
    assert agents(project) == {"lead": "aaa", "alpha-lead": "alpha", "beta-lead": "beta"}
    project.aiwg("deploy", "omp", "--prefer", "beta")
    assert agents(project) == {"lead": "beta", "alpha-lead": "alpha", "aaa-lead": "aaa"}
    project.aiwg("remove", "omp")
    project.deploy(root, "--on-collision", "prefix")
    assert agents(project)["lead"] == "alpha"


def test_the_choice_lasts_on_a_clone_that_has_only_the_config(project, root):
    project.deploy(root, "beta", "--no-utils")
    project.deploy(root, "alpha", "--on-collision", "prefix")
    clone = Folder("/fake/clone").write({".omp/aiwg.yml": project.read(".omp/aiwg.yml")})
    clone.aiwg("refresh")
    assert clone.tree() == project.tree()
    assert agents(clone)["lead"] == "beta"


def test_no_name_moves_while_its_holder_is_broken(project, root):
    project.deploy(root, "beta")
    before = project.tree()
    root.write({f"{CODE}/frameworks/beta/agents/lead.md": "---\nname: lead\n"})
    project.aiwg("refresh", code=1)
    assert project.tree() == before


def test_identical_content_deploys_once(project, root):
    root.write({f"{CODE}/frameworks/beta/agents/lead.md": agent("lead", body="frameworks/alpha")})
    project.deploy(root, "alpha", "beta", "--no-utils")
    assert agents(project) == {"lead": "alpha"}


@pytest.mark.parametrize(
    "files",
    [
        {"agents/a.md": agent("same"), "agents/b.md": agent("same", body="Other")},
        {"rules/Style.md": "One", "rules/web/style.mdc": "Two"},
        {"commands/caf\u00e9.md": "One", "prompts/cafe\u0301.md": "Two"},
        {"skills/a/SKILL.md": skill("s"), "skills/b/SKILL.md": skill("s"), "skills/b/x": "x"},
    ],
    ids=["declared name", "case", "unicode form", "support files"],
)
def test_what_counts_as_one_name(project, files):
    err = project.deploy(Folder("/fake/lib").write(files), "--copy-all", code=1).err
    assert "1 name would be deployed more than once" in err


def test_a_prefixed_skill_is_renamed_in_its_header_too(project, root):
    for bundle in ("alpha", "beta"):
        folder = f"{CODE}/frameworks/{bundle}/skills/folder-{bundle}"
        root.write({f"{folder}/SKILL.md": skill("audit", body=bundle), f"{folder}/a.txt": bundle})
    project.deploy(root, "--copy-all", "--on-collision", "prefix", "--prefer", "beta")
    assert project.read(".agents/skills/audit/SKILL.md") == skill("audit", body="beta")
    assert project.header(".agents/skills/alpha-audit/SKILL.md")["name"] == "alpha-audit"
    assert project.read(".agents/skills/alpha-audit/a.txt") == "alpha"


def test_skills_that_are_not_copied_do_not_clash(project):
    files = {f"skills/{name}/SKILL.md": skill("same", body=name) for name in "ab"}
    result = project.deploy(Folder("/fake/lib").write(files), "--skills", "none")
    assert "Not copied: 1 skill" in result.out


def test_a_prefixed_name_never_takes_another_resources(project):
    files = {f"commands/{path}.md": path for path in ("a/go", "b/go", "c/go", "b-go")}
    project.deploy(Folder("/fake/lib").write(files), "--on-collision", "prefix")
    assert project.names(".omp/prompts") == ["a-go", "b-go", "c-go", "lib-b-go"]


@pytest.mark.parametrize("theirs", ["zz.md", "LEAD.md"])
def test_the_operators_agent_of_that_name_is_not_hidden(project, root, theirs):
    project.write({f".omp/agents/{theirs}": agent("lead")})
    assert f"{theirs} has the same name" in project.deploy(root, "aaa").out
    assert "lead" not in project.names(".omp/agents")


def test_the_starters_kernel_skills_yield_to_a_namesake(project):
    mine = skill("aiwg-find", "kernel: true\n")
    project.deploy(Folder("/fake/lib").write({"skills/aiwg-find/SKILL.md": mine}))
    assert project.names(".agents/skills") == ["aiwg-find", "aiwg-maintain"]
    assert project.read(".agents/skills/aiwg-find/SKILL.md") == mine
