"""Run the owner's check. The supervisor does it itself, whatever the model says of it."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

from aiwg_omp.omp.rpc.process import kill_group
from aiwg_omp.omp.rpc.sweep import MARKER, sweep
from aiwg_omp.runs.model import Json, Run
from aiwg_omp.runs.redaction import MAX_BYTES, Redactor

OUTPUT_BYTES = 8_000
POLL_SECONDS = 0.1
PASSED = "passed"
_SHELL_COULD_NOT_RUN_IT = (126, 127)


def verify(run: Run, marker: str, redactor: Redactor, check_in: Callable[[], object]) -> Json:
    """`check_in` raises if the run is to end."""
    started = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            run.verify,
            shell=True,
            cwd=run.project,
            env={**os.environ, MARKER: marker},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            while process.poll() is None and time.monotonic() - started < run.verify_seconds:
                check_in()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
            status = process.poll()
        finally:
            kill_group(process)
            process.wait()
            sweep(marker)
        output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_BYTES))
        text = output.read().decode(errors="replace")
    return {
        "by": "supervisor",
        "command": run.verify,
        "outcome": _outcome(status),
        "exitCode": status,
        "seconds": round(time.monotonic() - started, 1),
        "output": redactor.text(text, OUTPUT_BYTES),
    }


def _outcome(status: int | None) -> str:
    if status is None:
        return "timed_out"
    return PASSED if status == 0 else "error" if status in _SHELL_COULD_NOT_RUN_IT else "failed"
