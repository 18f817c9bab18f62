"""`merge`, and where it finds its base."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.deployments import (
    CONTEXT,
    END,
    HELPER,
    PACK,
    START,
    clone,
    edit,
    helper_source,
    states,
)

BOTH = "newer\ntwo\nthree\nfour\nmine\n"


@pytest.fixture
def deployed(project, stocked):
    project.deploy(stocked.write(helper_source()))
    return project


@pytest.fixture
def become_teammate(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("HOME", str(tmp_path / "teammate"))


def conflict_copy(project):
    before = project.tree()
    err = project.aiwg("merge", code=1).err
    assert project.tree() == before
    return Path(re.search(r"the copy is (.*?)\)", err)[1])


def test_a_merge_after_a_change_in_place_still_counts_as_an_edit(deployed, stocked, home):
    edit(deployed, HELPER, "five", "mine")
    stocked.write(helper_source(first="newer"))
    deployed.aiwg("refresh")
    shutil.rmtree(home / ".cache")
    assert f"merged  {HELPER}" in deployed.aiwg("merge").out
    assert deployed.read(HELPER).endswith(BOTH)
    assert states(deployed) == {HELPER: "edited"}
    deployed.aiwg("remove", "omp")
    assert deployed.read(HELPER).endswith(BOTH)


def test_merge_touches_only_what_is_named(deployed, stocked):
    edit(deployed, HELPER, "five", "mine")
    edit(deployed, f"{PACK}/SKILL.md", "steps", "my steps")
    edit(stocked, "skills/pack/SKILL.md", "The pack", "A pack")
    stocked.write({**helper_source(first="newer"), "commands/ship.md": "Newer\n"})
    deployed.aiwg("merge", HELPER)
    assert states(deployed) == {
        f"{PACK}/SKILL.md": "edited-and-outdated",
        HELPER: "edited",
        ".omp/prompts/ship.md": "outdated",
    }


def test_a_merge_keeps_the_files_line_endings(deployed, stocked):
    edit(deployed, HELPER, "five", "mine")
    edit(deployed, HELPER, "\n", "\r\n")
    stocked.write(helper_source(first="newer"))
    deployed.aiwg("merge")
    assert deployed.read(HELPER).endswith(BOTH.replace("\n", "\r\n"))


def test_a_conflict_leaves_the_live_file_and_is_finished_in_a_copy(deployed, stocked):
    edit(deployed, HELPER, "one", "mine")
    stocked.write(helper_source(first="newer"))
    copy = conflict_copy(deployed)
    assert "<<<<<<< yours\nmine\n||||||| deployed\none\n=======\nnewer\n" in copy.read_text()
    copy.write_text(copy.read_text() + "half done\n")
    assert conflict_copy(deployed).read_text().endswith("half done\n")
    copy.write_text("resolved\n")
    deployed.aiwg("merge")
    assert (deployed.read(HELPER), states(deployed)) == ("resolved\n", {HELPER: "edited"})


def test_a_resolution_does_not_outlive_a_later_edit(deployed, stocked):
    edit(deployed, HELPER, "one", "mine")
    stocked.write(helper_source(first="newer"))
    conflict_copy(deployed).write_text("resolved\n")
    edit(deployed, HELPER, "five", "later")
    assert "later" in conflict_copy(deployed).read_text()


@pytest.mark.parametrize(("side", "winner"), [("--ours", "mine"), ("--theirs", "newer")])
def test_one_side_can_win_a_conflict_and_the_old_file_is_saved(deployed, stocked, side, winner):
    edit(deployed, HELPER, "one", "mine")
    mine = deployed.read(HELPER)
    stocked.write(helper_source(first="newer"))
    out = deployed.aiwg("merge", side).out
    assert f"\n{winner}\ntwo\n" in deployed.read(HELPER)
    assert Path(re.search(r"goes to (.*)", out)[1]).read_text() == mine


def test_the_block_merges_and_the_text_around_it_stays(deployed):
    edit(deployed, CONTEXT, START, f"above\n{START}\n@mine.md")
    deployed.write({"CLAUDE.md": "A root file, which the block now imports.\n"})
    deployed.aiwg("merge")
    imports = "@mine.md\n@../WORKSPACE.md\n@../AIWG.md\n@../CLAUDE.md"
    assert deployed.read(CONTEXT) == f"above\n{START}\n{imports}\n{END}\n"


def test_a_resolved_block_must_still_be_a_block(deployed):
    edit(deployed, CONTEXT, END, f"@mine.md\n{END}")
    deployed.write({"CLAUDE.md": "A root file, which the block now imports.\n"})
    copy = conflict_copy(deployed)
    for broken in ("@mine.md\n", f"{START}\n@mine.md\n", f"{START}\n{END}\nmore\n"):
        copy.write_text(broken)
        assert conflict_copy(deployed) == copy
    copy.write_text(f"{START}\n@mine.md\n{END}\n")
    deployed.aiwg("merge")
    assert deployed.read(CONTEXT) == f"{START}\n@mine.md\n{END}\n"


def test_what_cannot_be_merged_is_named_and_left(deployed, stocked):
    deployed.write({f"{PACK}/references/list.md": b"\0mine", ".omp/prompts/late.md": "theirs\n"})
    stocked.write({"skills/pack/references/list.md": "newer\n", "commands/late.md": "Late\n"})
    before = deployed.tree()
    err = deployed.aiwg("merge", PACK, ".omp/prompts", code=1).err
    assert "list.md (not text)" in err
    assert "late.md (aiwg never deployed it)" in err
    assert deployed.tree() == before


@pytest.mark.parametrize("command", ["merge", "restore"])
def test_an_unreadable_source_is_not_nothing_to_do(deployed, stocked, command):
    edit(deployed, HELPER, "five", "mine")
    (stocked / "agents/helper.md").unlink()
    (stocked / "agents/helper.md").symlink_to("gone.md")
    assert "agents/helper.md" in deployed.aiwg(command, HELPER, code=1).err
    assert "mine" in deployed.read(HELPER)


def test_without_a_base_merge_says_so_and_changes_nothing(deployed, stocked, become_teammate):
    edit(deployed, HELPER, "five", "mine")
    deployed.commit()  # the history has the path, but never the deployed bytes
    stocked.write(helper_source(first="newer"))
    become_teammate()
    before = deployed.tree()
    assert "nowhere to be found" in deployed.aiwg("merge", code=1).err
    assert deployed.tree() == before


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_fresh_clone_finds_the_base_in_the_projects_history(
    deployed, stocked, tmp_path, become_teammate, autocrlf
):
    deployed.commit()
    edit(deployed, HELPER, "five", "mine")
    deployed.commit()
    stocked.write(helper_source(first="newer"))
    become_teammate()
    theirs = clone(deployed, tmp_path / "clone", "--config", f"core.autocrlf={autocrlf}")
    theirs.aiwg("merge")
    assert theirs.read(HELPER).replace("\r", "").endswith(BOTH)


@pytest.mark.parametrize("pinned", [True, False])
def test_a_fresh_clone_finds_the_base_in_the_sources_history(
    project, stocked, tmp_path, become_teammate, pinned
):
    stocked.write(helper_source()).commit()
    project.deploy(f"file://{stocked}" if pinned else stocked)
    edit(project, HELPER, "five", "mine")
    stocked.write(helper_source(first="newer")).commit()
    project.aiwg("refresh", "--update")
    project.commit()
    become_teammate()
    theirs = clone(project, tmp_path / "clone")
    theirs.aiwg("merge")
    assert theirs.read(HELPER).endswith(BOTH)


def test_gits_markers_in_a_deployed_file_fail_until_they_are_gone(deployed, stocked):
    edit(deployed, HELPER, "five\n", "<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> topic\n")
    stocked.write(helper_source(first="newer"))
    before = deployed.tree()
    for command in ("status --check", "merge --ours", "refresh"):
        assert "git's conflict markers" in deployed.aiwg(*command.split(), code=1).err
    assert "git-conflict" in deployed.aiwg("doctor", code=1).out
    deployed.aiwg("merge", "--ours", "--theirs", code=2)
    assert deployed.tree() == before
    deployed.aiwg("restore", HELPER)
    deployed.aiwg("status", "--strict")
