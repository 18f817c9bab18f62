"""The commit whose changed code the operator last saw, so that `--accept-code` means that one."""

import os
from contextlib import suppress

from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.files import cache_folder, read_if_present, replace_user_file, short_key


def shown_commit(scope: Scope, source: str) -> str:
    return (read_if_present(_location(scope, source)) or b"").decode(errors="replace")


def remember_shown(scope: Scope, source: str, commit: str) -> None:
    replace_user_file(_location(scope, source), commit.encode())


def forget_shown(scope: Scope, source: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_location(scope, source))


def _location(scope: Scope, source: str) -> str:
    key = short_key(f"{scope.locate(scope.home)}\n{source}")
    return os.path.join(cache_folder(), "shown-code", key)
