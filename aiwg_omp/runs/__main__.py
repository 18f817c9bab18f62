"""The supervisor's process: `python -m aiwg_omp.runs FOLDER RUN GENERATION`."""

import signal
import sys
from contextlib import suppress

from aiwg_omp.runs.model import Stale
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.supervisor import supervise

if __name__ == "__main__":
    folder, run_id, generation = sys.argv[1:]
    # Unwinding ends OMP and its children; the run then shows as interrupted.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with suppress(Stale), Store(folder, writes=True) as store:
        supervise(Record(store, run_id, int(generation)))
