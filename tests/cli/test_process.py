"""The command as a process: what it imports, and how it treats its streams."""

import os
import pty
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from tests.support.folders import agent

AIWG = [sys.executable, "-m", "aiwg_omp"]
HEAVY = {"ruamel", "yaml", "frontmatter", "jinja2", "filelock", "subprocess", "rich", "psutil"}
# The stages that have nothing to do when no source has changed.
IDLE_STAGES = {
    "build.compile",
    "choices.choose",
    "markdown.document",
    "render.resource",
    "runs",
    "sources.tree",
}
# Each command, with what only other commands need.
WARM_COMMANDS = {
    "refresh": {"search.library", "sources.catalog"},
    "status --check": {"search.library", "sources.catalog"},
    "discover socks": {"bridge", "build", "deploy.pipeline"},
    "show pack": {"bridge", "build", "deploy.pipeline", "search.index"},
    "list": {"bridge", "build", "deploy.pipeline", "search.index"},
}


def run(project, *arguments, python=(), env=None, **streams):
    command = [AIWG[0], *python, *AIWG[1:], *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, cwd=project, env=os.environ | (env or {}), **streams)


@pytest.mark.parametrize("command", WARM_COMMANDS)
def test_a_warm_command_imports_nothing_heavy(project, stocked, command):
    time.sleep(0.1)  # a file from the current clock tick is never cached
    project.deploy(stocked, "--policy", "guard")
    project.aiwg(*command.split())
    done = run(project, *command.split(), python=("-X", "importtime"))
    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.decode().splitlines()}
    assert (done.returncode, "click" in imported) == (0, True)
    assert imported & HEAVY == set()
    spared = {f"aiwg_omp.{name}" for name in IDLE_STAGES | WARM_COMMANDS[command]}
    assert imported & spared == set()
    assert all(map(find_spec, spared))  # a stage that was renamed would pass unseen


@pytest.mark.parametrize("command", ["deploy omp -v", "list", "show aiwg-find", "--help"])
def test_a_closed_pipe_is_no_traceback(project, command):
    reader, writer = os.pipe()
    os.close(reader)
    assert run(project, *command.split(), stdout=writer).stderr == b""
    os.close(writer)
    if "deploy" in command:
        project.aiwg("status", "--check")


def test_a_locale_without_utf8_garbles_nothing(project, library):
    library.write({"rules/café.md": "Très bien ✓\n", "agents/a.md": agent("a", "tools: Übel\n")})
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run(project, "deploy", "omp", "--source", str(library), env=env)
    assert done.returncode == 0, done.stderr
    assert "Übel".encode() in done.stderr
    assert "Très bien ✓" in project.read(".omp/rules/café.md")
    project.aiwg("status", "--check")
    assert run(project, "remove", "omp", env=env).returncode == 0
    assert project.tree() == {}


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_is_turned_off(project, env, coloured):
    screen, terminal = pty.openpty()
    run(project, "refresh", env=env, stderr=terminal)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured


@pytest.mark.parametrize(
    "arguments", ["deploy pi", "use x --provider pi", "remove pi", "remove omp x", "deploy", "nope"]
)
def test_bad_usage_exits_2_with_json_on_request(project, arguments):
    result = project.aiwg(*arguments.split(), "--json", code=2)
    assert result.json["exitCode"] == 2
    assert "--help" in result.err
