"""Two sources that are both called `skills`, and pins."""

import re

import pytest

from tests.support.deployments import edit
from tests.support.folders import Folder, agent

CONFIG = ".omp/aiwg.yml"


@pytest.fixture
def twins(project, tmp_path):
    for team in ("acme", "beta"):
        files = {f"agents/{team}.md": agent(team), "agents/lead.md": agent("lead", body=team)}
        Folder(tmp_path / team / "skills").write(files)
    return ["--source", "../acme/skills", "--source", "../beta/skills"]


def test_each_fix_for_a_clash_tells_the_two_apart(project, twins):
    err = project.aiwg("deploy", "omp", *twins, code=1).err
    assert "--prefer acme/skills" in err
    assert "--exclude beta/skills/agent/lead" in err
    project.aiwg("deploy", "omp", *twins, "--exclude", "acme/skills/agent/lead")
    assert project.read(".omp/agents/lead.md").endswith("beta\n")
    project.aiwg("remove", "omp")
    project.aiwg("deploy", "omp", *twins, "--prefer", "skills", code=2)
    project.aiwg("deploy", "omp", *twins, "--prefer", "beta/skills")
    assert project.read(".omp/agents/lead.md").endswith("beta\n")
    assert project.aiwg("show", "lead").out.endswith("beta")
    assert project.aiwg("show", "acme/skills/agent/lead").out.endswith("acme")


@pytest.mark.parametrize("word", ["../beta/skills", "../beta/skills/", "beta/skills"])
def test_one_of_them_can_be_removed(project, twins, word):
    project.aiwg("deploy", "omp", *twins, "--on-collision", "prefix")
    assert "../acme/skills and ../beta/skills" in project.aiwg("remove", "skills", code=2).err
    project.aiwg("remove", word)
    assert project.names(".omp/agents") == ["acme", "lead"]
    project.aiwg("status", "--check")


def test_a_source_that_is_gone_can_be_removed_by_its_path(project, twins, tmp_path):
    project.aiwg("deploy", "omp", *twins, "--on-collision", "prefix")
    (tmp_path / "acme").rename(tmp_path / "moved")
    project.aiwg("remove", tmp_path / "acme/skills")
    assert project.names(".omp/agents") == ["beta", "lead"]
    assert project.read(".omp/agents/lead.md").endswith("beta\n")


@pytest.fixture
def tagged(project, library):
    """Deployed at the tag v1, with v2 waiting."""
    commits = []
    for tag in ("v1", "v2"):
        commits.append(library.write({"agents/a.md": agent("a", body=tag)}).commit())
        library.git("tag", tag)
    project.deploy(f"{library}@v1")
    return commits


def version(project):
    return project.read(".omp/agents/a.md").split()[-1]


def test_list_sources_shows_the_pins(project, library, tagged):
    [row] = project.aiwg("list", "sources", "--json").json["sources"]
    assert (row["source"], row["ref"], row["commit"]) == (library.path.as_uri(), "v1", tagged[0])
    assert f"v1 at {tagged[0][:10]}" in project.aiwg("list", "sources").out


@pytest.mark.parametrize("new", ["ref: v2", "ref: main", "ref:"])
def test_an_edited_ref_takes_effect(project, tagged, new):
    edit(project, CONFIG, "ref: v1", new)
    project.aiwg("status", "--check", code=1)
    assert f"moved from {tagged[0][:10]}" in project.aiwg("refresh").out
    assert version(project) == "v2"
    project.aiwg("status", "--check")


def test_a_commit_that_was_typed_beside_the_ref_stays(project, library, tagged):
    library.write({"agents/a.md": agent("a", body="v3")}).commit()
    edit(project, CONFIG, "ref: v1", "ref: main")
    edit(project, CONFIG, tagged[0], tagged[1])
    project.aiwg("refresh")
    assert version(project) == "v2"


@pytest.mark.parametrize(("ref", "expected"), [("v2", "v2"), ("v1", "v1")])
def test_a_pin_that_has_no_check_follows_an_edit_but_not_a_moved_tag(
    project, library, tagged, ref, expected
):
    text = re.sub(r" *pinCheck: .*\n", "", project.read(CONFIG))
    project.write({CONFIG: text.replace("ref: v1", f"ref: {ref}")})
    if ref == "v1":
        library.git("tag", "--force", "v1", "v2")
    project.aiwg("refresh")
    assert version(project) == expected
