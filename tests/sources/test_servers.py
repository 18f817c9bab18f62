"""A server that stalls, one that is slow, and protocols that the user has turned off."""

import os
import socket
import subprocess

import psutil
import pytest

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.sources.git.checkout import past_versions, pin, refs_of
from tests.support.folders import Folder, agent


@pytest.fixture
def commands(monkeypatch):
    """The processes that aiwg starts."""
    started, popen = [], subprocess.Popen

    def record(command, **options):
        started.append(command)
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "Popen", record)
    return started


@pytest.mark.parametrize("scheme", ["http", "git"])
def test_a_stalled_server_is_named_and_given_up(project, monkeypatch, scheme):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("aiwg_omp.system.git_remote.SILENCE_SECONDS", 1.5)
    monkeypatch.setattr("aiwg_omp.system.progress.LONG_WAIT_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"{scheme}://127.0.0.1:{server.getsockname()[1]}/library"
        error = project.deploy(url, code=1).err
        assert f"waiting for {url}" in error
        assert "the server sent nothing for 1.5 seconds" in error
        left = [p for p in psutil.process_iter(["cmdline"]) if url in (p.info["cmdline"] or ())]
        assert psutil.wait_procs(left, timeout=10)[1] == []


def test_a_slow_fetch_goes_on_while_data_arrives(project, stocked, git_server, monkeypatch):
    monkeypatch.setattr("aiwg_omp.system.git_remote.SILENCE_SECONDS", 4)
    stocked.write({"skills/pack/noise.bin": os.urandom(1_000_000)}).commit()
    address = git_server(stocked, "a:b", bytes_per_second=200_000)
    assert "waiting for" in project.deploy(f"http://a:b@{address}").err
    assert project.has(".agents/skills/pack/noise.bin")


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ("[protocol]\nallow = never\n", 1),
        ('[protocol "file"]\nallow = never\n', 1),
        ('[protocol]\nallow = never\n[protocol "file"]\nallow = user\n', 0),
    ],
)
def test_the_users_protocol_settings_hold(project, stocked, home, settings, code):
    stocked.commit()
    Folder(home).write({".gitconfig": settings})
    error = project.deploy(stocked.path.as_uri(), code=code).err
    assert ("transport 'file' not allowed" in error) == bool(code)


def test_the_users_list_of_protocols_holds(project, stocked, monkeypatch):
    stocked.commit()
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "https")
    assert "not allowed" in project.deploy(stocked.path.as_uri(), code=1).err


def test_no_setting_allows_another_transport(project, home):
    rewrite = '[protocol]\nallow = always\n[url "unknown::"]\ninsteadOf = file:///\n'
    Folder(home).write({".gitconfig": rewrite})
    assert "transport 'unknown' not allowed" in project.deploy("file:///library", code=1).err


def test_history_is_fetched_once_for_all_files(stocked, commands):
    stocked.commit()
    stocked.write({"agents/helper.md": agent("helper", body="Two.\n")}).commit()
    choice = pin(SourceChoice(stocked.path.as_uri(), path="agents"))
    commands.clear()
    for _ in range(3):
        assert len(set(past_versions(choice, "", "helper.md"))) == 2
    assert sum("fetch" in command for command in commands) == 1


def test_a_first_deploy_from_git_starts_six_processes(project, stocked, commands):
    stocked.commit()
    commands.clear()
    project.deploy(stocked.path.as_uri())
    assert len([command for command in commands if command[3].startswith("--git-dir")]) == 6


def test_refs_name_commits_not_tags(stocked):
    commit = stocked.commit()
    stocked.git("tag", "--annotate", "--message=one", "v1")
    refs = refs_of(SourceChoice(stocked.path.as_uri()))
    assert refs == dict.fromkeys(["HEAD", "refs/heads/main", "refs/tags/v1"], commit)
