"""Every cell of the ownership table, for a file and for the block, on a fake file system."""

import json
import os
import shutil

import pytest
from pyfakefs import helpers

from tests.support.deployments import (
    AGENT_RECEIPTS,
    CONTEXT,
    END,
    HELPER,
    JOURNAL,
    PACK,
    START,
    actions,
    edit,
    fake_folders,
    helper_source,
    receipt,
    refused,
    stamps,
)
from tests.support.folders import agent, skill


class AgentFile:
    path = HELPER

    def __init__(self, project, library):
        self.project, self.library = project, library

    def change_source(self):
        self.library.write(helper_source(first="newer"))

    def make_same_change(self):
        edit(self.project, self.path, "one", "newer")

    def edit(self):
        edit(self.project, self.path, "five", "mine")

    def drop(self):
        return self.project.aiwg("deploy", "omp", "--exclude", "helper", "--force", "--json")


class Block(AgentFile):
    path = CONTEXT

    def change_source(self):
        self.project.write({"CLAUDE.md": "A root file, which the block now imports.\n"})

    def make_same_change(self):
        edit(self.project, self.path, END, f"@../CLAUDE.md\n{END}")

    def edit(self):
        edit(self.project, self.path, START, f"{START}\nmine")

    def drop(self):
        return self.project.aiwg("remove", "omp", "--json")


@pytest.fixture
def folders(fs):
    return fake_folders(fs)


@pytest.fixture
def project(folders):
    return folders[0]


@pytest.fixture
def library(folders):
    return folders[1].write({"agents/other.md": agent("other")})


@pytest.fixture(params=[AgentFile, Block])
def thing(request, project, library):
    project.deploy(library)
    return request.param(project, library)


def refresh(thing):
    return actions(thing.project.aiwg("refresh", "--force", "--json")).get(thing.path)


def disown(project, path):
    folder, _, name = path.rpartition("/")
    manifest = json.loads(project.read(f"{folder}/.aiwg-manifest.json"))
    del manifest["managed"][name]
    project.write({f"{folder}/.aiwg-manifest.json": json.dumps(manifest)})


def test_absent_and_wanted_is_written(project, library):
    done = actions(project.deploy(library, "--json"))
    for path in (HELPER, CONTEXT):
        assert (done[path], receipt(project, path)["provider"]) == ("create", "omp")
    assert project.read(CONTEXT) == f"{START}\n@../WORKSPACE.md\n@../AIWG.md\n{END}\n"


def test_absent_with_a_receipt_is_restored(project, thing):
    before = project.tree()
    (project / thing.path).unlink()
    assert refresh(thing) == "restore"
    assert project.tree() == before


def test_absent_and_unwanted_drops_the_receipt(project, thing):
    (project / thing.path).unlink()
    assert actions(thing.drop())[thing.path] == "forget"
    assert (receipt(project, thing.path), project.has(thing.path)) == (None, False)


def test_matching_and_current_is_left_so_a_second_run_writes_nothing(project, library, thing):
    before = stamps(project)
    assert refresh(thing) is None
    assert not project.deploy(library, "--json").json["changed"]
    assert stamps(project) == before


def test_matching_and_outdated_is_updated(project, thing):
    before = project.read(thing.path)
    thing.change_source()
    assert refresh(thing) == "update"
    assert project.read(thing.path) != before
    project.aiwg("status", "--strict")


def test_matching_and_unwanted_is_deleted(project, thing):
    assert actions(thing.drop())[thing.path] == "delete"
    assert (receipt(project, thing.path), project.has(thing.path)) == (None, False)


@pytest.mark.parametrize("outdated", [False, True])
def test_edited_and_wanted_is_kept_even_under_force(project, thing, outdated):
    thing.edit()
    before = project.read(thing.path), receipt(project, thing.path)
    if outdated:
        thing.change_source()
    assert refresh(thing) == "keep"
    assert (project.read(thing.path), receipt(project, thing.path)) == before


def test_edited_into_the_wanted_bytes_updates_the_receipt(project, thing):
    thing.change_source()
    thing.make_same_change()
    written = stamps(project)[project / thing.path]
    assert refresh(thing) == "mend"
    assert stamps(project)[project / thing.path] == written
    assert actions(thing.drop())[thing.path] == "delete"


def test_edited_and_unwanted_is_kept_and_only_remove_omp_drops_the_receipt(project, thing):
    thing.edit()
    mine = project.read(thing.path)
    assert actions(thing.drop())[thing.path] == "keep"
    assert bool(receipt(project, thing.path)) == (thing.path == HELPER)
    project.aiwg("remove", "omp")
    assert (project.read(thing.path), receipt(project, thing.path)) == (mine, None)


def test_without_a_receipt_identical_bytes_are_never_adopted(project, thing, home):
    disown(project, thing.path)
    shutil.rmtree(home / ".local/share/aiwg-omp")  # this machine's own proof that it wrote them
    assert refresh(thing) == "keep"
    assert receipt(project, thing.path) is None


def test_without_a_receipt_and_unwanted_is_not_ours(project, thing):
    disown(project, thing.path)
    theirs = project.read(thing.path)
    assert thing.path not in actions(thing.drop())
    assert project.read(thing.path) == theirs


def test_someone_elses_skill_gets_no_file_of_ours(project, library):
    library.write({"skills/pack/SKILL.md": skill("pack"), "skills/pack/list.md": "socks\n"})
    project.write({f"{PACK}/SKILL.md": "theirs\n"})
    project.deploy(library, "--copy-all")
    assert os.listdir(project / PACK) == ["SKILL.md"]


def test_an_edited_skill_keeps_its_support_files(project, library):
    library.write({"skills/pack/SKILL.md": skill("pack"), "skills/pack/list.md": "socks\n"})
    project.deploy(library, "--copy-all")
    project.write({f"{PACK}/SKILL.md": "mine\n"})
    project.aiwg("deploy", "omp", "--no-copy-all")
    project.aiwg("remove", "omp")
    assert sorted(os.listdir(project / PACK)) == ["SKILL.md", "list.md"]


def test_the_workspace_file_is_the_operators_to_fill(project, library):
    project.deploy(library)
    project.write({"WORKSPACE.md": "mine\n"})
    project.aiwg("status", "--strict")
    project.aiwg("restore", ".")
    project.aiwg("remove", "omp")
    assert project.tree() == {"WORKSPACE.md": b"mine\n"}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (AGENT_RECEIPTS, ""),
        (AGENT_RECEIPTS, "[]"),
        (AGENT_RECEIPTS, b"\xff\xfe\xfd"),
        (AGENT_RECEIPTS, '{"managed": {"helper.md": 1}}'),
        (AGENT_RECEIPTS, '{"managed": {"helper.md": {"provider": "omp"}}}'),
        (".omp/mcp.json.aiwg-ownership.json", '{"schema": "other", "servers": {}}'),
        (JOURNAL, '{"version": 1, "claims"'),
        (JOURNAL, '{"version": 2, "claims": {}}'),
        (CONTEXT, f"{START}\nmine\n"),
        (CONTEXT, f"{END}\n{START}\n"),
        (CONTEXT, f"{START}\n{END}\n" * 2),
    ],
)
def test_damage_gives_one_error_and_changes_nothing(project, library, path, content):
    project.deploy(library)
    library.write(helper_source(first="newer"))
    project.write({path: content})
    for command in (["refresh"], ["remove", "omp"], ["status"]):
        assert path in refused(project, *command)


@pytest.mark.parametrize("folder", [".", ".omp", ".omp/agents"])
def test_an_unwritable_folder_gives_one_error_and_changes_nothing(fs, project, library, folder):
    for path in ("/fake", project.path, os.environ["HOME"]):
        os.makedirs(path, exist_ok=True)
        os.chmod(path, 0o777)
    project.deploy(library, "--dry-run")  # pyfakefs maps our own files in when they are first read
    helpers.set_uid(1000)
    try:
        (project / folder).mkdir(parents=True, exist_ok=True)
        for command in (["deploy", "omp", "--source", library], ["remove", "omp"]):
            (project / folder).chmod(0o555)
            said = refused(project, *command).replace("\\", "/")
            assert f"{(project / folder).as_posix()}: cannot be written" in said
            (project / folder).chmod(0o777)
            project.aiwg(*command)
    finally:
        helpers.reset_ids()
