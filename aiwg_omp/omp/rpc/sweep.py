"""End what an OMP of ours left running. Its children inherit a marker, whatever their session."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

# OMP gives a Python cell only a few variables. Those that begin with PI_ are among them.
MARKER = "PI_AIWG_MARKER"
DAEMON_FOLDER = "OMP_DAEMON_DIR"
_ROUNDS = 5
# From OMP 19 on, one daemon serves all of a user's sessions. Whichever needs it first starts it.
_DAEMON_ARGUMENT = "__omp_worker_daemon"


def new_marker() -> str:
    return os.urandom(16).hex()


@contextmanager
def swept_environment() -> Iterator[dict[str, str]]:
    """For an OMP of which nothing may outlive the block."""
    marker = new_marker()
    try:
        yield {**os.environ, MARKER: marker}
    finally:
        sweep(marker)


def own_daemon(folder: str, marker: str) -> dict[str, str]:
    """The variables that give an OMP a daemon of its own, which `sweep` ends with its services."""
    return {MARKER: marker, DAEMON_FOLDER: os.path.join(folder, marker), "OMP_DAEMON_TCP": ""}


def sweep(*markers: str) -> None:
    """Kill each process whose environment holds a marker, and those that they start meanwhile."""
    for _ in range(_ROUNDS):
        marked = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(MARKER) in markers and not _is_shared(process):
                    process.kill()
                    marked.append(process)
        if not marked:
            return
        psutil.wait_procs(marked, timeout=0.2)


def _is_shared(process: psutil.Process) -> bool:
    """The user's daemon, or a process below it. One of another session may have our marker."""
    for each in (process, *process.parents()):
        if each.pid == os.getpid():  # aiwg itself may have been started below the daemon
            break
        with suppress(psutil.Error):
            if _DAEMON_ARGUMENT in each.cmdline():
                variables = each.environ()
                return os.path.basename(variables.get(DAEMON_FOLDER, "")) != variables.get(MARKER)
    return False
