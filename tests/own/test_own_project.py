"""`aiwg add .`: a project that was set up for other tools gets what OMP lacks, and no more."""

import json
import re
import subprocess
import sys

import pytest

from tests.support.deployments import refused
from tests.support.folders import Folder, agent, skill
from tests.support.mock_model import Reply
from tests.support.plugins import servers_in

PRICE = "Quote $100 for {{item}}: $ARGUMENTS\n"
OTHER_TOOLS = {
    "CLAUDE.md": "Notes for Claude.\n",
    ".github/copilot-instructions.md": "Notes for Copilot.\n",
    ".claude/agents/checker.md": agent(
        "checker", "tools: Read, Grep\nskills: pack\n", "Read [the plan](docs/plan.md).\n"
    ),
    ".claude/commands/ship.md": "\n---\ndescription: Ship\n---\n<!-- ours -->\nShip $ARGUMENTS\n",
    ".claude/commands/price.md": PRICE,
    ".claude/commands/git/sync.md": "Sync $1\n",
    ".claude/rules/tone.md": "Be brief.\n",
    ".claude/skills/pack/SKILL.md": skill("pack"),
    ".cursor/rules/always.mdc": "---\nalwaysApply: true\n---\nAlways test.\n",
    ".cursor/rules/typed.mdc": "---\ndescription:\nglobs: **/*.ts\n---\nUse types.\n",
    ".cursor/commands/tidy.md": "Tidy up.\n",
    ".github/instructions/py.instructions.md": '---\napplyTo: "**/*.py"\n---\nUse pathlib.\n',
    ".github/prompts/explain.prompt.md": "Explain it.\n",
    ".github/skills/triage/SKILL.md": skill("triage"),
    ".opencode/command/old.md": "An older command.\n",
    ".opencode/commands/newer.md": "A newer command.\n",
    "docs/plan.md": "The plan.\n",
}


@pytest.fixture
def own(project):
    project.write(OTHER_TOOLS).commit()
    return project


def said(run):
    return json.dumps(run.requests[0]["messages"])


def test_only_what_omp_lacks_is_deployed(own):
    result = own.aiwg("add", ".")
    assert own.names(".omp/agents") == ["checker"]
    assert own.names(".omp/prompts") == ["explain", "old", "project-price", "tidy"]
    assert own.names(".omp/rules") == ["always", "py", "tone", "typed"]
    assert own.names(".agents/skills") == ["aiwg-find", "aiwg-maintain", "triage"]
    assert "OMP loads by itself: 4 prompts, 1 skill.\n" in result.out
    assert "dead-reference" not in result.err
    assert "unknown-name" not in result.err
    losses = result.out.partition("Did not carry over:\n")[2].splitlines()
    assert [line.split(": ")[0] for line in losses] == ["  .claude/commands/price.md ($100)"]
    assert own.git("diff", "--name-only") == ""
    assert "nothing to do" in own.aiwg("refresh").out


def test_omp_has_all_of_it_once(own, omp):
    own.aiwg("add", ".")
    loaded = omp.probe(own)
    rules = {r["name"]: r["bucket"] for r in loaded["rules"] if r["provider"] != "builtin-defaults"}
    assert rules == {"tone": "always", "always": "always", "typed": "rulebook", "py": "rulebook"}
    assert {"pack", "triage"} <= {each["name"] for each in loaded["skills"]}
    [checker] = [each for each in loaded["agents"] if each["name"] == "checker"]
    assert checker["tools"][:2] == ["read", "grep"]

    sent = said(omp.run(own, "/project-price socks", [Reply("done")]))
    assert "Quote $100 for {{item}}: socks" in sent
    for text in ("Notes for Claude.", "Notes for Copilot.", "Be brief.", "Always test."):
        assert sent.count(text) == 1, text
    # The reason for that copy, and for the lack of another.
    assert "$100" not in said(omp.run(own, "/price socks", [Reply("done")]))
    assert "Sync main" in said(omp.run(own, "/git:sync main", [Reply("done")]))


def test_a_copy_comes_and_goes_with_the_need_for_it(own):
    own.aiwg("add", ".")
    own.write({".claude/commands/price.md": "Quote $ARGUMENTS\n"})
    own.write({".claude/commands/ship.md": "On !`git branch`, ship.\n"})
    (own / ".claude/agents/checker.md").unlink()
    own.aiwg("refresh")
    assert own.names(".omp/prompts") == ["explain", "old", "project-ship", "tidy"]
    assert own.names(".omp/agents") == []


def test_code_worktrees_ignored_files_and_our_own_output_are_not_read(project):
    project.write(
        {
            ".gitignore": ".claude/agents/mine.md\nCLAUDE.md\n",
            "CLAUDE.md": "Personal.\n",
            ".claude/CLAUDE.md": "Shared.\n",
            ".claude/agents/mine.md": agent("mine"),
            ".claude/agents/ours.md": agent("ours"),
            ".claude/worktrees/fix/agents/stray.md": agent("stray"),
            "agents/program.md": agent("program"),
            ".agents/skills/shared/SKILL.md": skill("shared"),
            ".opencode/skill/shared/SKILL.md": skill("shared"),
        }
    )
    (project / ".cursor").mkdir()
    (project / ".cursor/skills").symlink_to("../.agents/skills")
    project.commit()
    project.aiwg("add", ".")
    assert project.names(".omp/agents") == ["ours"]
    assert project.names(".agents/skills") == ["aiwg-find", "aiwg-maintain", "shared"]
    assert "@../CLAUDE.md" not in project.read(".omp/AGENTS.md")
    assert "nothing to do" in project.aiwg("refresh").out


def test_a_clone_under_another_name_has_nothing_to_refresh(own, tmp_path):
    own.aiwg("add", ".")
    own.commit()
    own.git("clone", ".", tmp_path / "other")
    Folder(tmp_path / "other").aiwg("status", "--check")


def test_one_text_for_two_tools_is_loaded_once_and_two_texts_are_both_loaded(project):
    always = "---\nalwaysApply: true\n---\n"
    project.write(
        {
            "AGENTS.md": "Same.\n",
            "CLAUDE.md": "Same.\n",
            ".claude/rules/same.md": "One text.\n",
            ".cursor/rules/same.mdc": f"{always}One text.\n",
            ".claude/rules/style.md": "Claude's style.\n",
            ".cursor/rules/style.mdc": f"{always}Cursor's style.\n",
            ".claude/commands/ship.md": "Ship it.\n",
            ".github/prompts/ship.prompt.md": "Ship it, please.\n",
        }
    )
    result = project.aiwg("add", ".")
    assert project.names(".omp/rules") == ["project-style", "same", "style"]
    assert project.names(".omp/prompts") == []
    assert ".github/prompts/ship.prompt.md (another tool's version" in result.out
    assert "CLAUDE.md" not in project.read(".omp/AGENTS.md")


def test_a_library_yields_the_names_that_omp_gives_to_the_projects_own_files(own, stocked):
    own.aiwg("add", ".")
    own.aiwg("add", stocked)
    assert "library-ship" in own.names(".omp/prompts")
    assert "library-pack" in own.names(".agents/skills")
    assert not own.has(".omp/prompts/ship.md")


def test_what_nothing_reads_is_named(project):
    project.write(
        {
            ".claude/skills/pack/SKILL.md": skill("pack", "context: fork\n", "On !`date`.\n"),
            ".claude/settings.json": '{"env": {"A": "b"}}',
            "opencode.json": '{"permission": {"bash": "ask"}}',
            ".cursorignore": ".env\n",
            **{f".claude/commands/c{n}.md": "---\nmodel: opus\n---\nGo.\n" for n in range(9)},
        }
    )
    losses = project.aiwg("add", ".").out.partition("Did not carry over:")[2]
    for text in ("SKILL.md (context, !`date`)", "json (env)", "json (permission)", ".cursorignore"):
        assert text in losses
    assert ".claude/commands/c0.md and 8 more (model)" in losses


def test_the_projects_hooks_run_in_place_once_they_are_allowed(project, omp):
    handler = {"type": "command", "command": 'sh "$CLAUDE_PROJECT_DIR"/.claude/hooks/stop.sh'}
    settings = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}}
    project.write(
        {
            ".claude/settings.json": json.dumps(settings),
            ".claude/hooks/stop.sh": "echo Not today >&2; exit 2\n",
        }
    )
    assert "--allow-hooks" in project.aiwg("add", ".").out.partition("Did not carry over:")[2]
    assert not project.has(".omp/extensions/aiwg-hooks.ts")
    project.aiwg("add", ".", "--allow-hooks")
    assert not project.has(".omp/aiwg/project")
    script = [Reply(tool="bash", args={"command": "echo hello"}), Reply("done")]
    assert "Not today" in omp.run(project, "go", script).tool_results[0]


def test_a_warm_refresh_starts_no_git_and_parses_nothing(own):
    own.write({".claude/settings.json": '{"permissions": {"deny": ["Bash(rm:*)"]}}'})
    own.aiwg("add", ".")
    own.write({"src/app.py": "one\n"})
    command = [sys.executable, "-X", "importtime", "-m", "aiwg_omp", "refresh"]
    # A file that has only just changed is not cached yet, so it may take several runs.
    for attempt in range(20):
        own.write({"src/app.py": f"{attempt}\n"})
        imports = subprocess.run(command, cwd=own, capture_output=True, text=True, check=True)
        if not (heavy := re.findall(r"subprocess|ruamel|jinja2|filelock", imports.stderr)):
            break
    assert heavy == []


def test_instructions_that_the_operators_own_context_hides_are_named(project):
    project.write({".omp/AGENTS.md": "@../AGENTS.md\n", "AGENTS.md": "A.\n", "CLAUDE.md": "B.\n"})
    losses = project.aiwg("add", ".").out.partition("Did not carry over:\n")[2]
    advice = "to load it, add the line @../CLAUDE.md to .omp/AGENTS.md"
    assert " ".join(losses.split()) == f"CLAUDE.md ({advice}): has no effect in OMP"


def test_a_bare_deploy_mentions_it(own):
    assert "`aiwg add .`" in own.aiwg("deploy", "omp").out
    own.aiwg("add", ".")
    assert "`aiwg add .`" not in own.aiwg("deploy", "omp").out
    own.aiwg("remove", ".")
    assert "checker" not in own.names(".omp/agents")


def test_a_project_with_nothing_to_bring_is_told_so(project):
    project.write({"agents/helper.md": agent("helper"), ".github/workflows/ci.yml": "on: push\n"})
    assert ".claude/" in refused(project, "add", ".")


def test_a_rule_is_not_dropped_for_a_namesake_about_other_files(project):
    project.write(
        {
            ".claude/rules/types.md": '---\npaths: ["**/*.py"]\n---\nAnnotate.\n',
            ".cursor/rules/types.mdc": '---\ndescription: Types\nglobs: "*.pyi"\n---\nAnnotate.\n',
        }
    )
    project.aiwg("add", ".")
    rules = (project / ".omp/rules").glob("*types.md")
    assert sorted("**/*.py" in rule.read_text() for rule in rules) == [False, True]


def test_the_editors_servers_come_with_consent_and_none_comes_twice(project):
    db = {"command": "db", "args": ["${workspaceFolder}/data"], "env": {"KEY": "${env:DB_KEY}"}}
    project.write(
        {
            ".cursor/mcp.json": json.dumps({"mcpServers": {"db": db, "both": {"command": "a"}}}),
            ".vscode/mcp.json": json.dumps({"servers": {"asks": {"command": "${input:what}"}}}),
            ".mcp.json": json.dumps({"mcpServers": {"both": {"command": "a"}}}),
        }
    )
    assert "--allow-mcp" in project.aiwg("add", ".").out
    assert "asks: it needs an input" in project.aiwg("add", ".", "--allow-mcp").out
    entry = {"type": "stdio", "command": "db", "args": ["./data"], "env": {"KEY": "${DB_KEY}"}}
    assert servers_in(project) == {"db": entry}
