"""The deployment's own record of where it wrote receipts, and for whom.

A receipt file travels with its folder when someone copies, moves or renames that. This record
stays in OMP's folder, so it tells our receipts from copies.

Each pair of folder and owner is one empty file, a mark. With lines in one list, two git branches
that each add a skill would conflict.
"""

import re

from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.files import short_key

RECORD = ".aiwg-folders"
ABOUT = "README"  # the record counts only while it has this file
ABOUT_TEXT = b"""\
aiwg keeps an empty file here for each folder and bundle that it wrote receipts for.
A folder without one is a copy, and aiwg leaves it alone. Commit these files.
"""


def record_folder(scope: Scope) -> str:
    return f"{scope.home}/{RECORD}"


def mark_name(scope: Scope, folder: str, owner: str) -> str | None:
    """None for a folder that holds no resources: its receipts stay with the record anyway."""
    for top, kind in scope.managed_folders.items():
        if folder == top or folder.startswith(f"{top}/"):
            # The name does not depend on where the scope lies, so it holds on any machine.
            place = kind + folder.removeprefix(top)
            readable = re.sub(r"[^a-z0-9]+", "-", place.lower())[:48]
            return f"{readable}-{short_key(f'{place}:{owner}')[:12]}"
    return None


def is_mark_name(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9-]+-[0-9a-f]{12}", name))
