"""A receipt proves something only at the path, and in the deployment, that it was written for."""

import shutil

import pytest

from tests.proofs.test_failures import interruptions
from tests.support.deployments import HELPER, PACK, clone, edit, states
from tests.support.folders import Folder, agent, skill

RECORD = ".omp/.aiwg-folders"
MINE = ".agents/skills/mine"


def without_record(project):
    """As 0.1.0 stored it."""
    shutil.rmtree(project / RECORD)
    return project


@pytest.fixture(params=["with a record", "without a record"])
def age(request):
    return without_record if request.param == "without a record" else lambda project: project


@pytest.fixture
def other(tmp_path):
    """Another project, with a library of its own."""
    files = {"skills/mine/SKILL.md": skill("mine"), "skills/mine/scripts/run.py": "pass\n"}
    source = Folder(tmp_path / "elsewhere").write(files | {"agents/guest.md": agent("guest")})
    other = Folder(tmp_path / "other")
    other.deploy(source, "--copy-all")
    return other


def assert_left_alone(project, folder, *options, first="refresh"):
    copy = Folder(project / folder)
    before = copy.tree()
    assert before
    steps = project.aiwg("status", "--json", *options).json["steps"]
    assert not [step for step in steps if step["path"].startswith(f"{folder}/")]
    for command in (first, "remove omp"):
        project.aiwg(*command.split(), *options)
        assert copy.tree() == before


@pytest.mark.parametrize("first", ["refresh", "remove omp"])
@pytest.mark.parametrize("change", [shutil.copytree, shutil.move])
@pytest.mark.parametrize(
    ("old", "new"),
    [(PACK, MINE), (f"{PACK}/references", f"{PACK}/notes"), (f"{PACK}/references", MINE)],
)
def test_a_folder_that_was_copied_or_renamed(deployed, age, change, old, new, first):
    change(age(deployed) / old, deployed / new)
    assert_left_alone(deployed, new, first=first)
    assert not deployed.has(f"{PACK}/SKILL.md")


def test_a_copy_that_got_a_name_of_its_own(deployed, age):
    shutil.copytree(age(deployed) / PACK, deployed / MINE)
    edit(deployed, f"{MINE}/SKILL.md", "name: pack", "name: mine")
    assert_left_alone(deployed, MINE)


@pytest.mark.parametrize("first", ["refresh", "remove omp"])
@pytest.mark.parametrize("cloned", [False, True])
def test_a_skill_from_another_project(deployed, other, age, tmp_path, cloned, first):
    project = age(deployed)
    if cloned:
        project.commit()
        project = clone(project, tmp_path / "clone")
    shutil.copytree(other / MINE, project / MINE)
    assert_left_alone(project, MINE, first=first)
    assert not project.has(PACK)


@pytest.mark.parametrize("folder", [".agents", ".omp/agents"])
@pytest.mark.parametrize("before_the_first_deploy", [False, True])
def test_a_whole_folder_from_another_project(project, other, folder, before_the_first_deploy):
    if not before_the_first_deploy:
        project.aiwg("deploy", "omp", "--no-utils")
    shutil.copytree(other / folder, project / folder, dirs_exist_ok=True)
    theirs = f"{MINE}/scripts/run.py" if folder == ".agents" else ".omp/agents/guest.md"
    for command in ("deploy omp --no-utils", "refresh", "remove omp"):
        project.aiwg(*command.split())
        assert project.read(theirs) == other.read(theirs)


def test_a_skill_from_a_project_in_the_user_scope(project, other, stocked, home):
    project.deploy(stocked, "--scope", "user")
    shutil.copytree(other / MINE, home / ".omp/agent/skills/mine")
    assert_left_alone(Folder(home), ".omp/agent/skills/mine", "--scope", "user")


def test_the_record_of_the_user_scope_may_be_a_link(project, stocked, home):
    project.deploy(stocked, "--scope", "user")
    record = home / ".omp/agent/.aiwg-folders"
    record.symlink_to(record.rename(home / "dotfiles"))
    project.aiwg("remove", "omp", "--scope", "user")
    assert not (home / ".omp/agent/skills").exists()


def test_a_copy_at_a_wanted_path_gets_nothing_until_it_is_restored(project, other, tmp_path):
    shutil.copytree(other / MINE, project / MINE)
    source = Folder(tmp_path / "elsewhere").write({"skills/mine/new.md": "new\n"})
    project.deploy(source, "--copy-all")
    assert states(project) == {f"{MINE}/SKILL.md": "blocked"}
    assert Folder(project / MINE).tree() == Folder(other / MINE).tree()
    project.aiwg("restore", MINE)
    assert states(project) == {}
    project.aiwg("remove", "omp")
    assert project.tree() == {}


def test_writing_beside_a_copy_from_the_same_bundle_does_not_adopt_it(project, other, tmp_path):
    shutil.copytree(other / ".omp/agents", project / ".omp/agents")
    source = Folder(tmp_path / "elsewhere").write({"agents/helper.md": agent("helper")})
    project.deploy(source, "--only", "helper")
    project.aiwg("remove", "omp")
    assert project.names(".omp/agents") == ["guest"]


def test_branches_that_each_add_a_skill_merge_without_a_conflict(project):
    library = Folder(project / "library").write({"skills/base/SKILL.md": skill("base")})
    project.deploy("library", "--copy-all")
    start = project.commit()
    for name in ("left", "right"):
        project.git("switch", "--create", name, start)
        library.write({f"skills/{name}/SKILL.md": skill(name)})
        project.aiwg("refresh")
        project.commit()
    project.git("merge", "left")
    assert states(project) == {}
    project.aiwg("remove", "omp")
    assert not project.has(".agents")


def test_a_deployment_without_a_record_gets_the_one_of_a_new_deployment(project, library):
    library.write(
        {
            "skills/react/SKILL.md": skill("react-habits"),
            "skills/react/deep/er/notes.md": "notes\n",
            "skills/No Name/SKILL.md": "---\ndescription: Named by its folder\n---\nText\n",
            "skills/edited/SKILL.md": skill("changed"),
            "skills/edited/list.md": "socks\n",
        }
    )
    project.deploy(library, "--copy-all")
    edit(project, ".agents/skills/changed/SKILL.md", "these", "my")
    shutil.copytree(project / ".agents/skills/react-habits", project / ".agents/skills/backup")
    edit(project, ".agents/skills/react-habits/SKILL.md", "these", "my")
    expected = project.tree()
    without_record(project).aiwg("status", "--check")
    project.aiwg("mcp", "uninject")
    assert not project.has(RECORD)
    assert RECORD in project.aiwg("refresh").out
    assert project.tree() == expected


@pytest.mark.parametrize("command", ["first deploy", "first refresh"])
def test_a_kill_while_the_record_is_started(tmp_path, stocked, other, monkeypatch, command):
    monkeypatch.setenv("AIWG_DATA_DIR", str(tmp_path / "machine/data"))
    project = Folder(tmp_path / "machine/project")
    deploy = ["deploy", "omp", "--source", stocked, "--no-utils"]
    if command == "first refresh":
        project.aiwg(*deploy)
        without_record(project)
    shutil.copytree(other / MINE, project / MINE)
    for number in interruptions(project, deploy, kill=True):
        project.aiwg("remove", "omp")
        assert project.names(".agents/skills") == ["mine"], f"after a kill at step {number}"
        assert not project.has(HELPER)
        assert not project.has(RECORD)
