"""A run's owner, who has only the command line."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from aiwg_omp.omp.rpc.sweep import MARKER
from tests.support.folders import Result
from tests.support.mock_model import Reply

DONE = Reply("All set.\nSTATUS: done")
MORE = Reply("Not yet.\nSTATUS: continue")
ACTIVE = ("running", "pausing", "paused", "waiting-for-approval", "interrupted")


def bash(command):
    return Reply(tool="bash", args={"command": command})


def delegate():
    task = {"agent": "task", "task": "Work.", "solutionSpace": "one"}
    return Reply(tool="task", args={"context": "c", "tasks": [task]})


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def processes_of(run_id):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_supervisor = (
                process.cmdline()[-4:-3] == ["aiwg_omp.runs"] and run_id in process.cmdline()
            )
            if is_supervisor or process.environ().get(MARKER, "").startswith(run_id):
                found.append(process)
    return found


class Owner:
    def __init__(self, project, env, model=None):
        self.project = project
        self.env = env
        self.model = model

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for run in self.auto("list", "--json").json["runs"]:
            if run["state"] in ACTIVE:
                self.auto("stop", run["id"], code=None)

    def auto(self, *arguments, code=0):
        command = [sys.executable, "-m", "aiwg_omp", "auto", *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        result = Result(done.returncode, done.stdout, done.stderr)
        assert code in (None, result.code), result
        return result

    def start(self, *options):
        return self.auto("start", "The objective", *options).out.strip()

    def finish(self, *options, code=0):
        return self.auto("start", "The objective", *options, "--wait", "--json", code=code).json

    def show(self, run_id):
        return self.auto("show", run_id, "--json").json

    def until(self, run_id, state):
        return eventually(lambda: (run := self.show(run_id))["state"] == state and run)

    def conversation(self):
        """All that the model was last shown."""
        return json.dumps(self.model.requests[-1]["messages"][1:])


def hops(run, name):
    return [hop.get("facts") for hop in run["evidence"] if hop["hop"] == name]
