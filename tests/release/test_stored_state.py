"""What an operator stored with 0.1.0 opens whole. Both versions run as commands."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runs.owner import DONE
from tests.support.deployments import CONTEXT, HELPER, JOURNAL, PACK, edit, helper_source
from tests.support.folders import Folder, Result, agent
from tests.support.mock_model import Reply

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "9e94af0"
MCP = ".omp/mcp.json"
OWN_FILES = {CONTEXT: "My own notes.\n", MCP: '{"mcpServers": {"own": {"command": "x"}}}\n'}

# Python runs this in every process of the release, the supervisor of a run included.
STARTUP = """
import os, signal, sys

def watch(event, arguments):
    if event == "exec" and "/aiwg_omp/" in getattr(arguments[0], "co_filename", ""):
        with open(os.path.expanduser("~/modules.log"), "a") as log:
            print(arguments[0].co_filename, file=log)
    if event == "os.rename" and str(arguments[1]).endswith(os.environ.get("DIE_BEFORE", "\\0")):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
"""


@pytest.fixture(scope="session")
def release_code(tmp_path_factory):
    """The release's package, laid out as its wheel installs it."""
    command = ["git", "-C", ROOT, "archive", RELEASE, "aiwg_omp", "templates"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"this checkout has no commit {RELEASE}; run `git fetch --unshallow`")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    (folder / "templates").rename(folder / "aiwg_omp" / "templates")
    (folder / "sitecustomize.py").write_text(STARTUP)
    return folder


def run(code_folder, project, arguments, code, env):
    done = subprocess.run(
        [sys.executable, "-m", "aiwg_omp", *map(str, arguments)],
        cwd=project,
        env={**env, "PYTHONPATH": str(code_folder)},
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    result = Result(done.returncode, done.stdout, done.stderr)
    assert result.code == code, result
    return result


@pytest.fixture
def released(release_code, project, home):
    def aiwg(*arguments, code=0, env=os.environ):
        result = run(release_code, project, arguments, code, env)
        modules = (home / "modules.log").read_text().splitlines()
        assert all(Path(module).is_relative_to(release_code) for module in modules), modules
        return result

    return aiwg


@pytest.fixture
def today(project):
    def aiwg(*arguments, code=0, env=os.environ):
        return run(ROOT, project, arguments, code, env)

    return aiwg


def files_of(project):
    return {path: content.decode() for path, content in project.tree().items() if content}


@pytest.fixture
def stored(project, stocked, tmp_path, released):
    """A deployment of the release, killed in a refresh. Returns its git source and the pin."""
    upstream = Folder(tmp_path / "upstream").write({"agents/pinned.md": agent("pinned", body="v1")})
    pin = upstream.commit()
    project.write(OWN_FILES)
    stocked.write(helper_source())
    released("deploy", "omp", "--source", stocked, "--source", f"{upstream.path.as_uri()}@main")
    released("mcp", "add", "notes", "--command", "notes", "--env", "KEY=${NOTES_KEY}")
    released("mcp", "inject")
    edit(project, HELPER, "five", "my five")
    upstream.write({"agents/pinned.md": agent("pinned", body="v2")}).commit()

    stocked.write({f"agents/new-{letter}.md": agent(f"new-{letter}") for letter in "abc"})
    released("refresh", code=-signal.SIGKILL, env=os.environ | {"DIE_BEFORE": "/new-b.md"})
    assert project.has(JOURNAL)
    assert project.names(".omp/agents") in (
        ["helper", "new-a", "pinned"],
        ["helper", "new-c", "pinned"],
    )
    return upstream, pin


def test_a_deployment_of_the_release_carries_on(project, stocked, stored, today):
    upstream, pin = stored
    today("refresh")
    assert not project.has(JOURNAL)
    assert project.names(".omp/agents") == ["helper", "new-a", "new-b", "new-c", "pinned"]
    assert project.read(f"{PACK}/references/list.md") == "socks\n"
    steps = today("status", "--json").json["steps"]
    assert {step["path"]: step["state"] for step in steps} == {HELPER: "edited"}

    assert "v1" in project.read(".omp/agents/pinned.md")
    assert pin in project.read(".omp/aiwg.yml")
    today("refresh", "--update")
    assert "v2" in project.read(".omp/agents/pinned.md")
    assert upstream.git("rev-parse", "HEAD") in project.read(".omp/aiwg.yml")

    [server] = today("mcp", "list", "--json").json["servers"]
    assert (server["name"], server["state"]) == ("notes", "current")
    today("mcp", "uninject", "notes")
    assert project.read(MCP) == OWN_FILES[MCP]


def test_an_edit_merges_against_the_base_that_the_release_stored(project, stocked, stored, today):
    # The source is no repository, so the old text now exists only as the stored base.
    stocked.write(helper_source(first="newer"))
    today("refresh")
    today("merge", HELPER)
    assert project.read(HELPER).endswith("newer\ntwo\nthree\nfour\nmy five\n")


def test_removal_takes_all_that_the_release_wrote_and_keeps_the_edit(project, stored, today):
    assert "notes" in json.loads(project.read(MCP))["mcpServers"]
    edited = project.read(HELPER)
    today("remove", "omp")
    assert files_of(project) == OWN_FILES | {HELPER: edited}
    assert set(project.tree()) == {".omp", ".omp/agents", HELPER, *OWN_FILES}


def test_a_run_that_the_release_verified_still_reads_verified(project, omp, home, released, today):
    project.write({"answer.txt": "no\n"}).commit()
    fix = Reply(tool="write", args={"path": "answer.txt", "content": "yes\n"})
    with omp.offline([fix, DONE]) as offline:
        options = ["--verify", "grep yes answer.txt", "--wait", "--json"]
        before = released("auto", "start", "Say yes", *options, env=offline.env).json
    assert (before["state"], before["verdict"]) == ("completed", "verified")
    assert "runs/supervisor.py" in (home / "modules.log").read_text()

    after = today("auto", "show", before["id"], "--json").json
    for key in ("id", "state", "verdict", "turns", "cost"):
        assert after[key] == before[key]
    digests = [hop["digest"] for hop in before["evidence"]]
    assert [hop["digest"] for hop in after["evidence"] if hop.get("digest") in digests] == digests
    assert "answer.txt" in json.dumps(after["evidence"])
    assert "completed, verified" in today("auto", "show", before["id"]).out
    [row] = today("auto", "list", "--json").json["runs"]
    assert (row["id"], row["verdict"]) == (before["id"], "verified")
