"""Deploy then remove gives back the tree, and a dry run shows the real run."""

import pytest

from tests.support.deployments import AGENT_RECEIPTS, CONTEXT, HELPER, PACK, edit, stamps
from tests.support.folders import Folder

OWN_CONTEXTS = ["", "\n", "a", "a\n", "a\n\n", "a\r\nb", "a\r\n", "a\rb\r", "a\r\nb\n", "\ufeffa\n"]


def assert_round_trip(project, source, *options, watched=None):
    before = (watched or project).tree()
    project.deploy(source, *options)
    assert (watched or project).tree() != before
    project.aiwg("remove", "omp", *options)
    assert (watched or project).tree() == before


@pytest.mark.parametrize("text", OWN_CONTEXTS)
def test_the_operators_context_file_comes_back_byte_for_byte(project, stocked, text):
    project.write({CONTEXT: text})
    (project / CONTEXT).chmod(0o640)
    mode = (project / CONTEXT).stat().st_mode
    assert_round_trip(project, stocked)
    assert (project / CONTEXT).stat().st_mode == mode


@pytest.mark.parametrize(
    "folders", [[], [".omp", ".agents"], [".omp/agents", ".agents/skills"], [f"{PACK}/references"]]
)
def test_empty_folders_stay_only_if_they_were_there(project, stocked, folders):
    for folder in folders:
        (project / folder).mkdir(parents=True)
    assert_round_trip(project, stocked)


def test_another_providers_receipts_come_back_byte_for_byte(project, stocked):
    theirs = (
        '{\n  "managed": {\n    "z.md": {\n      "source": "é",\n      "hash": "x"\n    }\n  },\n'
    )
    project.write({AGENT_RECEIPTS: theirs + '  "extra": 1\n}\n', ".omp/agents/z.md": "theirs\n"})
    assert_round_trip(project, stocked)


@pytest.mark.parametrize(
    "variables", [{}, {"OMP_PROFILE": "work"}, {"PI_CODING_AGENT_DIR": "{}/elsewhere/agent"}]
)
def test_user_scope_comes_back_and_leaves_the_project_alone(
    project, stocked, tmp_path, monkeypatch, variables
):
    machine = Folder(tmp_path / "machine").write({"home/.profile": "", "elsewhere/other": ""})
    variables = {"HOME": "{}/home", **variables}
    variables |= {"AIWG_DATA_DIR": f"{tmp_path}/data", "AIWG_CACHE_DIR": f"{tmp_path}/cache"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(machine))
    assert_round_trip(project, stocked, "--scope", "user", watched=machine)
    assert project.tree() == {}


def test_an_edited_config_outlives_the_deployment(project, stocked):
    project.deploy(stocked)
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + "# mine\n"})
    project.aiwg("deploy", "omp", "--copy-all")
    assert "stays" in project.aiwg("remove", "omp").out
    assert list(project.tree()) == [".omp", ".omp/aiwg.yml"]


def test_a_source_file_can_become_a_folder_and_back(project, stocked):
    project.deploy(stocked)
    first = project.tree()
    (stocked / "skills/pack/references").rename(stocked / "aside")
    stocked.write({"skills/pack/references": "now a file\n"})
    project.aiwg("refresh")
    assert project.read(f"{PACK}/references") == "now a file\n"
    (stocked / "skills/pack/references").unlink()
    (stocked / "aside").rename(stocked / "skills/pack/references")
    project.aiwg("refresh")
    assert project.tree() == first


def test_a_dry_run_has_the_real_runs_plan_and_creates_nothing(project, stocked, home):
    def previewed(*command):
        before = stamps(project), stamps(Folder(home))
        preview = project.aiwg(*command, "--json", "--dry-run").json
        assert (stamps(project), stamps(Folder(home))) == before
        real = project.aiwg(*command, "--json").json
        assert real["steps"]
        assert preview | {"dryRun": False, "outcome": real["outcome"]} == real

    previewed("deploy", "omp", "--source", stocked)
    edit(project, HELPER, "Do the work.", "Do my work.")
    edit(stocked, "agents/helper.md", "The helper", "A helper")
    (stocked / "rules/style.md").unlink()
    previewed("merge")
    previewed("refresh")
    previewed("restore", HELPER)
    previewed("remove", "omp")
