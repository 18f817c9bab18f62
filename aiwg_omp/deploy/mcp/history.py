"""What this user has done with a server entry or a value, kept by its hash in the data folder.

Receipts are committed, so they cannot tell this user's entry from a teammate's.
"""

import os
from enum import StrEnum

from aiwg_omp.system.files import data_folder, replace_user_file, short_key


class Mark(StrEnum):
    OWN = "own"  # this user's registry has held it
    PUBLIC = "public"  # a value that looks like a secret, and is none
    ALLOWED = "allowed"  # the same for all values of an entry, as 0.2.0 stored it


def remember(mark: Mark, hashed: str) -> None:
    if not is_marked(mark, hashed):
        replace_user_file(_path(mark, hashed))


def is_marked(mark: Mark, hashed: str) -> bool:
    return os.path.exists(_path(mark, hashed))


def _path(mark: Mark, hashed: str) -> str:
    return os.path.join(data_folder(), "servers", f"{short_key(hashed)}.{mark}")
