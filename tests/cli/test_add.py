"""`add`: a library at the first command."""

import json
import os
import pty

import pytest

from tests.support.deployments import start
from tests.support.folders import Folder, agent, skill

KERNEL = ["aiwg-find", "aiwg-maintain"]
DISCOVER_RULE = ".omp/rules/aiwg-library.md"


@pytest.fixture
def github(home):
    """Makes a repository that git takes for one on GitHub."""
    (home / ".gitconfig").write_text(
        f'[url "{home.as_uri()}/hub/"]\ninsteadOf = https://github.com/\n'
    )

    def publish(name, files):
        repository = Folder(home / "hub" / name).write(files)
        repository.commit()
        return repository

    return publish


def skills(count, words=1):
    described = "description: " + "word " * words
    return {
        f"skills/s{n}/SKILL.md": f"---\nname: s{n}\n{described}\n---\nDo.\n" for n in range(count)
    }


def hidden(project):
    names = project.names(".agents/skills")
    return [n for n in names if "hide: true" in project.read(f".agents/skills/{n}/SKILL.md")]


def test_the_first_command_gives_the_library_and_says_what_to_try(project, github):
    github("acme/kit", skills(2) | {"commands/ship.md": "Ship.", "agents/a.md": agent("a")})
    out = project.aiwg("add", "acme/kit").out
    assert project.names(".agents/skills") == [*KERNEL, "s0", "s1"]
    assert (hidden(project), project.has(DISCOVER_RULE)) == ([], False)
    assert "New: 1 agent, 1 prompt, 2 skills." in out
    assert "tokens to every request" in out
    assert out.endswith("Try this in OMP: /ship\n")
    assert "New:" not in project.aiwg("add", "acme/kit").out
    project.aiwg("remove", "acme/kit")
    assert project.names(".agents/skills") == KERNEL


def test_a_repository_that_is_called_commands_holds_commands(project, github):
    github("acme/commands", {"tools/lint.md": "Lint it.", "README.md": "Our commands."})
    project.aiwg("add", "acme/commands")
    assert project.names(".omp/prompts") == ["lint"]


def test_a_clash_stops_deploy_but_not_add(project, github):
    for owner in ("acme", "beta"):
        github(f"{owner}/skills", {"skills/pdf/SKILL.md": skill("pdf", body=owner)})
    project.deploy("acme/skills")
    project.deploy("beta/skills", code=1)
    project.aiwg("add", "beta/skills")
    assert project.names(".agents/skills") == [*KERNEL, "pdf", "skills-pdf"]


def test_two_folders_of_one_repository_are_two_sources(project, github):
    github("acme/kit", {f"{team}/agents/{team}.md": agent(team) for team in "abc"})
    project.aiwg("add", "acme/kit", "--path", "a")
    project.aiwg("add", "https://github.com/acme/kit/tree/main/b")
    assert project.names(".omp/agents") == ["a", "b"]
    project.aiwg("remove", "acme/kit//a")
    assert project.names(".omp/agents") == ["b"]
    project.aiwg("status", "--check")


def test_skills_that_cost_too_much_to_list_are_hidden_and_discovered(project, library):
    library.write(skills(20, words=200) | {"skills/core/SKILL.md": skill("core", "kernel: true\n")})
    result = project.aiwg("add", library, "--json").json
    assert (len(hidden(project)), result["hiddenSkills"]) == (20, 20)
    assert result["tokensAdded"] < 400
    assert project.has(DISCOVER_RULE)
    assert "skill://s7 in OMP" in project.aiwg("discover", "s7").out
    project.aiwg("deploy", "omp", "--only", "s7")
    assert len(hidden(project)) == 19


def test_the_way_of_deploying_skills_is_recorded_for_each_source(project, library, tmp_path):
    other = Folder(tmp_path / "other").write({"skills/o/SKILL.md": skill("o")})
    project.aiwg("add", library.write(skills(1)), "--skills", "hidden")
    project.aiwg("add", other)
    assert (project.names(".agents/skills"), hidden(project)) == ([*KERNEL, "o", "s0"], ["s0"])
    project.deploy(other, "--skills", "none")
    project.aiwg("refresh")
    assert (project.names(".agents/skills"), hidden(project)) == ([*KERNEL, "s0"], ["s0"])


def test_a_recorded_source_keeps_its_skills_out_and_a_newly_typed_one_does_not(project, library):
    library.write(skills(1) | {"agents/a.md": agent("a")})
    project.write({".omp/aiwg.yml": "sources: [{source: ../library, bundles: [library]}]"})
    project.aiwg("refresh")
    assert project.names(".agents/skills") == KERNEL
    project.aiwg("remove", "omp")
    project.write({".omp/aiwg.yml": "sources: [../library]"}).aiwg("refresh")
    project.aiwg("refresh")
    assert project.names(".agents/skills") == [*KERNEL, "s0"]


def test_a_skill_for_people_only_is_deployed_and_not_offered_to_agents(project, library):
    library.write({"skills/publish/SKILL.md": skill("publish", "disable-model-invocation: true\n")})
    project.aiwg("add", library)
    assert (project.has(".agents/skills/publish"), project.has(DISCOVER_RULE)) == (True, False)
    assert project.aiwg("discover", "publish", "--json").json["results"] == []
    assert "publish" in project.aiwg("list", "skills").out


@pytest.mark.parametrize("header", ["metadata:\n  internal: true\n", "deprecated: true\n"])
def test_an_unpublished_skill_is_reported_and_comes_by_name(project, library, header):
    library.write(skills(1) | {"skills/lab/SKILL.md": skill("lab", header)})
    assert "skill/lab" in project.aiwg("add", library).err
    assert project.names(".agents/skills") == [*KERNEL, "s0"]
    project.aiwg("deploy", "omp", "--only", "lab")
    assert project.names(".agents/skills") == [*KERNEL, "lab", "s0"]


def test_search_sees_the_profiles_sources_beside_the_projects(project, library, stocked, tmp_path):
    mine = Folder(tmp_path / "mine").write({"skills/knots/SKILL.md": skill("knots")})
    project.aiwg("add", mine, "--scope", "user")
    project.aiwg("add", stocked)
    assert project.aiwg("discover", "knots", "--json").json["results"][0]["installed"]
    assert project.aiwg("show", "knots").out == skill("knots")


@pytest.fixture
def costly(library):
    rule = "---\nalwaysApply: true\n---\n" + "Be careful. " * 3000
    for name in ("one", "two"):
        manifest = json.dumps({"name": name})
        library.write(
            {f"{name}/.claude-plugin/plugin.json": manifest, f"{name}/rules/{name}.md": rule}
        )
    return library


def test_a_costly_library_stops_without_a_terminal(project, costly):
    err = project.aiwg("add", costly, code=1).err
    assert "9,000  one" in err
    assert project.tree() == {}
    project.aiwg("add", costly, "--dry-run")
    project.aiwg("add", costly, "one")
    project.aiwg("remove", "omp")
    project.aiwg("add", costly, "--yes")
    assert project.names(".omp/rules") == ["one", "two"]


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 1)])
def test_a_costly_library_asks_on_a_terminal(project, costly, answer, code):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    assert start(project, "add", costly, stdin=terminal, stderr=terminal).wait() == code
    assert b"9,000  two" in os.read(keyboard, 4096)
    assert project.has(".omp") == (code == 0)


def test_yes_approves_no_code(project, library):
    library.write({".omp/extensions/tool.ts": "export default () => {}", ".omp/rules/r.md": "Text"})
    project.aiwg("add", library, "--yes")
    assert not project.has(".omp/extensions/tool.ts")


@pytest.fixture
def marketplace(github):
    far = github("far/away", {"plugin/agents/far.md": agent("far", body="Listed.")})
    place = {"source": "git-subdir", "url": "far/away", "path": "plugin"}
    entries = [
        {"name": "near", "source": "./near"},
        {"name": "needy", "source": "./needy", "dependencies": ["far"]},
        {"name": "far", "source": place | {"sha": far.git("rev-parse", "HEAD")}},
        {"name": "packed", "source": {"source": "npm", "package": "packed"}},
    ]
    far.write({"plugin/agents/far.md": agent("far", body="Later.")}).commit()
    files = {f"{name}/agents/{name}.md": agent(name) for name in ("near", "needy")}
    github(
        "acme/market", files | {".claude-plugin/marketplace.json": json.dumps({"plugins": entries})}
    )
    return "acme/market"


@pytest.mark.parametrize(
    ("words", "expected"),
    [("far", ["far"]), ("far near", ["far", "near"]), ("needy", ["far", "needy"])],
)
def test_a_plugin_hosted_elsewhere_is_fetched_and_pinned(project, marketplace, words, expected):
    assert project.aiwg("add", marketplace, *words.split()).err == ""
    assert project.names(".omp/agents") == expected
    assert "Listed." in project.read(".omp/agents/far.md")
    project.aiwg("add", marketplace, *words.split())
    project.aiwg("status", "--check")
    project.aiwg("remove", "far")
    assert "far" not in project.names(".omp/agents")


def test_a_whole_marketplace_fetches_only_what_is_needed_or_named(project, marketplace):
    result = project.aiwg("add", marketplace, "near")
    assert (project.names(".omp/agents"), result.err) == (["near"], "")
    assert "git cannot fetch" in project.aiwg("use", "packed", code=1).err
    project.aiwg("use", "far")
    assert project.names(".omp/agents") == ["far", "near"]
    project.aiwg("remove", "omp")
    project.aiwg("add", marketplace)
    assert project.names(".omp/agents") == ["far", "near", "needy"]


@pytest.mark.parametrize(
    "guess", ["install acme/kit", "deploy acme/kit", "use acme/kit", "deploy omp acme/kit"]
)
def test_a_wrong_guess_gets_the_command_that_works(project, guess):
    result = project.aiwg(*guess.split(), code=None)
    assert (result.code > 0, "`aiwg add acme/kit`" in result.err) == (True, True)
    assert project.tree() == {}


def test_a_plugin_that_is_listed_under_several_names_costs_its_skills_once(project, library):
    entries = [{"name": name, "source": "./kit"} for name in ("kit", "old-kit", "older-kit")]
    library.write({".claude-plugin/marketplace.json": json.dumps({"plugins": entries})})
    library.write({f"kit/{path}": text for path, text in skills(20, words=100).items()})
    project.aiwg("add", library)
    assert (len(project.names(".agents/skills")), hidden(project)) == (22, [])


def test_a_skill_in_the_place_of_a_bundle_gets_the_option_that_works(project, library):
    assert "--only s1" in project.aiwg("add", library.write(skills(2)), "s1", code=1).err


def test_warnings_that_are_only_counted_say_how_to_see_them(project, library):
    library.write(skills(1) | {f"agents/{name}.yaml": "name: a\n" for name in "abc"})
    assert "-v names" in project.aiwg("add", library).err
    assert "agents/c.yaml" in project.aiwg("refresh", "-v").err


def test_naming_what_was_left_out_adds_it_and_takes_nothing_away(project, library):
    manifest = json.dumps({"name": "kit", "agents": ["./agents/a.md"]})
    library.write({".claude-plugin/plugin.json": manifest, **skills(1)})
    library.write({"agents/a.md": agent("a"), "agents/unlisted.md": agent("unlisted")})
    project.aiwg("add", library)
    project.aiwg("add", library, "--only", "unlisted")
    assert project.names(".omp/agents") == ["a", "unlisted"]
    assert project.names(".agents/skills") == [*KERNEL, "s0"]
