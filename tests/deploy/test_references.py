"""What a resource names is what OMP finds."""

import json

import pytest

from tests.support.deployments import receipt
from tests.support.folders import agent, skill


def plugin(name, files):
    manifest = {".claude-plugin/plugin.json": json.dumps({"name": name})}
    return {f"{name}/{path}": text for path, text in (manifest | files).items()}


@pytest.fixture
def crews(library):
    """Both have a `digger`, and only alpha's has bash."""
    lead = agent("lead", "tools: Read, Agent(digger)\n")
    alpha = {"agents/digger.md": agent("digger", "tools: Bash\n"), "agents/lead.md": lead}
    crew = {
        "agents/digger.md": agent("digger", "tools: Read\n"),
        "agents/lead.md": lead,
        "agents/picker.md": agent("Nit Picker"),
        "commands/kit/review.md": "Review it.\n",
        "commands/kit/ship.md": "Ship it.\n",
        "skills/maps/SKILL.md": skill("maps"),
    }
    return library.write(plugin("alpha", alpha) | plugin("crew", crew))


def codes(result):
    return {(each["code"], each["detail"]) for each in result.json["diagnostics"]}


def test_an_agent_spawns_its_own_bundles_agent_after_a_prefix(project, crews):
    project.aiwg("add", crews)
    assert project.header(".omp/agents/lead.md")["spawns"] == ["digger"]
    assert project.header(".omp/agents/crew-lead.md")["spawns"] == ["crew-digger"]
    assert "digger is crew-digger" in receipt(project, ".omp/agents/crew-lead.md")["diagnostics"][0]


def test_an_agent_that_was_left_out_is_not_replaced_by_a_strangers(project, crews):
    result = project.aiwg("add", crews, "--exclude", "crew/agent/digger", "--json")
    assert project.header(".omp/agents/crew-lead.md")["spawns"] == ["crew:digger"]
    assert ("unknown-name", "digger") in codes(result)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('subagent_type="crew:digger"', 'subagent_type="crew-digger"'),
        ('"subagent_type": "alpha::digger"', '"subagent_type": "digger"'),
        ("subagent_type: digger.", "subagent_type: crew-digger."),
        ("subagent_type=general-purpose, Plan", "subagent_type=task, Plan"),
        ("Ask crew:digger, then use **crew:maps**.", "Ask crew-digger, then use **maps**."),
        ("/crew:maps or /crew:kit:ship or /kit:review", "/skill:maps or /ship or /kit-review"),
        ('subagent_type="Nit Picker"', 'subagent_type="picker"'),
        ("Ask @agent-crew:digger.", "Ask @agent-crew-digger."),
        ("<!-- /wp:heading -->, crew:items[0], `crew:content:read`", None),
        ("skill://crew:maps/a.md", "skill://maps/a.md"),
        ("/users:batchGet, npm run kit:ship, crew:nobody", None),
        ("a/crew:maps, node:fs, /skill:maps, subagent_type=reviewer", None),
        ('subagent_type="<name>", the subagent_type parameter, http://crew:80', None),
    ],
)
def test_a_reference_in_another_harnesss_text_gets_omps_name(project, crews, text, expected):
    crews.write({"crew/rules/r.md": text, "crew/skills/maps/more.md": text})
    result = project.aiwg("add", crews, "--json")
    assert project.read(".omp/rules/r.md").split("\n\n", 1)[1] == f"{expected or text}\n"
    assert project.read(".agents/skills/maps/more.md") == (expected or text)
    assert "unknown-name" not in dict(codes(result))


@pytest.mark.parametrize("text", ['subagent_type="nobody"', "skill://nobody", "alpha:digger"])
def test_what_resolves_to_nothing_is_named_and_stays_as_written(project, crews, text):
    crews.write({"crew/commands/go.md": f"See {text}"})
    result = project.aiwg("add", crews, "crew", "--json")
    assert text in project.read(".omp/prompts/go.md")
    assert dict(codes(result))["unknown-name"] in text


def test_the_operators_own_agent_counts(project, crews):
    crews.write({"crew/commands/go.md": 'subagent_type="mine"'})
    project.write({".omp/agents/mine.md": agent("mine")})
    assert "unknown-name" not in project.aiwg("add", crews, "crew").err


def test_aiwgs_text_stays_as_written(project, library):
    text = 'Task(subagent_type="general-purpose")'
    library.write({"agentic/code/addons/x/agents/a.md": agent("a", body=text)})
    project.deploy(library)
    assert text in project.read(".omp/agents/a.md")


def test_a_path_into_a_sibling_skill_follows_it(project, library):
    text = "See `../../writing/style/rules.md` and [it](../near/SKILL.md), not `../gone/x.md`."
    library.write(
        {
            "skills/code/tidy/SKILL.md": skill("tidy", body=text.partition(", not")[0]),
            "skills/code/tidy/docs/more.md": "See ../../../writing/style/rules.md",
            "skills/code/near/SKILL.md": skill("near", body=text),
            "skills/writing/style/SKILL.md": skill("house-style"),
            "skills/writing/style/rules.md": "Be brief.",
        }
    )
    project.aiwg("add", library)
    assert "`../house-style/rules.md` and [it](../near/SKILL.md)" in project.read(
        ".agents/skills/tidy/SKILL.md"
    )
    assert project.read(".agents/skills/tidy/docs/more.md") == "See ../../house-style/rules.md"
    assert "not `../gone/x.md`" in project.read(".agents/skills/near/SKILL.md")


def test_a_preloaded_skill_is_deployed_even_where_skills_are_not(project, library):
    files = {"skills/house/SKILL.md": skill("house-style"), "skills/other/SKILL.md": skill("other")}
    library.write(files | {"agents/writer.md": agent("writer", "skills: [house]\n")})
    project.deploy(library, "--skills", "none")
    assert project.header(".omp/agents/writer.md")["autoloadSkills"] == ["house-style"]
    assert project.names(".agents/skills") == ["aiwg-find", "aiwg-maintain", "house-style"]


def test_prompts_that_had_no_clash_at_home_have_none_here(project, library):
    names = ("git/sync", "db/sync", "sync", "db/seed", "plan", "git/review")
    library.write({f"commands/{name}.md": name for name in names})
    project.deploy(library)
    expected = ["db-sync", "git-review", "git-sync", "library-plan", "seed", "sync"]
    assert project.names(".omp/prompts") == expected
    project.aiwg("deploy", "omp", "--exclude", "db-sync")
    assert "db-sync" not in project.names(".omp/prompts")


def test_a_link_in_a_sample_of_what_an_agent_writes_stays(project, library):
    sample = "Write this:\n\n```markdown\nSee [the parts](./parts.md)\n```\n"
    library.write(
        {"agents/whole.md": agent("whole", body=sample), "agents/parts.md": agent("parts")}
    )
    project.aiwg("add", library)
    assert project.read(".omp/agents/whole.md").endswith(sample)
