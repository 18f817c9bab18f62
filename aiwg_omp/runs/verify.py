"""Run the owner's check. The supervisor does it itself, whatever the model says of it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

from aiwg_omp.omp.rpc.sweep import MARKER, sweep
from aiwg_omp.runs.model import Json, Run
from aiwg_omp.runs.redaction import MAX_BYTES, Redactor, files_with_secrets
from aiwg_omp.system.processes import APART, kill_group

OUTPUT_BYTES = 8_000
POLL_SECONDS = 0.1
PASSED, ERROR = "passed", "error"
_SHELL_COULD_NOT_RUN_IT = (126, 127)
_MAX_OUTPUT_BYTES = 32 * 1000**2  # a test that prints in a loop would fill the disk


def verify(run: Run, marker: str, redactor: Redactor, check_in: Callable[[], object]) -> Json:
    """`check_in` raises if the run is to end."""
    started, dropped = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            _shell_command(run.verify),
            cwd=run.project,
            env={**os.environ, MARKER: marker},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            **APART,
        )
        try:
            while process.poll() is None and time.monotonic() - started < run.verify_seconds:
                check_in()
                if (size := os.fstat(output.fileno()).st_size) - dropped > _MAX_OUTPUT_BYTES:
                    # The check writes on at the same offset, after a hole that takes no space.
                    os.ftruncate(output.fileno(), 0)
                    dropped = size
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
            status = process.poll()
        finally:
            kill_group(process)
            process.wait()
            sweep(marker)
        output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_BYTES))
        text = output.read().lstrip(b"\0").decode(errors="replace")
    redactor.learn({}, files_with_secrets(run))  # a .env file may have come since the start
    return {
        "by": "supervisor",
        "command": run.verify,
        "outcome": _outcome(status),
        "exitCode": status,
        "seconds": round(time.monotonic() - started, 1),
        "output": redactor.text(text, OUTPUT_BYTES),
    }


def check_words(check: Json) -> str:
    code = "" if check["exitCode"] is None else f" (exit {check['exitCode']})"
    return f"{check['outcome'].replace('_', ' ')}{code} after {check['seconds']} s"


def _shell_command(command: str) -> list[str] | str:
    """With pipefail, `pytest | tail` fails if pytest does. Text that is no command gives 126."""
    shell = shutil.which("bash") or shutil.which("bash", path=os.defpath) or shutil.which("sh")
    if sys.platform == "win32" and not shell:
        return f'cmd /c "{command}"'
    # An `sh` without pipefail can still run a command that has no pipe.
    options = "-o pipefail" if "|" in command else ""
    script = f'"$0" {options} -n -c "$1" || exit 126; exec "$0" {options} -c "$1"'
    return [shell or "sh", "-c", script, shell or "sh", command]


def _outcome(status: int | None) -> str:
    if status is None:
        return "timed_out"
    if status in _SHELL_COULD_NOT_RUN_IT:
        return ERROR
    return PASSED if status == 0 else "failed"
