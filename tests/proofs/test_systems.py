"""What differs between systems. `make test-wine` runs these with Windows' Python."""

import subprocess
import sys
import time

import psutil

from aiwg_omp.sources import tree
from aiwg_omp.system.files import delete_folder
from aiwg_omp.system.processes import APART, kill_group
from tests.support.deployments import receipt, refused, start
from tests.support.folders import Folder
from tests.support.programs import python_program

# As git 2.30 and 2.31 answer.
OLD_GIT = """\
import sys
if "--config-env" in sys.argv:
    print("unknown option: --config-env\\nusage: git [--version]", file=sys.stderr)
    sys.exit(129)
"""


def test_an_unchanged_source_is_not_walked_again(project, stocked, monkeypatch):
    monkeypatch.setattr("aiwg_omp.system.inputs.COARSE_TICK", 0)
    time.sleep(0.06)  # a file from the current clock tick is never cached
    project.deploy(stocked)
    monkeypatch.delattr(tree.Tree, "list")
    project.aiwg("status", "--check")


def test_a_batch_file_has_the_same_receipt_everywhere(project, stocked):
    project.deploy(stocked.write({"skills/pack/run.cmd": "@echo hello\n"}))
    assert "executable" not in receipt(project, ".agents/skills/pack/run.cmd")


def test_show_keeps_line_endings(project, stocked):
    project.deploy(stocked)
    with start(project, "show", "skill", "pack") as shown:
        assert b"---\nname: pack\n" in shown.stdout.buffer.read()


def test_a_folder_of_read_only_files_is_deleted(tmp_path):
    folder = Folder(tmp_path / "repository").write({"objects/ab/cd": "x"})
    (folder / "objects/ab/cd").chmod(0o444)
    delete_folder(str(folder))
    assert not folder.path.exists()


def test_a_process_ends_with_what_it_started():
    child = "import os, time; print(os.getpid(), flush=True); time.sleep(60)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}], stdout=1)"
    command = [sys.executable, "-c", parent]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **APART) as leader:
        assert psutil.pid_exists(int(leader.stdout.readline()))
        kill_group(leader)
        leader.communicate(timeout=30)  # the pipe stays open while either runs


def test_an_old_git_is_refused(project, stocked, tmp_path, monkeypatch):
    stocked.commit()
    python_program(tmp_path / "git", OLD_GIT)
    monkeypatch.setenv("PATH", str(tmp_path))
    for source in ("file:///absent.git", stocked):
        assert "hint: install git 2.32 or later" in refused(project, "add", source)
