"""What this user has done with a server entry, kept by the entry's hash in the data folder.

Receipts are committed, so they cannot tell this user's entry from a teammate's.
"""

import os
from enum import StrEnum

from aiwg_omp.system.files import data_folder, replace_user_file, short_key


class Mark(StrEnum):
    OWN = "own"  # this user's registry has held it
    ALLOWED = "allowed"  # injected with --allow-literal


def remember(mark: Mark, entry_hash: str) -> None:
    if not is_marked(mark, entry_hash):
        replace_user_file(_path(mark, entry_hash))


def is_marked(mark: Mark, entry_hash: str) -> bool:
    return os.path.exists(_path(mark, entry_hash))


def _path(mark: Mark, entry_hash: str) -> str:
    return os.path.join(data_folder(), "servers", f"{short_key(entry_hash)}.{mark}")
