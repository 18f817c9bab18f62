"""Clone with converted line endings, move the project, or wipe the user's folders."""

import shutil

import pytest

from tests.support.deployments import CONTEXT, HELPER, PACK, clone, states
from tests.support.folders import Folder

SUPPORT = {"dos.txt": b"a\r\nb\r\n", "mixed.txt": b"a\r\nb\n", "logo.bin": b"\0\n\r\n"}


@pytest.fixture(params=["outside", "inside"])
def deployed(request, project, stocked):
    """The source lies outside the project, or inside, where git converts it too."""
    stocked.write({f"skills/pack/{name}": content for name, content in SUPPORT.items()})
    if request.param == "inside":
        stocked = shutil.move(stocked, project / "library")
    project.write({CONTEXT: "mine\n"}).deploy(stocked)
    project.aiwg("mcp", "add", "notes", "--command", "notes")
    project.aiwg("mcp", "inject")
    return project


def assert_clean_and_removable(project):
    assert states(project) == {}
    project.aiwg("status", "--strict")
    project.aiwg("remove", "omp")
    assert [path for path in project.tree() if not path.startswith("library")] == [".omp", CONTEXT]
    assert project.read(CONTEXT) in ("mine\n", "mine\r\n")


@pytest.mark.parametrize("checkout", ["true", "false"])
def test_a_clone_with_converted_line_endings(deployed, tmp_path, monkeypatch, checkout):
    deployed.git("init")
    deployed.git("config", "core.autocrlf", "input")
    deployed.commit()
    monkeypatch.setenv("HOME", str(tmp_path / "teammate"))
    theirs = clone(deployed, tmp_path / "clone", "--config", f"core.autocrlf={checkout}")
    assert ("\r\n" in theirs.read(HELPER)) == (checkout == "true")
    assert theirs.read(f"{PACK}/mixed.txt") != deployed.read(f"{PACK}/mixed.txt")
    assert_clean_and_removable(theirs)


def test_a_moved_project(deployed, tmp_path):
    (tmp_path / "deeper").mkdir()
    assert_clean_and_removable(Folder(deployed.path.rename(tmp_path / "deeper/moved")))


def test_wiped_cache_and_data_folders(deployed, home):
    shutil.rmtree(home)
    assert_clean_and_removable(deployed)
