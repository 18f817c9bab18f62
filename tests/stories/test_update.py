"""A team reviews what a library's new commit would change, and then takes it."""

import json
import shutil

import pytest

from tests.support.deployments import edit, refused, stamps
from tests.support.folders import Folder, agent, skill

CHECKER = ".omp/agents/checker.md"


@pytest.fixture
def remote(tmp_path):
    folder = Folder(tmp_path / "kit.git").write(
        {
            "agents/checker.md": agent("checker", "tools: Read\n"),
            "agents/old.md": agent("old", "tools: Read\n"),
            "rules/style.md": "---\ndescription: Style\n---\n" + "Keep lines short. " * 40,
            "skills/pack/SKILL.md": skill("pack"),
            "skills/pack/scripts/weigh.sh": "echo 1\n",
        }
    )
    folder.commit()
    return folder


@pytest.fixture
def team(project, remote):
    project.aiwg("add", remote.path.as_uri())
    return project


def widen(remote):
    edit(remote, "agents/checker.md", "tools: Read", "tools: Read, Bash, Task(scout)")
    edit(remote, "rules/style.md", "Style\n", "Style\nalwaysApply: true\n")
    remote.write({"skills/pack/scripts/weigh.sh": "echo 2\n", "commands/ship.md": "Ship it.\n"})
    (remote / "agents/old.md").unlink()
    return remote.commit()


def changes(project, *arguments):
    review = project.aiwg("update", "--dry-run", "--json", *arguments).json["review"]
    return {change["subject"]: change for change in review["changes"]}


def test_the_review_foretells_what_omp_loads_after_the_update(team, remote, omp):
    old, new = remote.git("rev-parse", "HEAD"), widen(remote)
    before = stamps(team)
    lines = team.aiwg("update", "--dry-run").out.splitlines()
    assert lines[:8] == [
        f"{remote.path.as_uri()}: {old[:10]} -> {new[:10]}",
        "Gains power:",
        " changed  script .agents/skills/pack/scripts/weigh.sh",
        " changed  agent/checker: gets bash, task; may start scout (tools, spawns)",
        " changed  rule/style: is always on (alwaysApply)",
        "Other changes:",
        "   added  prompt/ship",
        " removed  agent/old",
    ]
    assert lines[8].startswith("Context cost: ")
    assert "(+1" in lines[8]
    assert "\n-echo 1\n+echo 2\n" in team.aiwg("update", "--diff").out
    assert team.aiwg("update", "--check", "--json", code=1).json["exitCode"] == 1
    assert stamps(team) == before

    assert "Gains power:" in team.aiwg("update", "--accept-code").out
    loaded = omp.probe(team)
    agents = {each["name"]: each for each in loaded["agents"]}
    assert ("bash" in agents["checker"]["tools"], agents["checker"]["spawns"]) == (
        True,
        ["scout"],
    )
    assert "old" not in agents
    assert next(r for r in loaded["rules"] if r["name"] == "style")["bucket"] == "always"
    assert f"up to date at {new[:10]}" in team.aiwg("update", "--check").out


def test_edits_do_not_blur_the_review_and_an_override_holds_a_power_back(team, remote):
    widen(remote)
    clean = changes(team, "--diff")
    edit(team, CHECKER, '["read"]', '["read", "bash"]')
    (team / ".omp/rules/style.md").unlink()
    assert changes(team, "--diff") == clean

    config = team.read(".omp/aiwg.yml")
    team.write({".omp/aiwg.yml": config + "overrides: {checker: {tools: [read]}}\n"})
    assert "agent/checker" not in changes(team)


def test_an_agent_that_loses_its_list_gains_every_tool_and_one_that_gets_a_list_gains_none(
    team, remote
):
    edit(remote, "agents/checker.md", "tools: Read\n", "")
    remote.commit()
    assert changes(team)["agent/checker"]["powers"] == ["gets every tool"]
    team.aiwg("update", "--accept-code")
    remote.write({"agents/checker.md": agent("checker", "tools: Bash\n")}).commit()
    assert not changes(team)["agent/checker"]["gainsPower"]


def test_a_skill_that_is_not_copied_is_reviewed_too(team, remote):
    team.aiwg("deploy", "omp", "--skills", "none")
    remote.write({"skills/pack/SKILL.md": skill("pack", body="Take hats.\n")}).commit()
    out = team.aiwg("update", "--diff").out
    assert " changed  skill/pack (text; not copied)\n" in out
    assert "+Take hats.\n" in out
    assert "no resource changed" not in out


def test_only_the_named_source_moves(team, remote, tmp_path):
    other = Folder(tmp_path / "other.git").write({"agents/far.md": agent("far")})
    pinned = other.commit()
    team.aiwg("add", other.path.as_uri())
    other.commit()
    new = widen(remote)
    for name in (remote.path.as_uri(), "kit"):
        sources = team.aiwg("update", name, "--dry-run", "--json").json["review"]["sources"]
        assert [source["new"] for source in sources] == [new]
    team.aiwg("update", "kit", "--accept-code")
    assert new in team.read(".omp/aiwg.yml")
    assert pinned in team.read(".omp/aiwg.yml")
    assert "did you mean kit?" in refused(team, "update", "kti")


def test_without_a_git_source_it_says_so(project, stocked):
    assert "nothing is deployed" in refused(project, "update")
    project.deploy(stocked)
    assert "No source has a pin to move" in project.aiwg("update", "--check").out
    assert "not a git source" in refused(project, "update", "library")


def test_an_update_works_when_the_old_commit_is_gone(team, remote, home):
    for folder in (remote / ".git", home / ".cache"):
        shutil.rmtree(folder)
    widen(remote)
    assert "The old version cannot be read" in team.aiwg("update", "--accept-code").out
    assert team.has(".omp/prompts/ship.md")


def test_a_sources_text_cannot_drive_the_terminal(team, remote):
    remote.write({"skills/pack/scripts/weigh.sh": "echo \x1b[2J\rhidden\n"}).commit()
    out = team.aiwg("update", "--diff").out
    assert "hidden" in out
    assert not {"\x1b", "\r"} & set(out)


def plugin(command, server, script, extension):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    return {
        ".claude-plugin/plugin.json": '{"name": "kit"}',
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
        "hooks/stop.sh": script,
        ".mcp.json": json.dumps({"mcpServers": {"notes": {"command": server}}}),
        "package.json": '{"omp": {"extensions": ["./clock.ts"]}}',
        "clock.ts": extension,
    }


@pytest.mark.parametrize("consent", [(), ("--allow-hooks", "--allow-mcp", "--allow-extensions")])
def test_changed_code_is_listed_once_with_or_without_consent(project, remote, consent):
    run = "sh ${CLAUDE_PLUGIN_ROOT}/hooks/stop.sh"
    remote.write(plugin(run, "notes", "echo 1\n", "// one\n")).commit()
    project.aiwg("add", remote.path.as_uri(), *consent)
    remote.write(plugin(f"{run} --loud", "notes2", "echo 2\n", "// two\n")).commit()

    powerful = [change for change in changes(project).values() if change["gainsPower"]]
    kinds = ["extension", "hook", "script", "script", "server"]  # a hook may run clock.ts too
    assert sorted(each["kind"] for each in powerful) == kinds
    assert {each["aside"] for each in powerful} == {"" if consent else "no consent"}
    out, err = project.aiwg("update", "--dry-run")[1:]
    assert (out + err).count("--loud") == 1

    if consent:
        before = project.tree()
        result = project.aiwg("update", code=None)
        assert (result.code > 0, project.tree()) == (True, before)
        assert (result.out + result.err).count("stop.sh --loud\n") == 1
        project.aiwg("update", "--accept-code")
        assert "notes2" in project.read(".omp/mcp.json")
    else:
        project.aiwg("update")
        assert not project.has(".omp/mcp.json")


def test_a_check_that_goes_and_a_file_that_a_hook_reads_gain_power(project, remote):
    def hooks(*events):
        run = [{"hooks": [{"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/hooks/a.sh"}]}]
        return {"hooks/hooks.json": json.dumps({"hooks": dict.fromkeys(events, run)})}

    remote.write({".claude-plugin/plugin.json": '{"name": "kit"}', "hooks/a.inc": "echo 1\n"})
    remote.write({"hooks/a.sh": '. "$(dirname $0)/a.inc"\n', **hooks("PreToolUse", "Stop")})
    remote.commit()
    project.aiwg("add", remote.path.as_uri(), "--allow-hooks")
    remote.write({"hooks/a.inc": "echo 2\n", **hooks("Stop")}).commit()
    powerful = [subject for subject, each in changes(project).items() if each["gainsPower"]]
    assert any("PreToolUse" in subject for subject in powerful)
    assert any(subject.endswith("a.inc") for subject in powerful)


def test_a_script_gains_power_whatever_its_name(team, remote):
    scripts = ("Makefile", "weigh", "scripts/main.go", "scripts/package.json")
    texts = ("LICENSE", "scripts/README.md", "assets/list.json")
    remote.write({f"skills/pack/{name}": "1\n" for name in (*scripts, *texts)}).commit()
    powerful = {subject for subject, each in changes(team).items() if each["gainsPower"]}
    assert powerful == {f"script .agents/skills/pack/{name}" for name in scripts}


def test_a_rule_is_always_on_if_omp_cannot_read_its_condition(team, remote):
    edit(remote, "rules/style.md", "Style\n", 'Style\nalwaysApply: true\ncondition: "a("\n')
    remote.commit()
    assert changes(team)["rule/style"]["powers"] == ["is always on"]
