"""A failure at every step that changes the disk. A rerun ends where an unbroken run does."""

import errno
import itertools
import os
import shutil
from contextlib import contextmanager, suppress

import pytest

from tests.support.deployments import CONTEXT, HELPER, edit, fake_folders, helper_source
from tests.support.folders import Folder, skill

STEPS = ("open", "mkdir", "chmod", "fsync", "replace", "unlink", "rmdir")
OWN_FILES = {CONTEXT: "mine", ".omp/mcp.json": '{"mcpServers": {}}\n'}


class Killed(BaseException):
    """The process is gone: no later step happens, not even a clean-up."""


@contextmanager
def failing_at(number, project, kill):
    """Yields a list that is empty if the run had fewer steps than `number`."""
    steps, struck = itertools.count(), []

    def guarded(name):
        real = getattr(os, name)

        def step(target, *arguments, **options):
            counts = name == "fsync" or os.fspath(target).startswith(str(project.path.parent))
            if counts and ((kill and struck) or next(steps) == number):
                struck.append(name)
                raise Killed if kill else OSError(errno.EIO, "Input/output error", target)
            return None if name == "fsync" else real(target, *arguments, **options)

        return step

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in STEPS:
            patch.setattr(os, name, guarded(name))
        yield struck


def outcome(project):
    tree = project.tree()
    return tree, [path for path in tree if (project / path).stat().st_mode & 0o100]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Beside it is the data folder, whose steps fail too."""
    monkeypatch.setenv("AIWG_DATA_DIR", str(tmp_path / "machine/data"))
    monkeypatch.setattr(os, "fsync", lambda _: None)
    project = Folder(tmp_path / "machine/project").write(OWN_FILES)
    (project / ".omp/rules").mkdir()
    return project


@pytest.fixture
def library(library):
    support = ("run.sh", "was-file", "was-folder/a.md")
    files = {f"skills/pack/{name}": "text\n" for name in support}
    return library.write(files | helper_source() | {"skills/pack/SKILL.md": skill("pack")})


def deploy(project, library):
    return ["deploy", "omp", "--source", library, "--copy-all", "--exclude", "aiwg-*"]


def refresh(project, library):
    """An update, a new mode, and a file and a folder that trade places."""
    project.aiwg(*deploy(project, library))
    shutil.rmtree(library / "skills/pack/was-folder")
    (library / "skills/pack/was-file").unlink()
    (library / "skills/pack/run.sh").chmod(0o755)
    library.write({"skills/pack/was-folder": "file\n", "skills/pack/was-file/b.md": "inner\n"})
    library.write(helper_source(first="newer"))
    return ["refresh"]


def remove(project, library):
    project.aiwg(*deploy(project, library))
    project.aiwg("mcp", "add", "notes", "--command", "notes")
    project.aiwg("mcp", "inject")
    return ["remove", "omp"]


def remove_bundle(project, library):
    project.aiwg(*deploy(project, library))
    return ["remove", "library"]


def merge(project, library):
    project.aiwg(*deploy(project, library))
    edit(project, HELPER, "five", "mine")
    library.write(helper_source(first="newer"))
    return ["merge"]


def inject(project, library):
    project.aiwg("mcp", "add", "notes", "--command", "notes")
    return ["mcp", "inject"]


def interruptions(project, command, kill):
    """Leaves the project as each possible failure of `command` does, and last as none does."""
    machine, start = project.path.parent, project.path.parent.with_name("start")
    shutil.copytree(machine, start, dirs_exist_ok=True)
    for number in itertools.count():
        shutil.rmtree(machine)
        shutil.copytree(start, machine)
        with failing_at(number, project, kill) as struck:
            project.aiwg(*command, code=None)
        if not struck:
            assert number > 10
            return
        yield number


@pytest.mark.parametrize(
    ("story", "kill"),
    [(story, True) for story in (deploy, refresh, remove, remove_bundle, merge, inject)]
    + [(story, False) for story in (deploy, refresh, remove)],
)
def test_a_rerun_finishes_the_run(project, library, story, kill):
    command = story(project, library)
    outcomes = {}
    for number in interruptions(project, command, kill):
        # To remove a bundle is an error once that is done.
        project.aiwg(*command, code=None if story is remove_bundle else 0)
        outcomes[number] = outcome(project)
    for number, reached in outcomes.items():
        assert reached == outcome(project), f"after a failure at step {number}"


@pytest.mark.parametrize("story", [deploy, refresh, remove, remove_bundle])
def test_remove_after_a_kill_cleans_up_and_keeps_an_edit_made_since(project, library, story):
    expected = project.tree()
    for number in interruptions(project, story(project, library), kill=True):
        mine = {}
        if project.has(HELPER):
            mine = {".omp/agents": None, HELPER: b"mine\n"}
            project.write({HELPER: "mine\n"})
        project.aiwg("remove", "omp")
        assert project.tree() == expected | mine, f"after a kill at step {number}"


def test_a_linked_config_is_written_after_a_kill(project, library, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    project.deploy(library, "--scope", "user")
    (project / ".omp/agent/aiwg.yml").rename(project / "dotfile.yml")
    (project / ".omp/agent/aiwg.yml").symlink_to(project / "dotfile.yml")
    project.write({".aiwg-tmp": "what a killed run left beside the link's target"})
    project.aiwg("deploy", "omp", "--copy-all", "--scope", "user")
    assert "copyAll" in project.read("dotfile.yml")
    assert not project.has(".aiwg-tmp")


@pytest.mark.parametrize("story", ["deploy", "refresh", "remove"])
def test_a_full_disk_is_one_error_and_a_rerun_finishes(fs, story):
    _, library = fake_folders(fs)
    Folder("/fake/warm").deploy(library)  # our own files take fake space when they are first read
    outcomes = []
    for number in itertools.count():
        project = Folder(f"/fake/{number}").write(OWN_FILES)
        command = deploy(project, library.write(helper_source()))
        if story != "deploy":
            project.aiwg(*command)
            library.write(helper_source(first="newer " * 300))
            command = ["refresh"] if story == "refresh" else ["remove", "omp"]
        # Free space grows by half each time, so that the disk fills at ever later writes.
        fs.set_disk_usage(fs.get_disk_usage().used + int(200 * 1.5**number) - 200)
        result = project.aiwg(*command, code=None)
        fs.set_disk_usage(2**40)
        if result.code == 0:
            break
        assert "No space left on device" in result.err
        assert project.read(CONTEXT).startswith("mine")
        project.aiwg(*command)
        outcomes.append(project.tree())
    assert len(outcomes) > 3
    assert outcomes == [project.tree()] * len(outcomes)
