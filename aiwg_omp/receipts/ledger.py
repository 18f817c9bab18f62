"""What this machine keeps about one deployment, in the user's data folder: the lock, the state
of the last run, and what was written where.
"""

import json
import os
import sys
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from aiwg_omp.system.files import data_folder, read_bytes, replace_user_file, short_key
from aiwg_omp.system.locks import file_lock


class RunState(NamedTuple):
    token: str = ""  # differs after every run that wrote
    busy: bool = False  # a run is writing, or was killed
    empty_folders: tuple[str, ...] = ()  # there before the first deploy, and so not ours to remove


def all_ledgers() -> str:
    return os.path.join(data_folder(), "deployments")


def ledger_of(omp_folder: str) -> str:
    return os.path.join(all_ledgers(), short_key(os.path.realpath(omp_folder)))


def read_state(ledger: str) -> RunState:
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError, ValueError, TypeError):
        token, busy, empty_folders = json.loads(read_bytes(os.path.join(ledger, "state.json")))
        return RunState(token, busy, tuple(empty_folders))
    return RunState()


def write_state(ledger: str, *, busy: bool, empty_folders: tuple[str, ...]) -> None:
    state = RunState(os.urandom(8).hex(), busy, empty_folders)
    replace_user_file(os.path.join(ledger, "state.json"), json.dumps(state).encode())


def read_written(ledger: str) -> dict[str, str]:
    """By path, the digest of what this machine wrote. Git cannot take this proof away."""
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError, ValueError, TypeError):
        return dict(json.loads(read_bytes(os.path.join(ledger, "written.json"))))
    return {}


def save_written(ledger: str, written: dict[str, str]) -> None:
    replace_user_file(os.path.join(ledger, "written.json"), json.dumps(written).encode())


def locked(ledger: str) -> AbstractContextManager[None]:
    def say_once(seconds: int) -> None:
        if seconds == 1:
            print("waiting for another aiwg run on this deployment", file=sys.stderr)

    os.makedirs(ledger, mode=0o700, exist_ok=True)
    return file_lock(os.path.join(ledger, "lock"), say_once)
