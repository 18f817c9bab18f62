"""`restore` takes our version, after saving the operator's."""

import re
from pathlib import Path

import pytest

from tests.support.deployments import CONTEXT, HELPER, PACK, START, edit, refused, states
from tests.support.folders import Folder


@pytest.fixture
def deployed(project, stocked):
    project.deploy(stocked)
    return project


def saved(project, *paths):
    out = project.aiwg("restore", *paths).out
    copies = [Path(copy) for copy in re.findall(r"goes to (.*)", out)]
    assert not any(copy.is_relative_to(project) for copy in copies)
    return [copy.read_text() for copy in copies]


def test_only_the_named_file_is_restored(deployed):
    ours = deployed.read(HELPER)
    deployed.write({HELPER: "mine\n", ".omp/rules/style.md": "also mine\n"})
    assert saved(Folder(deployed / ".omp/agents"), "--target", deployed, "helper.md") == ["mine\n"]
    assert deployed.read(HELPER) == ours
    assert states(deployed) == {".omp/rules/style.md": "edited"}
    assert saved(deployed, HELPER) == []


def test_a_second_restore_keeps_the_first_copy(deployed, home):
    for text in ("first\n", "second\n"):
        saved(deployed.write({HELPER: text}), HELPER)
    assert sorted(path.read_text() for path in home.rglob("helper.md")) == ["first\n", "second\n"]


def test_only_the_block_of_the_context_file_is_replaced(deployed):
    ours = deployed.read(CONTEXT)
    edit(deployed, CONTEXT, START, f"above\n{START}\ninside")
    mine = deployed.read(CONTEXT)
    assert saved(deployed, CONTEXT) == [mine]
    assert deployed.read(CONTEXT) == f"above\n{ours}"


def test_an_unowned_skill_is_taken_over_with_its_support_files(project, stocked):
    project.write({f"{PACK}/SKILL.md": "theirs\n"}).deploy(stocked)
    assert "SKILL.md is not ours" in refused(project, "restore", f"{PACK}/references/list.md")
    assert saved(project, f"{PACK}/SKILL.md") == ["theirs\n"]
    assert (states(project), project.read(f"{PACK}/references/list.md")) == ({}, "socks\n")
    project.aiwg("remove", "omp")
    assert project.tree() == {}


def test_an_edited_orphan_is_saved_and_deleted(deployed, stocked):
    (stocked / "agents/helper.md").unlink()
    assert saved(deployed.write({HELPER: "mine\n"}), HELPER) == ["mine\n"]
    assert (deployed.has(HELPER), states(deployed)) == (False, {})


def test_a_link_and_a_path_that_we_do_not_deploy_are_refused(deployed):
    (deployed / HELPER).unlink()
    (deployed / HELPER).symlink_to(deployed.write({"notes.md": "mine\n"}) / "notes.md")
    assert "a link" in refused(deployed, "restore", HELPER)
    assert "deploys nothing there" in refused(deployed, "restore", "notes.md")


def test_nothing_is_replaced_if_it_cannot_be_saved(deployed, home):
    Folder(home).write({".local/share/aiwg-omp/saved": "a file in the way"})
    assert "saved" in refused(deployed.write({HELPER: "mine\n"}), "restore", HELPER)
