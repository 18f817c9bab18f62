"""A source that is one folder of a repository gets that folder's files, and no others."""

import shutil

import pytest

from tests.support.deployments import edit
from tests.support.folders import Folder, agent, skill

HELPER = ".omp/agents/helper.md"


@pytest.fixture
def monorepo(library):
    library.write({"kit/agents/helper.md": agent("helper", body="One.\n\nTwo.\n\nThree.\n")})
    library.write({"other/agents/far.md": agent("far"), "film.bin": "large"}).commit()
    library.git("config", "uploadpack.allowFilter", "true")
    return library


def add(project, monorepo, folder="kit", ref="", **expected):
    return project.aiwg("add", monorepo.path.as_uri() + ref, "--path", folder, **expected)


def is_cached(home, monorepo, path):
    listings = [
        Folder(objects.parent).git("cat-file", "--batch-all-objects", "--batch-check")
        for objects in home.rglob("objects")
        if (objects.parent / "HEAD").exists()
    ]
    return monorepo.git("rev-parse", f"HEAD:{path}") in "".join(listings)


@pytest.mark.parametrize("digits", [0, 8, 40])
def test_the_rest_of_the_repository_stays_on_the_server(project, monorepo, home, digits):
    commit = monorepo.git("rev-parse", "HEAD")
    add(project, monorepo, ref=f"@{commit[:digits]}" if digits else "")
    edit(monorepo, "kit/agents/helper.md", "One.", "First.")
    monorepo.write({"film.bin": "larger"}).commit()
    project.aiwg("update")

    assert ("One." if digits else "First.") in project.read(HELPER)
    assert is_cached(home, monorepo, "kit/agents/helper.md") == (not digits)
    assert not is_cached(home, monorepo, "film.bin")
    assert not is_cached(home, monorepo, "other/agents/far.md")


def test_a_second_folder_and_the_whole_repository_can_follow(project, monorepo, tmp_path):
    add(project, monorepo)
    add(project, monorepo, "other")
    second = Folder(tmp_path / "second")
    second.aiwg("add", monorepo.path.as_uri())
    assert project.names(".omp/agents") == second.names(".omp/agents") == ["far", "helper"]


@pytest.mark.parametrize(
    "settings",
    [
        "[uploadpack]\nallowFilter = false",
        "[uploadpack]\nallowFilter = true\n[uploadpackfilter]\nallow = false",
        "[uploadpack]\nallowFilter = true\n[protocol]\nversion = 0",
    ],
)
def test_a_server_that_cannot_send_a_part_sends_all(project, monorepo, home, settings):
    monorepo.git("config", "--unset", "uploadpack.allowFilter")
    Folder(home).write({".gitconfig": settings + "\n"})
    first = monorepo.git("rev-parse", "HEAD")
    add(project, monorepo)
    edit(monorepo, "kit/agents/helper.md", "One.", "First.")
    monorepo.commit()
    project.aiwg("update")
    assert "First." in project.read(HELPER)
    assert is_cached(home, monorepo, "film.bin")

    shutil.rmtree(monorepo)  # the update has kept the earlier pin
    add(project, monorepo, "other", f"@{first}")
    assert project.has(".omp/agents/far.md")


def test_a_folder_of_a_cached_repository_needs_no_server(project, monorepo, tmp_path):
    pinned = "@" + monorepo.git("rev-parse", "HEAD")
    Folder(tmp_path / "second").aiwg("add", monorepo.path.as_uri() + pinned)
    shutil.rmtree(monorepo)
    add(project, monorepo, ref=pinned)
    assert project.names(".omp/agents") == ["helper"]


@pytest.mark.parametrize("options", [[], ["--path", "kit"]])
def test_a_commit_that_the_server_lacks_is_named_as_the_cause(project, monorepo, options):
    refused = project.aiwg("add", f"{monorepo.path.as_uri()}@{'1' * 40}", *options, code=1)
    assert "@1111111111111111111111111111111111111111 cannot be fetched" in refused.err
    assert "the server has no such commit" in refused.err


def test_a_clone_gets_the_pinned_files_and_a_lost_checkout_is_made_offline(project, monorepo, home):
    add(project, monorepo)
    deployed = project.tree()
    edit(monorepo, "kit/agents/helper.md", "One.", "First.")
    monorepo.commit()
    shutil.rmtree(home / ".cache")
    project.aiwg("refresh")
    assert not is_cached(home, monorepo, "film.bin")

    shutil.rmtree(monorepo)
    next(home.rglob("helper.md")).unlink()
    project.aiwg("refresh")
    assert project.tree() == deployed


@pytest.mark.parametrize("lost", [[".local"], [".local", ".cache"]])
def test_a_lost_merge_base_is_found_in_the_history(project, monorepo, home, lost):
    add(project, monorepo)
    edit(project, HELPER, "Three.", "Mine.")
    edit(monorepo, "kit/agents/helper.md", "One.", "First.")
    monorepo.commit()
    project.aiwg("update")
    for folder in lost:
        shutil.rmtree(home / folder)
    if ".cache" not in lost:
        shutil.rmtree(monorepo)  # the earlier pin's file is still in the cache
    project.aiwg("merge")
    assert project.read(HELPER).endswith("First.\n\nTwo.\n\nMine.\n")


def test_a_submodule_in_the_folder_is_fetched(project, monorepo, tmp_path):
    Folder(tmp_path / "part").write({"SKILL.md": skill("pack")}).commit()
    command = ("-c", "protocol.file.allow=always", "submodule", "add")
    monorepo.git(*command, "../part", "kit/skills/pack")
    monorepo.commit()
    add(project, monorepo)
    assert project.has(".agents/skills/pack/SKILL.md")


def test_a_folder_that_is_absent_is_named_with_the_nearest(project, monorepo):
    error = add(project, monorepo, "kits", code=1).err
    assert "has no folder kits" in error
    assert "kit" in error.partition("hint:")[2]


def test_credentials_serve_both_requests_and_are_not_stored(project, monorepo, home, git_server):
    monorepo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    address = git_server(monorepo, "reader:s3cret")
    project.aiwg("add", f"http://reader:s3cret@{address}", "--path", "kit")
    assert project.has(HELPER)
    assert not is_cached(home, monorepo, "film.bin")
    assert not any(b"s3cret" in content for content in Folder(home).tree().values() if content)
