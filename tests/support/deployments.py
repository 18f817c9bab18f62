"""What the tests of ownership, merging and interrupted runs share."""

import hashlib
import json
import os
import subprocess
import sys

import pytest

# pyfakefs unloads what is first imported under it, and ruamel's C parser does not survive that.
import aiwg_omp.markdown.header
from aiwg_omp.system.templates import TEMPLATES
from tests.support.folders import Folder, agent

# Multiplies the number of random examples, for a long run.
EFFORT = int(os.environ.get("AIWG_TEST_EFFORT", "1"))

HELPER = ".omp/agents/helper.md"
AGENT_RECEIPTS = ".omp/agents/.aiwg-manifest.json"
CONTEXT = ".omp/AGENTS.md"
JOURNAL = ".omp/.aiwg-journal.json"
PACK = ".agents/skills/pack"
START = "<!-- AIWG:omp-bootstrap:start -->"
END = "<!-- AIWG:omp-bootstrap:end -->"


def fake_folders(fs):
    """A project, and a library with one agent, on pyfakefs."""
    fs.add_real_directory(aiwg_omp.__path__[0])
    if not fs.exists(TEMPLATES):  # in a checkout, they lie beside the package
        fs.add_real_directory(TEMPLATES)
    return Folder("/fake/project"), Folder("/fake/library").write(helper_source())


def helper_source(first="one", last="five"):
    """Its first and last lines are far enough apart to merge."""
    return {"agents/helper.md": agent("helper", body=f"{first}\ntwo\nthree\nfour\n{last}\n")}


@pytest.fixture
def deployed(project, stocked):
    project.deploy(stocked.write(helper_source()))
    return project


def edit(folder, path, old, new):
    assert old in folder.read(path)
    folder.write({path: folder.read(path).replace(old, new)})


def sha256(content):
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def receipt(project, path):
    folder, _, name = path.rpartition("/")
    manifest = f"{folder}/.aiwg-manifest.json"
    return (
        json.loads(project.read(manifest))["managed"].get(name) if project.has(manifest) else None
    )


def actions(result):
    return {step["path"]: step["action"] for step in result.json["steps"]}


def states(project):
    return {step["path"]: step["state"] for step in project.aiwg("status", "--json").json["steps"]}


def stamps(folder):
    """Changes with any write, also one of the same bytes."""
    paths = [folder.path, *folder.path.rglob("*")]
    return {path: (path.lstat().st_ino, path.lstat().st_mtime_ns) for path in paths}


def refused(project, *arguments):
    """The message of a command that must fail with one error and change nothing."""
    before = project.tree()
    result = project.aiwg(*arguments, code=1)
    assert project.tree() == before
    assert result.out == ""
    assert result.err.startswith("error: ")
    assert (result.err.count("error: "), result.err.count("hint: ")) == (1, 1)
    return result.err


def clone(origin, destination, *options):
    origin.git("clone", *options, origin.path, destination)
    return Folder(destination)


def start(project, *arguments, **options):
    """The command line as a process of its own."""
    command = [sys.executable, "-m", "aiwg_omp", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=project, encoding="utf-8", **pipes | options)
