"""A team changes a library's headers in aiwg.yml, and still gets the library's updates."""

import json

import pytest

from tests.support.deployments import edit, refused
from tests.support.folders import Folder, agent, skill
from tests.support.mock_model import Reply

REVIEWER = ".omp/agents/code-reviewer.md"
STYLE = "Keep lines short. " * 40


@pytest.fixture
def team(project, library):
    library.write(
        {
            "agents/code-reviewer.md": agent(
                "code-reviewer", "model: opus\ntools: Read, Bash, Task(helper), Teleport\n"
            ),
            "agents/helper.md": agent("helper", "tools: Read\n"),
            "commands/ship.md": "Ship $ARGUMENTS for $100\n",
            "rules/style.md": f"---\ndescription: Style\n---\n{STYLE}\n",
            "skills/pack/SKILL.md": skill("pack", "license: MIT\n"),
            "skills/shy/SKILL.md": skill("shy", "disable-model-invocation: true\n"),
        }
    )
    project.aiwg("add", library)
    return project


def override(project, *lines):
    config = project.read(".omp/aiwg.yml").partition("overrides:")[0]
    text = "".join(f"  {line}\n" for line in lines)
    project.write({".omp/aiwg.yml": f"{config}overrides:\n{text}"})


def test_omp_obeys_the_overrides_and_updates_still_arrive(team, library, omp):
    override(
        team,
        "agent/code-reviewer: {model: mock/beta, tools: [read, grep]}",
        "rule/style: {alwaysApply: true}",
        "skill/pack: {hide: yes}",
        "skill/shy: {hide: false}",
    )
    assert team.aiwg("refresh").err == ""
    edit(library, "agents/code-reviewer.md", "Do the work.", "Read every line.")
    assert f"updated  {REVIEWER}" in team.aiwg("refresh").out

    def model(request):
        if request["model"] == "beta":
            return Reply(tool="yield", args={"data": "Fine."})
        if any(message["role"] == "tool" for message in request["messages"]):
            return Reply("Done.")
        task = {"agent": "code-reviewer", "task": "Review."}
        return Reply(tool="task", args={"context": "None.", "tasks": [task]})

    run = omp.run(team, "Review.", model, settings={"async": {"enabled": False}})
    prompt = json.dumps(run.requests[0]["messages"])
    assert STYLE.strip() in prompt
    assert "The shy skill" in prompt
    assert "The pack skill" not in prompt
    review = next(request for request in run.requests if request["model"] == "beta")
    tools = {tool["function"]["name"] for tool in review["tools"]}
    assert {"read", "grep"} <= tools
    assert not tools & {"bash", "task"}
    assert "Read every line." in json.dumps(review["messages"])


def test_the_reported_cost_follows_the_overrides(team, tmp_path):
    fresh = Folder(tmp_path / "fresh")

    def cost(*lines):
        override(team, *lines)
        fresh.write({".omp/aiwg.yml": team.read(".omp/aiwg.yml")})
        return fresh.aiwg("refresh", "--dry-run", "--json").json["tokensAdded"]

    plain = cost()
    assert cost("rule/style: {always-apply: true}") > plain + 150
    assert cost("skill/pack: {hide: true}") == cost("skill/pack: {enabled: false}") < plain
    assert cost(f"agent/helper: {{description: {STYLE}}}") > plain + 150


@pytest.mark.parametrize(
    ("values", "tools", "spawns"),
    [
        ("{tools: []}", [], None),
        ('{tools: "Read, grep"}', ["read", "grep"], None),
        ("{tools: [read, task]}", ["read", "task"], ["helper"]),
        ("{spawns: []}", ["read", "bash"], None),
        ('{spawns: "*"}', ["read", "bash", "task"], "*"),
    ],
)
def test_an_agent_gets_what_the_override_says_and_no_more(team, values, tools, spawns):
    override(team, f"code-reviewer: {values}")
    team.aiwg("refresh")
    header = team.header(REVIEWER)
    assert (header["tools"], header.get("spawns")) == (tools, spawns)


def test_task_alone_does_not_let_an_agent_start_every_other(team):
    override(team, "agent/helper: {tools: [read, task]}")
    assert "task-removed" in team.aiwg("refresh").err
    assert team.header(".omp/agents/helper.md")["tools"] == ["read"]


def test_a_full_name_outranks_a_glob_and_a_glob_sets_only_keys_that_fit(team):
    prompt = team.read(".omp/prompts/ship.md")
    override(team, "agent/helper: {tools: [read]}", '"*": {tools: [bash], thinking: HIGH}')
    assert team.aiwg("refresh").err.count("choice-unused") == 0
    helper = team.header(".omp/agents/helper.md")
    assert (helper["tools"], helper["thinkingLevel"]) == (["read"], "high")
    assert team.header(REVIEWER)["tools"] == ["bash"]
    assert team.read(".omp/prompts/ship.md") == prompt


def test_a_value_stays_text_and_the_body_stays_as_it_is(team):
    body = team.read(".omp/prompts/ship.md").partition("\n---\n")[2]
    override(team, r'command/ship: {description: "It’s <!-- a\n---\ntools: b"}')  # noqa: RUF001
    team.aiwg("refresh")
    assert team.header(".omp/prompts/ship.md")["description"].endswith("<!-- a\n---\ntools: b")
    assert team.read(".omp/prompts/ship.md").partition("\n---\n")[2] == body


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("agent/helper: {tools: [raed]}", "did you mean read"),
        ("agent/helper: {tool: [read]}", "did you mean tools?"),
        ("agent/helper: {tools: }", "has no value"),
        ("agent/helper: {tools: read, grep}", "`grep` is no key"),
        ("agent/helper: {tools: [Bash(git *)]}", "a part of a tool"),
        ("agent/helper: {tools: {read: true}}", "must be one value"),
        ("agent/helper: {model: \u201c@slow\u201d}", "curly quotes"),
        ("\u201cagent/helper\u201d: {tools: []}", "curly quotes"),
        ('agent/helper: {model: "@slwo"}', 'did you mean "@slow"?'),
        ("agent/helper: {model: slow}", 'did you mean "@slow"?'),
        ("agent/helper: {thinkingLevel: hihg}", "did you mean high"),
        ("agent/helper: {alwaysApply: true}", "`alwaysApply` is no key"),
        ("agent/helper: {name: other}", "name is `other`"),
        ("agent/helper: read", "must be a mapping"),
        ("agnet/helper: {tools: []}", "did you mean agent?"),
        ("rule/style: {alwaysApply: ture}", "use true or false"),
        ("agent/helper: {model: sonet}", "did you mean sonnet?"),
        ('rule/style: {condition: "print("}', "not a regular expression"),
        ('rule/style: {condition: [ok, "*TODO"]}', "not a regular expression"),
    ],
)
def test_a_wrong_override_stops_the_run(team, line, said):
    override(team, line)
    message = refused(team, "refresh")
    assert ".omp/aiwg.yml: overrides" in message
    assert said in message


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("agent/helpr: {tools: []}", "it matches nothing; did you mean agent/helper"),
        ("style: {tools: []}", "nothing that it matches has `tools`"),
        ("helper: {spawns: [scout, nobody]}", "names the agent nobody"),
    ],
)
def test_an_override_without_effect_is_reported_in_every_run(team, line, said):
    override(team, line)
    for _ in range(2):
        message = team.aiwg("refresh").err
        assert message.count("warning[choice-unused]") == 1
        assert said in message


def test_a_rewrite_of_the_config_keeps_overrides_and_their_comments(team):
    lines = ("# It must not run code.", 'agent/helper: {model: "@slow", tools: []}  # by vote')
    override(team, *lines)
    team.aiwg("deploy", "omp", "--exclude", "prompt/ship")
    assert "overrides:\n  {}\n  {}\n".format(*lines) in team.read(".omp/aiwg.yml")
    assert team.header(".omp/agents/helper.md")["model"] == "@slow"


def test_always_apply_also_holds_for_a_rule_that_waited_for_a_match(team, library, omp):
    library.write({"rules/sql.md": "---\ndescription: SQL\ncondition: DROP\n---\nBack up first.\n"})
    override(team, "rule/sql: {alwaysApply: true}")
    team.aiwg("refresh")
    assert "Back up first." in json.dumps(omp.run(team, "go", [Reply("done")]).requests[0])


def test_a_condition_may_be_a_glob_or_use_what_only_javascript_has(team):
    conditions = ["*.rs", "**/*.ts", "(?<n>a)[^]", "(?i)[[:x]", "(?<=a+)\\p{L}"]
    override(team, f"rule/style: {{condition: {json.dumps(conditions)}}}")
    assert "Warning" not in team.aiwg("refresh").err
    assert team.header(".omp/rules/style.md")["condition"] == conditions


def test_an_override_sets_an_agents_limits(project, library):
    project.deploy(library.write({f"agents/{name}.md": agent(name) for name in "abc"}))
    overrides = (
        "overrides:\n  agent/a: {mcp: none, skills: [], memory: false}\n"
        "  agent/b: {tools: [read]}\n  agent/c: {tools: [read], mcp: '*', skills: [aiwg-*]}\n"
    )
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + overrides})
    assert project.aiwg("refresh").err == ""
    limits = [
        [project.header(f".omp/agents/{name}.md").get(key) for key in ("mcp", "skills", "memory")]
        for name in "abc"
    ]
    assert limits == [[[], [], False], [[], None, None], [None, ["aiwg-*"], None]]
