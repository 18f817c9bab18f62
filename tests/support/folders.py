"""A project and a library to tell an operator's story with."""

import contextlib
import io
import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from aiwg_omp.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Folder:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def __fspath__(self):
        return str(self.path)

    def __str__(self):
        return str(self.path)

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        """`files` maps paths to text or bytes."""
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def read(self, name):
        return (self / name).read_bytes().decode()

    def has(self, name):
        return os.path.lexists(self / name)

    def names(self, folder):
        """The resources in one of OMP's folders."""
        paths = (self / folder).iterdir() if self.has(folder) else ()
        return sorted(p.name.removesuffix(".md") for p in paths if not p.name.startswith("."))

    def header(self, name):
        """The fields of a header that aiwg rendered."""
        lines = self.read(name).split("\n---\n")[0].split("\n")[1:]
        return {key: json.loads(value) for key, value in (line.split(": ", 1) for line in lines)}

    def tree(self):
        """Every path outside `.git`: a file's bytes, a link's target, or None for a folder."""
        found = {}
        for path in sorted(self.path.rglob("*")):
            name = path.relative_to(self.path).as_posix()
            if name.split("/")[0] != ".git":
                content = path.read_bytes() if path.is_file() else None
                found[name] = os.readlink(path) if path.is_symlink() else content
        return found

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", self.path, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self):
        if not self.has(".git"):
            self.git("init", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def aiwg(self, *arguments, code=0):
        """Run the command line in this folder, in this process. None accepts any exit code."""
        out, err = (
            io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True) for _ in "12"
        )
        with (
            contextlib.chdir(self.path),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            actual = main([str(argument) for argument in arguments])
        texts = (stream.buffer.getvalue().decode(errors="surrogateescape") for stream in (out, err))
        result = Result(actual, *texts)
        assert code in (None, actual), result
        return result

    def deploy(self, source, *arguments, code=0):
        return self.aiwg("deploy", "omp", "--source", source, *arguments, code=code)


def agent(name, header="", body="Do the work.\n"):
    return f"---\nname: {name}\ndescription: The {name} agent\n{header}---\n\n{body}"


def skill(name, header="", body="Follow these steps.\n"):
    return f"---\nname: {name}\ndescription: The {name} skill\n{header}---\n\n{body}"


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def library(tmp_path):
    """An empty source. Its bundle is called `library`."""
    return Folder(tmp_path / "library")


@pytest.fixture
def stocked(library):
    """A source with one resource of each kind."""
    return library.write(
        {
            "agents/helper.md": agent("helper", "tools: Read, Grep\n"),
            "commands/ship.md": "Ship $ARGUMENTS\n",
            "rules/style.md": "# Style\n\nKeep lines short.\n",
            "skills/pack/SKILL.md": skill("pack", "kernel: true\n"),
            "skills/pack/references/list.md": "socks\n",
        }
    )
