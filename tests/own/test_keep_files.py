"""`remove omp --keep-files`: convert once, and go on without aiwg."""

import json
from pathlib import Path

import pytest

from tests.bridge.steps import call
from tests.support.deployments import edit
from tests.support.folders import Folder, agent
from tests.support.mock_model import Reply


@pytest.fixture
def converted(project, stocked):
    project.write(
        {
            "CLAUDE.md": "Notes for Claude.\n",
            ".github/copilot-instructions.md": "Notes for Copilot.\n",
            ".claude/agents/checker.md": agent("checker"),
            ".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(./.env)"]}}),
            ".env": "KEY=hush\n",
        }
    )
    project.aiwg("add", ".")
    project.aiwg("add", stocked)
    return project


def test_working_files_stay_and_nothing_else(converted):
    before = converted.tree()
    converted.aiwg("remove", "omp", "--keep-files", "--dry-run")
    assert converted.tree() == before
    converted.aiwg("remove", "omp", "--keep-files")
    files = {path: text for path, text in converted.tree().items() if text is not None}
    assert {path for path in files if path.startswith((".omp/", ".agents/"))} == {
        *(".omp/AGENTS.md", ".omp/agents/checker.md", ".omp/agents/helper.md"),
        *(".omp/prompts/ship.md", ".omp/rules/style.md"),
        *(".omp/extensions/aiwg-bridge.ts", ".omp/extensions/aiwg-guard.ts"),
        ".omp/extensions/aiwg-context.ts",
        *(".agents/skills/pack/SKILL.md", ".agents/skills/pack/references/list.md"),
    }
    assert not files.keys() & {"AIWG.md", "WORKSPACE.md"}
    assert files[".omp/AGENTS.md"] == b"@../.github/copilot-instructions.md\n@../CLAUDE.md\n"
    assert b"aiwg.yml" not in files[".omp/extensions/aiwg-guard.ts"].splitlines()[0]
    assert "nothing is deployed" in converted.aiwg("status", code=1).err
    converted.aiwg("remove", "omp")
    assert {path for path, text in converted.tree().items() if text is not None} == set(files)


def test_omp_goes_on_with_them(converted, omp):
    converted.aiwg("remove", "omp", "--keep-files")
    run = omp.run(converted, "/ship socks", [call("read", path=".env"), Reply("done")])
    sent = json.dumps(run.requests[0])
    for text in ("Ship socks", "Notes for Claude.", "Notes for Copilot.", "The checker agent"):
        assert text in sent
    assert "aiwg discover" not in sent
    assert "is denied" in run.tool_results[0]


def test_no_edit_is_lost(converted):
    edit(converted, ".omp/agents/helper.md", "Do the work.", "Run `aiwg show skill pack`.")
    converted.write({"WORKSPACE.md": "Ours.\n"})
    converted.write({".omp/AGENTS.md": "First.\n" + converted.read(".omp/AGENTS.md")})
    config = converted.read(".omp/aiwg.yml") + "# why we chose these\n"
    result = converted.write({".omp/aiwg.yml": config}).aiwg("remove", "omp", "--keep-files")
    assert "warning[needs-aiwg]: .omp/agents/helper.md" in result.err
    assert "aiwg show" in converted.read(".omp/agents/helper.md")
    assert converted.read("WORKSPACE.md") == "Ours.\n"
    assert converted.read(".omp/AGENTS.md").startswith("First.\n@../WORKSPACE.md\n@../.github")
    assert not converted.has(".omp/aiwg.yml")
    assert Path(result.out.partition(" goes to ")[2].splitlines()[0]).read_text() == config


def test_servers_hooks_and_the_user_scope_stay_too(project, library, home):
    hooks = {"hooks": {"Stop": [{"hooks": [{"command": "sh ${CLAUDE_PLUGIN_ROOT}/stop.sh"}]}]}}
    library.write(
        {
            ".claude-plugin/plugin.json": '{"name": "kit"}',
            "hooks/hooks.json": json.dumps(hooks),
            "stop.sh": "true\n",
            ".mcp.json": json.dumps({"mcpServers": {"db": {"command": "db-server"}}}),
        }
    )
    project.aiwg("add", library, "--allow-hooks", "--allow-mcp", "--scope", "user")
    project.aiwg("remove", "omp", "--keep-files", "--scope", "user")
    profile = Folder(home / ".omp/agent")
    assert "db-server" in profile.read("mcp.json")
    assert profile.has("aiwg/kit/stop.sh")
    assert "aiwg refresh" not in profile.read("extensions/aiwg-user-hooks.ts")
    assert [path for path in profile.tree() if ".aiwg" in path or "aiwg.yml" in path] == []


def test_a_run_that_stopped_is_finished_by_the_same_command(converted, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("aiwg_omp.deploy.apply.save_receipts", stop)
        converted.aiwg("remove", "omp", "--keep-files", code=130)
    converted.aiwg("remove", "omp", "--keep-files")
    assert converted.read(".omp/AGENTS.md").endswith("@../CLAUDE.md\n")
    assert converted.names(".omp/agents") == ["checker", "helper"]
    assert [path for path in converted.tree() if ".aiwg" in path or "aiwg.yml" in path] == []


def test_the_option_is_for_the_whole_deployment(converted):
    assert "remove omp" in converted.aiwg("remove", "library", "--keep-files", code=2).err
