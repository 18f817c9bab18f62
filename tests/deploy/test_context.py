import pytest

from tests.support.folders import Folder, agent
from tests.support.plugins import plugin, servers_in

COPILOT = ".github/copilot-instructions.md"
OURS = ["../WORKSPACE.md", "../AIWG.md"]


def imports(project):
    return [line[1:] for line in project.read(".omp/AGENTS.md").splitlines() if line[:1] == "@"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, []),
        ({"AGENTS.md": "a", "CLAUDE.md": "c"}, ["../AGENTS.md"]),
        ({"AGENTS.md": "", "CLAUDE.md": "c"}, ["../CLAUDE.md"]),
        ({COPILOT: "p", "AGENTS.md": "a", "CLAUDE.md": "c"}, [f"../{COPILOT}", "../AGENTS.md"]),
        ({COPILOT: "a\r\n", "AGENTS.md": "a"}, [f"../{COPILOT}"]),
        ({"AGENTS.md": "a", "WORKSPACE.md": "See @AGENTS.md."}, []),
        ({"AGENTS.md": "a", ".omp/AGENTS.md": "mine\n"}, []),
        ({"AGENTS.md": "a", ".omp/AGENTS.md": ""}, ["../AGENTS.md"]),
        ({"AGENTS.md": "a", ".omp/config.yml": "disabledProviders: [agents-md]"}, []),
        (
            {
                "AGENTS.md": "a",
                "CLAUDE.md": "c",
                ".omp/config.yml": "disabledProviders: [agents-md]",
            },
            ["../CLAUDE.md"],
        ),
    ],
)
def test_the_block_imports_the_file_that_omp_was_reading(project, files, expected):
    project.write(files).aiwg("deploy", "omp")
    assert imports(project) == OURS + expected


def test_a_file_that_another_imports_is_not_imported_again(project):
    project.write({"CLAUDE.md": "@AGENTS.md\n@AIWG.md\nMore.\n", "AGENTS.md": "a"}).aiwg("add", ".")
    assert imports(project) == ["../WORKSPACE.md", "../CLAUDE.md"]
    project.aiwg("status", "--check")


def test_the_decision_does_not_flip_and_a_later_root_file_is_picked_up(project):
    project.aiwg("deploy", "omp")
    project.write({".omp/AGENTS.md": "mine\n" + project.read(".omp/AGENTS.md"), "AGENTS.md": "a"})
    project.aiwg("refresh")
    project.write({".claude/CLAUDE.md": "c"}).aiwg("refresh")
    assert imports(project) == [*OURS, "../AGENTS.md"]


def test_a_nested_deployment_imports_the_outer_root_files(project):
    project.commit()
    project.aiwg("deploy", "omp")
    inner = Folder(project / "packages/web")
    assert "nothing to do" in inner.aiwg("deploy", "omp").out
    assert "hides" in inner.aiwg("deploy", "omp", "--target", ".").err
    assert imports(inner) == ["../../../WORKSPACE.md", "../../../AIWG.md"]
    assert not inner.has("AIWG.md")
    Folder(inner / "src").aiwg("remove", "omp")
    assert list(inner.tree()) == ["src"]
    project.aiwg("status", "--check")


def test_an_operators_own_root_files_are_kept(project):
    before = project.write({"AIWG.md": "mine", "WORKSPACE.md": "mine too"}).tree()
    project.aiwg("deploy", "omp")
    assert imports(project) == OURS
    project.aiwg("remove", "omp")
    assert project.tree() == before


def test_two_profiles_that_share_an_agents_folder_leave_each_other_alone(
    project, library, home, tmp_path, monkeypatch
):
    project.aiwg("deploy", "omp", "--scope", "user")
    before = Folder(home / ".omp").tree()
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path / "other"))
    project.deploy(library.write({"agents/a.md": agent("a")}), "--scope", "user")
    assert {"a", "bug-hunter"} <= set(Folder(home).names(".omp/agent/agents"))
    assert Folder(tmp_path).names("other/agents") == ["a"]  # where OMP 19 looks
    project.aiwg("status", "--strict", "--scope", "user")
    project.aiwg("remove", "omp", "--scope", "user")
    assert Folder(home / ".omp").tree() == before


def test_an_agents_folder_that_is_a_link_to_the_shared_one_gets_each_agent_once(
    project, library, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(Folder(tmp_path / "other")))
    (tmp_path / "other/agents").symlink_to(Folder(home / ".omp/agent/agents"))
    project.deploy(library.write({"agents/a.md": agent("a")}), "--scope", "user")
    project.aiwg("status", "--strict", "--scope", "user")
    assert Folder(tmp_path).names("other/agents") == ["a"]


def test_the_setting_that_spawns_or_a_browser_server_needs_is_named(project, library):
    library.write(plugin(playwright={"command": "true", "platforms": ["linux"]}))
    library.write({"agents/lead.md": agent("lead", "tools: Task(task)\n")})
    said = project.aiwg("add", library, "--allow-mcp", "--dry-run").err
    assert "agent/lead (task.maxRecursionDepth: 2)" in said
    assert "server playwright (browser.enabled: false)" in said
    project.write({".omp/config.yml": "task: {maxRecursionDepth: 2}\nbrowser: {enabled: false}"})
    assert "setting-needed" not in project.aiwg("add", library, "--allow-mcp").err
    assert servers_in(project)["playwright"]["platforms"] == ["linux"]


def test_an_invalid_profile_name_is_refused(project, monkeypatch):
    monkeypatch.setenv("OMP_PROFILE", "../up")
    assert "OMP_PROFILE=../up" in project.aiwg("deploy", "omp", "--scope", "user", code=1).err
