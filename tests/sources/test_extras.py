"""What a refresh does with a file that is still in its source, and no longer offered."""

from tests.support.folders import agent, skill

PLUGIN = ".claude-plugin/plugin.json"
SUBMODULE = {".gitmodules": '[submodule "far"]\n\tpath = teams/far\n'}


def test_a_draft_that_became_ignored_is_removed(project, stocked):
    stocked.write({"agents/draft.md": agent("draft")}).git("init")
    project.deploy(stocked)
    stocked.write({".gitignore": "draft.md\n"})
    project.aiwg("refresh")
    assert project.names(".omp/agents") == ["helper"]


def test_what_is_deployed_stays_when_its_library_stops_offering_it(project, library):
    library.write({PLUGIN: "{}", "agents/a.md": agent("a"), "agents/b.md": agent("b")})
    project.deploy(library)
    library.write({PLUGIN: '{"agents": ["./agents/a.md"]}', "agents/c.md": agent("c")})
    library.write({"agents/b.md": agent("b", body="Newer.\n")})
    assert "agents/c.md" in project.aiwg("refresh", "-v").err
    assert project.names(".omp/agents") == ["a", "b"]
    assert "Newer." in project.read(".omp/agents/b.md")
    project.aiwg("deploy", "omp", "--exclude", "agent/b")
    assert project.names(".omp/agents") == ["a"]


def test_an_unlisted_skill_deploys_when_it_is_named(project, library):
    library.write({PLUGIN: "{}", "skills/a/SKILL.md": skill("a"), "site/c/SKILL.md": skill("c")})
    library.write({"skills/drafts/b/SKILL.md": skill("b")})
    assert "site/c" in project.deploy(library, "--copy-all", "-v").err
    assert not project.has(".agents/skills/b")
    project.aiwg("deploy", "omp", "--only", "skill/b")
    assert project.has(".agents/skills/b")


def test_a_submodule_outside_the_resource_folders_keeps_what_it_deployed(project, stocked):
    project.deploy(stocked.write(SUBMODULE | {"teams/far/agents/far.md": agent("far")}))
    (stocked / "teams/far/agents/far.md").unlink()
    (stocked / "teams/far/agents").rmdir()
    assert "teams/far (a submodule" in project.aiwg("refresh", code=1).err
    assert project.names(".omp/agents") == ["far", "helper"]


def test_such_a_submodule_does_not_stop_a_first_deploy(project, stocked):
    (stocked.write(SUBMODULE) / "teams/far").mkdir(parents=True)
    assert "teams/far" in project.deploy(stocked, "-v").err
