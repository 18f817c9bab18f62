"""What an operator stored with a release opens whole. Both versions run as commands.

Renders change between versions, so these tests look at what must stay, and not at rendered bytes.
"""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.runs.owner import DONE, bash
from tests.support.deployments import CONTEXT, HELPER, JOURNAL, PACK, edit, helper_source
from tests.support.folders import Folder, Result, agent, skill
from tests.support.mock_model import Reply
from tests.support.plugins import MCP, plugin, servers_in

ROOT = Path(__file__).resolve().parents[2]
RELEASES = {"0.1.0": "9e94af0", "0.2.0": "9e0fb10"}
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


def stored_by(*versions):
    return pytest.mark.parametrize("release_code", versions, indirect=True, scope="session")


@pytest.fixture(scope="session", params=RELEASES)
def release_code(request, tmp_path_factory):
    """The release's package, laid out as its wheel installs it."""
    commit = RELEASES[request.param]
    command = ["git", "-C", ROOT, "archive", commit, "aiwg_omp", "templates"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"this checkout has no commit {commit}; run `git fetch --unshallow`")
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


@stored_by("0.1.0")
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


@stored_by("0.2.0")
def test_a_run_of_the_second_schema_can_be_read_applied_and_undone(
    project, omp, home, released, today
):
    project.write({"answer.txt": "no\n", "notes.txt": "mine\n"}).commit()
    fix = Reply(tool="write", args={"path": "answer.txt", "content": "yes\n"})
    with omp.offline([fix, DONE]) as offline:
        options = ["--verify", "grep yes answer.txt", "--protect", "notes.txt", "--worktree"]
        options += ["--unprotect", "answer.txt", "--notify", "true", "--max-wait", "77"]
        before = released(
            "auto", "start", "Say yes", *options, "--wait", "--json", env=offline.env
        ).json
    assert (before["state"], before["verdict"]) == ("completed", "verified")
    [database] = home.rglob("runs.sqlite")
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
    log = released("auto", "log", before["id"]).out

    after = today("auto", "show", before["id"], "--json").json
    for key in ("id", "state", "verdict", "turns", "cost", "worktree"):
        assert after[key] == before[key]
    for key in ("objective", "verify", "protect", "unprotect", "notify", "waitSeconds"):
        assert after["mission"][key] == before["mission"][key]
    digests = [hop["digest"] for hop in before["evidence"] if "digest" in hop]
    assert [hop["digest"] for hop in after["evidence"] if hop.get("digest") in digests] == digests
    for text in ("answer.txt", "All set."):
        assert text in log
        assert text in today("auto", "log", before["id"]).out
    assert "+yes" in today("auto", "diff", before["id"]).out
    today("auto", "apply", before["id"])
    assert project.read("answer.txt") == "yes\n"
    today("auto", "undo", before["id"])
    assert project.read("answer.txt") == "no\n"


@stored_by("0.1.0")
def test_status_names_a_token_that_the_release_injected(project, stocked, released, today):
    released("deploy", "omp", "--source", stocked)
    released("mcp", "add", "hub", "--command", "hub", "--arg", "ghp_" + "k7Qm2Xw9Rb4Tz8Lc1Vn6")
    released("mcp", "inject")
    assert f"[secret-in-project]: {MCP}#hub (args.1)" in today("status").err


@stored_by("0.2.0")
def test_a_value_that_was_allowed_stays_allowed(project, stocked, released, today):
    released("add", stocked)
    released("mcp", "add", "db", "--command", "db", "--env", "KEY=left")
    released("mcp", "inject", "--allow-literal")
    assert today("mcp", "inject").err == ""
    assert "secret-in-project" not in today("status").err


def plugin_with_code(name):
    """Its hook needs a second file, and its extension leaves a mark when OMP loads it."""
    script = 'cat "$CLAUDE_PLUGIN_ROOT/hooks/reason.txt" >&2; exit 2\n'
    server = {"command": "true", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]}
    extension = f'export default async () => void (await Bun.write("{name}.loaded", ""));\n'
    return plugin(name, script, **{f"{name}-db": server}) | {
        "hooks/reason.txt": f"Stopped by {name}.\n",
        "server.js": f"// the server of {name}\n",
        f"commands/{name}-go.md": "Read ${CLAUDE_PLUGIN_ROOT}/guides/steps.md\n",
        "guides/steps.md": f"The steps of {name}.\n",
        "package.json": json.dumps({"omp": {"extensions": [f"{name}.ts"]}}),
        f"{name}.ts": extension,
    }


@pytest.fixture
def market(tmp_path):
    names = ("first", "second")
    listed = {"name": "market", "plugins": [{"name": n, "source": f"./{n}"} for n in names]}
    folder = Folder(tmp_path / "market")
    folder.write({".claude-plugin/marketplace.json": json.dumps(listed)})
    for name in names:
        Folder(folder / name).write(plugin_with_code(name))
    folder.commit()
    return folder


@pytest.fixture
def consented(project, market, released):
    """The release has allowed all code of one of a marketplace's two plugins."""
    project.write(OWN_FILES)
    flags = ("--allow-hooks", "--allow-mcp", "--allow-extensions")
    released("add", market.path.as_uri(), "first", *flags)
    for key in ("allowHooks", "allowMcp", "allowExtensions"):
        assert f"{key}: true" in project.read(".omp/aiwg.yml")
    return project


@stored_by("0.2.0")
def test_the_code_that_was_allowed_still_runs_and_no_other_arrives(consented, omp, today):
    today("refresh")
    today("status", "--strict")
    files = files_of(consented)
    assert not [path for path, text in files.items() if "of second" in text or "by second" in text]
    assert set(servers_in(consented)) == {"own", "first-db"}
    assert "the server of first" in consented.read(servers_in(consented)["first-db"]["args"][0])
    [guide] = [path for path, text in files.items() if text == "The steps of first.\n"]
    assert guide in consented.read(".omp/prompts/first-go.md")

    (consented / MCP).unlink()  # OMP would wait for these servers, which are none
    turn = omp.run(consented, "go", [bash("touch made"), DONE])
    assert "Stopped by first." in turn.tool_results[0]
    assert not consented.has("made")
    assert (consented.has("first.loaded"), consented.has("second.loaded")) == (True, False)


@stored_by("0.2.0")
def test_the_stored_consent_does_not_reach_a_plugin_that_is_added_later(consented, market, today):
    today("add", market.path.as_uri(), "second")
    assert consented.has(".omp/prompts/second-go.md")
    assert set(servers_in(consented)) == {"own", "first-db"}
    loaded = "".join(files_of(Folder(consented / ".omp/extensions")).values())
    assert [text in loaded for text in ("aiwg/first", "aiwg/second", "second.loaded")] == [
        True,
        False,
        False,
    ]


@stored_by("0.2.0")
def test_removal_takes_the_code_and_plugin_files_of_the_release(consented, today):
    assert consented.has(".omp/aiwg/first/hooks/check.sh")
    today("remove", "omp")
    assert files_of(consented) == OWN_FILES
    assert set(consented.tree()) == {".omp", *OWN_FILES}


@stored_by("0.2.0")
def test_code_that_was_not_allowed_stays_out(project, market, released, today):
    released("add", market.path.as_uri(), "first", "--allow-mcp")
    today("refresh")
    assert set(servers_in(project)) == {"first-db"}
    loaded = "".join(files_of(Folder(project / ".omp/extensions")).values())
    assert "first.loaded" not in loaded
    assert "check.sh" not in loaded


@stored_by("0.2.0")
def test_the_folder_record_still_tells_our_skill_from_a_copy(project, stocked, released, today):
    released("add", stocked)
    assert project.has(".omp/.aiwg-folders/README")
    shutil.copytree(project / PACK, project / ".agents/skills/mine")
    mine = Folder(project / ".agents/skills/mine")
    copied = mine.tree()
    assert ".aiwg-manifest.json" in copied

    stocked.write({"skills/pack/SKILL.md": skill("pack", "kernel: true\n", "Newer steps.\n")})
    today("refresh")
    assert "Newer steps." in project.read(f"{PACK}/SKILL.md")
    today("remove", "omp")
    assert not project.has(PACK)
    assert mine.tree() == copied


@stored_by("0.2.0")
@pytest.mark.parametrize("agent_folder", ["", "work/agent"], ids=["usual", "PI_CODING_AGENT_DIR"])
def test_a_deployment_in_user_scope_carries_on(
    home, stocked, market, released, today, agent_folder
):
    env = os.environ | ({"PI_CODING_AGENT_DIR": str(home / agent_folder)} if agent_folder else {})
    user = ("--scope", "user")
    profile = Folder(home / (agent_folder or ".omp/agent"))

    def deployed():
        folders = {home / ".omp", home / ".agents", profile.path}
        return {path for folder in folders for path in folder.rglob("*") if path.is_file()}

    def named(name):
        [path] = [path for path in deployed() if path.name == name]
        return path

    stocked.write(helper_source() | {"agents/other.md": agent("other", body="Old text.\n")})
    released("add", stocked, *user, env=env)
    released("add", market, "first", "--allow-hooks", "--allow-mcp", *user, env=env)
    named("helper.md").write_text(named("helper.md").read_text().replace("five", "my five"))

    stocked.write({"agents/other.md": agent("other", body="New text.\n")})
    today("refresh", *user, env=env)
    # Versions of OMP look for a user's agents in different folders, so there may be two copies.
    copies = [path.read_text() for path in deployed() if path.name == "other.md"]
    assert {"New text." in text for text in copies} == {True}
    assert named("list.md").read_text() == "socks\n"
    assert "check.sh" in named("aiwg-user-hooks.ts").read_text()
    assert named("reason.txt").read_text() == "Stopped by first.\n"
    assert list(json.loads(profile.read("mcp.json"))["mcpServers"]) == ["first-db"]

    today("remove", "omp", *user, env=env)
    assert ["my five" in path.read_text() for path in deployed()] == [True]
