"""End what an OMP of ours left running. Its children inherit a marker, whatever their session."""

import os
from contextlib import suppress

import psutil

MARKER = "AIWG_OMP_MARKER"
_ROUNDS = 5


def new_marker() -> str:
    return os.urandom(16).hex()


def sweep(marker: str) -> None:
    """Kill each process whose environment holds `marker`, and those that they start meanwhile."""
    for _ in range(_ROUNDS):
        marked = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get(MARKER) == marker:
                    process.kill()
                    marked.append(process)
        if not marked:
            return
        psutil.wait_procs(marked, timeout=0.2)
