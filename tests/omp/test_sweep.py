import os
import subprocess
import sys

import psutil

from aiwg_omp.omp.rpc.sweep import MARKER, new_marker, sweep

# It starts one service, and both wait until their input is closed.
WITH_SERVICE = """\
import subprocess, sys
service = subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"])
print(service.pid, flush=True)
service.wait()
"""


def start(marker, argument):
    return subprocess.Popen(
        [sys.executable, "-c", WITH_SERVICE, argument],
        env=os.environ | {MARKER: marker},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_daemon_that_all_sessions_share_outlives_the_run_that_started_it():
    marker = new_marker()
    with (
        start(marker, "__omp_worker_daemon") as daemon,
        start(marker, "__omp_worker_daemon_broker") as broker,
    ):
        pids = [daemon.pid, int(daemon.stdout.readline())]
        pids += [broker.pid, int(broker.stdout.readline())]
        processes = [psutil.Process(pid) for pid in pids]

        sweep(marker)

        assert [is_alive(process) for process in processes] == [True, True, False, False]


def test_a_run_that_was_started_below_the_daemon_still_ends_its_own_processes():
    code = """\
import subprocess, sys
from aiwg_omp.omp.rpc.sweep import swept_environment
with swept_environment() as environment:
    waits = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    child = subprocess.Popen(waits, env=environment, stdin=subprocess.PIPE)
sys.exit(child.poll() is None)
"""
    assert subprocess.run([sys.executable, "-c", code, "__omp_worker_daemon"]).returncode == 0
