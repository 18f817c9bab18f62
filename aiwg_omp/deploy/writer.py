"""Single changes to the disk. Editors ignore our lock, so each looks once more before it acts."""

import errno
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress

from aiwg_omp.deploy.ownership import Step
from aiwg_omp.deploy.plan import Edit
from aiwg_omp.deploy.state import FOLDER, Survey
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.folders import record_folder
from aiwg_omp.receipts.manifest import MANIFEST
from aiwg_omp.system.filenames import fold
from aiwg_omp.system.files import (
    digest,
    read_bytes,
    read_if_present,
    replace_file,
    temporary_beside,
)

_DISK_FAULTS = (errno.EIO, errno.ENOSPC)


def is_unchanged(scope: Scope, edit: Edit) -> bool:
    return read_if_present(scope.locate(edit.path)) == edit.before


def changed_just_now(shown: str) -> AiwgError:
    return AiwgError(f"{shown} changed just now", "run the command again")


def folders_above(scope: Scope, paths: Iterable[str]) -> set[str]:
    """Those that we may have created: below the scope's base, or from its own folder down."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            if os.path.isabs(path) and not path.startswith(scope.home):
                break
            folders.add(path)
    return folders


class Writer:
    def __init__(self, survey: Survey, spared: Iterable[str]) -> None:
        self.scope = survey.scope
        self._present = {path for path, kind in survey.disk.items() if kind == FOLDER}
        # The survey follows no link, so nothing that it saw lies outside the managed folders.
        own = folders_above(self.scope, [f"{folder}/" for folder in self.scope.managed_folders])
        own.add(record_folder(self.scope))
        self._removable = (self._present | own).difference(spared)
        self._spellings = {fold(folder): folder for folder in self._present}

    def make_folder_for(self, path: str) -> None:
        folder = path.rpartition("/")[0]
        if folder and folder not in self._present:
            if self._spellings:
                self._remove_old_spellings(path)
            os.makedirs(self.scope.locate(folder), exist_ok=True)
            self._present.add(folder)

    def _remove_old_spellings(self, path: str) -> None:
        """On a disk that ignores case, an emptied folder would keep its old name."""
        for folder in sorted(folders_above(self.scope, [path]) - self._present):
            old, location = self._spellings.pop(fold(folder), None), self.scope.locate(folder)
            if (
                old
                and os.path.isdir(location)
                and os.path.samefile(location, self.scope.locate(old))
            ):
                _remove_emptied(location)

    def put(self, step: Step, content: bytes | None) -> bool:
        """Write or delete one file; False if it is no longer what the plan found."""
        location = self.scope.locate(step.path)
        try:
            mode = os.lstat(location).st_mode
        except FileNotFoundError:
            mode = 0
        except NotADirectoryError:
            return False
        if stat.S_ISDIR(mode) and step.found is None and _remove_emptied(location):
            mode = 0
        if mode and not (
            step.found and stat.S_ISREG(mode) and digest(read_bytes(location)) == step.found.digest
        ):
            return False
        if content is None:
            if mode:
                os.unlink(location)
            _remove_bytecode(location)
            return True
        executable = (step.after or {}).get("executable")
        keep_mode = bool(mode) and executable == (step.before or {}).get("executable")
        mode = stat.S_IMODE(mode) if keep_mode else 0o777 if executable else 0o666
        self.make_folder_for(step.path)
        holds_operator_text = step.merged is not None
        replace_file(location, content, mode=mode, keep_mode=keep_mode, sync=holds_operator_text)
        return True

    def edit(self, edit: Edit) -> bool:
        if not is_unchanged(self.scope, edit):
            return False
        # Only a config that the user linked gets here as a link, and it stays one.
        location = os.path.realpath(self.scope.locate(edit.path))
        with suppress(FileNotFoundError):  # the survey does not look beside a link's target
            os.unlink(temporary_beside(location))
        if edit.after is None:
            os.unlink(location)
        elif edit.before is None:
            mode = 0o600 if edit.is_private else 0o666
            replace_file(location, edit.after, mode=mode)
        else:
            mode = stat.S_IMODE(os.stat(location).st_mode)
            replace_file(location, edit.after, mode=mode, keep_mode=True, sync=True)
        return True

    def prune(self, paths: Iterable[str]) -> None:
        """Remove the folders above `paths` that are now empty."""
        for folder in sorted(folders_above(self.scope, paths) & self._removable, reverse=True):
            try:
                os.rmdir(self.scope.locate(folder))
            except OSError as error:
                if error.errno in _DISK_FAULTS:  # otherwise it is not empty, or a link
                    raise


def _remove_bytecode(location: str) -> None:
    """What Python compiled from a script that is now gone would keep its folder from going."""
    folder, name = os.path.split(location)
    cache = os.path.join(folder, "__pycache__")
    if not name.endswith(".py") or os.path.islink(cache):
        return
    with suppress(OSError):  # there is none, or it holds more
        for each in os.listdir(cache):
            if re.fullmatch(rf"{re.escape(name[:-3])}\.[\w-]+(?:\.opt-\d)?\.pyc", each):
                os.unlink(os.path.join(cache, each))
        os.rmdir(cache)


def _remove_emptied(folder: str) -> bool:
    """Remove a folder whose name is needed, unless more than receipt files are left in it."""
    tree = list(os.walk(folder, topdown=False))
    if any(name != MANIFEST for _, _, names in tree for name in names):
        return False
    for parent, _, names in tree:
        for name in names:
            os.unlink(os.path.join(parent, name))
        os.rmdir(parent)
    return True
