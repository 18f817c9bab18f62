"""Submodules, LFS pointers and links that became text are fetched, or refused by name."""

import shutil

import pytest

from tests.support.deployments import PACK, clone
from tests.support.folders import Folder, agent, skill

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 5\n"


def add_submodule(library, path, files, url="../part"):
    part = Folder(library / "../part").write(files)
    part.commit()
    library.commit()
    library.git("-c", "protocol.file.allow=always", "submodule", "add", url, path)
    library.commit()


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("skills/far", {"SKILL.md": skill("far", "kernel: true\n")}),
        ("skills/pack/data", {"far.txt": "x"}),
    ],
)
def test_a_submodule_that_is_not_checked_out_keeps_what_it_deployed(project, stocked, path, files):
    add_submodule(stocked, path, files)
    project.deploy(stocked)
    deployed = project.tree()
    assert any("far" in name for name in deployed)
    stocked.git("submodule", "deinit", "--all")
    error = project.aiwg("refresh", code=1).err
    assert path in error
    assert "git submodule update --init" in error
    assert project.tree() == deployed


def test_an_archive_has_only_gitmodules_to_tell_a_submodule_by(project, stocked):
    stocked.write({".gitmodules": '[submodule "d"]\n\tpath = skills/pack/data\n'})
    (stocked / "skills/pack/data").mkdir()
    assert "skills/pack/data: a submodule" in project.deploy(stocked, code=1).err


def test_a_git_source_brings_its_submodule_at_the_recorded_commit(project, stocked):
    add_submodule(stocked, "skills/pack/data", {"far.txt": "one"})
    Folder(stocked / "../part").write({"far.txt": "two"}).commit()
    project.deploy(stocked.path.as_uri())
    assert project.read(f"{PACK}/data/far.txt") == "one"


def test_a_submodule_that_cannot_be_fetched_is_refused_until_an_update(project, stocked, tmp_path):
    add_submodule(stocked, "skills/pack/data", {"far.txt": "one"})
    (tmp_path / "part").rename(tmp_path / "away")
    assert "skills/pack/data: a submodule" in project.deploy(stocked.path.as_uri(), code=1).err
    assert not project.has(PACK)
    (tmp_path / "away").rename(tmp_path / "part")
    project.aiwg("refresh", "--update")
    assert project.read(f"{PACK}/data/far.txt") == "one"


def test_a_git_source_cannot_name_a_repository_on_this_machine(project, stocked, tmp_path):
    add_submodule(stocked, "skills/pack/data", {"far.txt": "x"}, (tmp_path / "part").as_uri())
    assert "skills/pack/data: a submodule" in project.deploy(stocked.path.as_uri(), code=1).err


@pytest.mark.parametrize("as_git", [False, True])
@pytest.mark.parametrize("path", ["skills/pack/logo.png", "rules/big.md"])
def test_an_lfs_pointer_is_never_deployed(project, stocked, path, as_git):
    stocked.write({path: POINTER}).commit()
    error = project.deploy(stocked.path.as_uri() if as_git else stocked, code=1).err
    assert path in error
    assert "Git LFS" in error
    assert not any(b"oid sha256" in (content or b"") for content in project.tree().values())


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
@pytest.mark.parametrize("options", [(), ("--path", "skills")])
def test_the_users_git_lfs_fetches_what_a_skill_needs(project, stocked, home, options):
    stocked.git("init")
    stocked.git("config", "uploadpack.allowFilter", "true")
    stocked.git("lfs", "install", "--local")
    stocked.git("lfs", "track", "*.png")
    stocked.write({"skills/pack/a logo.png": "image", "site/banner.png": "not needed"}).commit()
    project.deploy(stocked.path.as_uri(), *options)
    assert project.read(f"{PACK}/a logo.png") == "image"
    assert b"not needed" not in Folder(home).tree().values()


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("skills/pack/style.md", "../../rules/style.md"),
        ("skills/pack/more", "references"),
        ("agents/far.md", "../shared/far.md"),
        ("prompts", "shared"),
    ],
)
def test_a_link_that_was_checked_out_as_text_is_refused(project, stocked, tmp_path, link, target):
    (stocked / link).symlink_to(target)
    stocked.write({"shared/far.md": agent("far")}).commit()
    copy = clone(stocked, tmp_path / "copy", "--config", "core.symlinks=false")
    error = project.deploy(copy, code=1).err
    assert link in error
    assert "checked out as text" in error


def test_a_mirror_that_became_text_is_not_missed(project, stocked):
    project.deploy(stocked.write({".claude/skills": "../skills"}))
    assert project.has(PACK)


def test_a_git_source_has_real_links_whatever_the_user_has_set(project, stocked, home):
    (stocked / "skills/pack/more").symlink_to("references")
    stocked.commit()
    Folder(home).write({".gitconfig": "[core]\nsymlinks = false\n"})
    project.deploy(stocked.path.as_uri())
    assert project.read(f"{PACK}/more/list.md") == "socks\n"
