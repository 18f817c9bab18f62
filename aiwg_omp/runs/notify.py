"""Run the owner's `--notify` command. The facts reach it as variables, and never as shell text."""

import os
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress

from aiwg_omp.errors import AiwgError
from aiwg_omp.runs import views
from aiwg_omp.runs.model import Run
from aiwg_omp.runs.store import Store
from aiwg_omp.system.processes import APART, kill_group

NOTIFY_SECONDS = 60.0
_VALUE_CHARACTERS = 4000


def notify(store: Store, run_id: str) -> None:
    """The run goes on meanwhile. This process ends only after the command has."""
    run = store.run(run_id)
    if not run.notify:
        return
    facts, last = views.summary(store, run_id), store.last_turn(run_id)
    values = {
        "ID": run.id,
        "TITLE": run.title,
        "PROJECT": facts["project"],
        "STATE": facts["state"],
        "VERDICT": facts["verdict"] or "",
        "REASON": facts["reason"],
        "QUESTION": facts["question"] or "",
        "REPLY": last.reply if last else "",
        "TURNS": facts["turns"],
        "COST": facts["cost"] if facts["costKnown"] else "unknown",
    }
    variables = {
        f"AIWG_RUN_{name}": str(value).replace("\0", "")[:_VALUE_CHARACTERS]
        for name, value in values.items()
    }
    arguments = (store.folder, run, facts["project"], variables)
    threading.Thread(target=_run_and_note, args=arguments).start()


def _run_and_note(store_folder: str, run: Run, project: str, variables: Mapping[str, str]) -> None:
    if failure := _failure_of(run.notify, project, variables):
        with suppress(AiwgError), Store(store_folder, writes=True) as store:
            store.note(run.id, f"the --notify command {failure}")


def _failure_of(command: str, folder: str, variables: Mapping[str, str]) -> str:
    try:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **APART,
        )
    except OSError as error:
        return f"could not start: {error.strerror}"
    try:
        status = process.wait(NOTIFY_SECONDS)
    except subprocess.TimeoutExpired:
        kill_group(process)
        process.wait()
        return f"was ended after {NOTIFY_SECONDS:g} s"
    return f"exited with status {status}" if status else ""
