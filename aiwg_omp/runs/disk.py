"""A full disk breaks git, SQLite and OMP in many ways, so it is looked for directly."""

import os
import shutil
from contextlib import suppress

from aiwg_omp.system.files import replace_user_file

FULL_BELOW_BYTES = 2 * 1000**2
_RESERVE_BYTES = 256 * 1024


def full_disk(*folders: str) -> str:
    """A sentence about the first folder whose disk is full. Empty if none is."""
    for folder in folders:
        with suppress(OSError):
            if shutil.disk_usage(folder).free < FULL_BELOW_BYTES:
                return f"the disk that holds {folder} is full"
    return ""


def reserve_space(run_folder: str) -> None:
    """Keeps room in which to record that the disk is full."""
    replace_user_file(os.path.join(run_folder, "reserve"), os.urandom(_RESERVE_BYTES))


def release_space(run_folder: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(run_folder, "reserve"))
