"""A child process shares large batches. It needs a parent without the test runner's threads."""

import os
import subprocess
import sys
import time

import pytest

from aiwg_omp.system.cores import FEWEST_TASKS
from tests.support.folders import Folder, agent, skill

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores on Linux"
)

BATCH = """
import os, sys
from functools import partial
from aiwg_omp.system.cores import FEWEST_TASKS, done_ahead

def task(number):
    {}
    return number, os.getpid()

tasks = {{number: partial(task, number) for number in range(FEWEST_TASKS)}}
done = dict(done_ahead(tasks, ""))
assert all(key == number for key, (number, _) in done.items())
print(len(done), len({{pid for _, pid in done.values()}}))
"""


@pytest.mark.parametrize(
    ("step", "results", "processes"),
    [
        ("pass", FEWEST_TASKS, 2),
        ("assert number not in (2, 3)", FEWEST_TASKS - 2, 2),
        ("number == 101 and os.kill(os.getpid(), 9)", FEWEST_TASKS // 2, 1),
    ],
)
def test_a_task_that_raises_and_a_child_that_dies_give_no_results(step, results, processes):
    done = subprocess.run(
        [sys.executable, "-c", BATCH.format(step)], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (f"{results} {processes}\n", "")


def test_two_cores_deploy_what_one_does(library, tmp_path):
    for number in range(FEWEST_TASKS):
        library.write(
            {
                f"agents/a{number}.md": agent(f"a{number}", "tools: Read, Odd\n"),
                f"skills/s{number}/SKILL.md": skill(f"s{number}"),
                f"skills/s{number}/more.md": f"Start `library:a{number}`.\n",
            }
        )
    library.write({f"agents/{name}.md": agent(name) for name in ("main", "sub")})
    library.write({f"agents/broken{number}.md": "---\nname: x\n" for number in "12"})
    time.sleep(0.1)  # a file from the current clock tick is never cached

    def deploy(name, cores):
        project = Folder(tmp_path / name)
        done = subprocess.run(
            [sys.executable, "-m", "aiwg_omp", "add", library.path, "--yes", "-v"],
            cwd=project,
            capture_output=True,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        return done.returncode, done.stderr, project.tree()

    cores = sorted(os.sched_getaffinity(0))
    code, errors, files = deploy("two", cores)
    assert (code, errors, files) == deploy("one", cores[:1])
    assert (code, errors.count(b"no closing ---"), errors.count(b"OMP reserves")) == (1, 2, 2)
    assert files[".agents/skills/s101/more.md"] == b"Start `a101`.\n"
