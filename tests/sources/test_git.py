import os
import shutil
import subprocess

import pytest

from aiwg_omp.sources.git.typed_urls import parse_git_source
from tests.support.folders import Folder, agent
from tests.support.plugins import plugin


@pytest.fixture
def url(stocked):
    stocked.commit()
    return stocked.path.as_uri()


def change(library):
    library.write({"agents/helper.md": agent("helper", "tools: Read\n", "Version two.\n")})
    return library.commit()


@pytest.mark.parametrize(
    ("typed", "source", "ref"),
    [
        ("https://example.com/a/b.git@v1.0", "https://example.com/a/b.git", "v1.0"),
        ("https://me:p@ss@example.com/b@topic/x", "https://example.com/b", "topic/x"),
        ("https://token@example.com/b?key=secret", "https://example.com/b", ""),
        ("git@example.com:a/b.git@main", "git@example.com:a/b.git", "main"),
        ("ssh://git:secret@example.com/b", "ssh://git@example.com/b", ""),
    ],
)
def test_a_url_is_split_from_its_ref_and_its_credentials(typed, source, ref):
    assert parse_git_source(typed)[:2] == (source, ref)


def test_refresh_holds_the_pin_and_update_moves_it(project, stocked, url):
    first = stocked.git("rev-parse", "HEAD")
    project.deploy(url)
    second = change(stocked)
    project.aiwg("refresh", "--force")
    assert first in project.read(".omp/aiwg.yml")
    assert "Version two" not in project.read(".omp/agents/helper.md")

    before = project.tree()
    project.aiwg("refresh", "--update", "--dry-run")
    assert project.tree() == before
    out = project.aiwg("refresh", "--update").out
    assert f"moved from {first[:10]} to {second[:10]}" in out
    assert "updated  .omp/agents/helper.md" in out
    assert second in project.read(".omp/aiwg.yml")


def test_a_teammate_gets_the_pinned_bytes_whatever_git_converts(
    project, stocked, url, tmp_path, monkeypatch
):
    stocked.write({".gitattributes": "* text eol=crlf\n"}).commit()
    project.deploy(url)
    change(stocked)
    home = Folder(tmp_path / "teammate").write({".gitconfig": "[core]\nautocrlf = true\n"})
    monkeypatch.setenv("HOME", str(home))
    clone = Folder(tmp_path / "clone").write({".omp/aiwg.yml": project.read(".omp/aiwg.yml")})
    clone.aiwg("refresh")
    assert clone.tree() == project.tree()
    assert clone.read(".agents/skills/pack/references/list.md") == "socks\n"


@pytest.mark.parametrize("kind", ["tag", "branch", "short", "full"])
def test_a_ref_names_what_is_deployed(project, stocked, url, kind):
    commit = stocked.git("rev-parse", "HEAD")
    stocked.git("tag", "--annotate", "--message=one", "1.10")
    stocked.git("branch", "topic/x")
    change(stocked)
    ref = {"tag": "1.10", "branch": "topic/x", "short": commit[:8], "full": commit}[kind]
    project.deploy(f"{stocked}@{ref}")
    project.aiwg("refresh", "--update")
    assert f"commit: {commit}" in project.read(".omp/aiwg.yml").replace("'", "")


def test_a_cached_pin_works_offline_and_a_damaged_checkout_is_made_again(
    project, stocked, url, home
):
    project.deploy(url)
    deployed = project.tree()
    shutil.rmtree(stocked)
    (cached,) = home.rglob("helper.md")
    cached.write_text(agent("helper", body="Tampered.\n"))
    next(home.rglob("style.md")).unlink()
    project.aiwg("refresh")
    assert project.tree() == deployed

    shutil.rmtree(home / ".cache")
    assert "cannot be fetched" in project.aiwg("refresh", code=1).err
    assert project.tree() == deployed


def change_unseen(file):
    """The size and the time of the last change stay as they were."""
    before = file.stat()
    file.write_text(file.read_text().replace("2", "0"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "emptied": lambda kit: kit.write({"hooks/check.sh": ""}),
    "changed unseen": lambda kit: change_unseen(kit / "hooks/check.sh"),
    "made executable": lambda kit: (kit / "hooks/check.sh").chmod(0o755),
    "script missing": lambda kit: (kit / "hooks/check.sh").unlink(),
    "hooks missing": lambda kit: (kit / "hooks/hooks.json").unlink(),
    "server changed": lambda kit: kit.write({".mcp.json": '{"db": {"command": "other"}}'}),
    "script added": lambda kit: kit.write({"hooks/more.sh": "echo more\n"}),
    "agent added": lambda kit: kit.write({"agents/more.md": agent("more")}),
    "all missing": lambda kit: shutil.rmtree(kit),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("folder", ["", "kit"])
def test_what_is_deployed_from_a_commit_is_that_commits_bytes(
    project, library, home, damage, folder
):
    Folder(library / folder).write(plugin(script="exit 2\n", db={"command": "db"}))
    library.commit()
    project.aiwg("add", library.path.as_uri(), "--path", folder, "--allow-hooks", "--allow-mcp")
    deployed = project.tree()
    shutil.rmtree(library)  # the repair needs no server
    DAMAGE[damage](Folder(next(home.rglob("check.sh")).parents[1]))
    assert "nothing to do" in project.aiwg("refresh").out
    assert project.tree() == deployed


def test_a_folders_old_pin_is_repaired_offline_after_the_whole_repository_came(
    project, library, home, tmp_path
):
    Folder(library / "kit").write(plugin(script="exit 2\n"))
    library.commit()
    project.aiwg("add", library.path.as_uri(), "--path", "kit", "--allow-hooks")
    [script] = home.rglob("check.sh")
    change(library)
    Folder(tmp_path / "other").deploy(library.path.as_uri())
    shutil.rmtree(library)
    script.write_text("")
    assert "nothing to do" in project.aiwg("refresh").out


def test_a_file_that_was_damaged_before_its_first_use_is_repaired(project, library, home):
    library.write(plugin(script="exit 2\n")).commit()
    project.aiwg("add", library.path.as_uri())
    next(home.rglob("check.sh")).write_text("")
    project.aiwg("add", library.path.as_uri(), "--allow-hooks")
    assert project.read(".omp/aiwg/kit/hooks/check.sh") == "exit 2\n"


def test_a_damaged_file_whose_copy_in_the_repository_is_damaged_too_is_fetched(
    project, stocked, home
):
    noise = os.urandom(20_000)
    stocked.write({"skills/pack/noise.bin": noise}).commit()
    project.deploy(stocked.path.as_uri())
    deployed = project.tree()
    next(home.rglob("noise.bin")).write_bytes(b"")
    [pack] = home.glob("**/git/**/pack-*.pack")
    pack.chmod(0o644)
    assert noise[100:200] in pack.read_bytes()
    pack.write_bytes(pack.read_bytes().replace(noise[100:200], bytes(100)))
    project.aiwg("refresh")
    assert project.tree() == deployed


def test_a_sound_checkout_starts_no_git_even_after_its_scripts_ran(project, url, home, monkeypatch):
    project.deploy(url)
    Folder(next(home.rglob("list.md")).parent).write({"__pycache__/a.pyc": ""})
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: pytest.fail(f"started {a}"))
    assert "nothing to do" in project.aiwg("refresh", "--force").out


def test_a_new_checkout_is_not_read_twice(project, url, home, monkeypatch):
    monkeypatch.setattr("aiwg_omp.system.inputs.FINE_TICK", 60 * 10**9)
    project.deploy(url)
    monkeypatch.setattr("aiwg_omp.sources.layouts.read_layout", None)
    monkeypatch.setattr("aiwg_omp.render.resource.render", None)
    assert "nothing to do" in project.aiwg("refresh").out


def test_a_damaged_cached_repository_is_fetched_again(project, stocked, url, home):
    project.deploy(url)
    shutil.rmtree(next(home.rglob("repository")) / "objects")
    change(stocked)
    project.aiwg("refresh", "--update")
    assert "Version two" in project.read(".omp/agents/helper.md")


def test_a_git_hooks_environment_does_not_redirect_the_fetch(project, url, monkeypatch):
    project.commit()
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project / ".git/index"))
    project.deploy(url)
    assert project.git("ls-files") == ""


def test_credentials_are_used_but_never_stored_or_printed(project, stocked, home, git_server):
    stocked.commit()
    address = git_server(stocked, "reader:s3cret")
    refused = project.deploy(f"http://reader:wr0ng@{address}", "--json", code=1)
    assert "wr0ng" not in refused.out + refused.err
    result = project.deploy(f"http://reader:s3cret@{address}")
    assert project.names(".omp/agents") == ["helper"]
    stored = [*project.tree().values(), *Folder(home).tree().values()]
    assert "s3cret" not in result.out + result.err
    assert not any(b"s3cret" in content for content in stored if content)


@pytest.mark.parametrize(
    "entry",
    [
        "source: 'ext::touch marker'",
        "source: '--upload-pack=touch marker:x'",
        "source: 'ssh://-oProxyCommand=x/y'",
        "{{source: '{url}', ref: '--upload-pack=touch marker'}}",
        "{{source: '{url}', ref: 'a:refs/heads/b'}}",
        "{{source: '{url}', commit: '../../x'}}",
    ],
)
def test_a_cloned_config_is_refused_before_git_sees_it(project, url, entry, monkeypatch):
    monkeypatch.setattr("subprocess.Popen", lambda *a, **k: pytest.fail(f"git ran: {a}"))
    project.write({".omp/aiwg.yml": f"sources:\n  - {entry.format(url=url)}\n"})
    assert " is not a " in project.aiwg("refresh", code=1).err
