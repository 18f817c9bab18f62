"""Repeat steps on a folder that may have changed since. Plan all of it first, then write."""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from aiwg_omp.runs.work.listing import with_parents
from aiwg_omp.runs.work.objects import FILE, LINK, PROGRAM, Difference, Entry, Objects
from aiwg_omp.runs.work.snapshots import PLACEHOLDER, placeholder_for
from aiwg_omp.runs.work.steps import Step
from aiwg_omp.system.files import (
    delete_folder,
    is_executable,
    read_bytes,
    replace_file,
    temporary_beside,
)


class File(NamedTuple):
    mode: str
    content: bytes

    @property
    def is_placeholder(self) -> bool:
        return self.content.startswith(PLACEHOLDER)


@dataclass
class Plan:
    folder: str
    files: dict[str, File | None] = field(default_factory=dict)  # None deletes
    conflicts: set[str] = field(default_factory=set)
    already_there: set[str] = field(default_factory=set)  # they need no change


def plan_replay(objects: Objects, folder: str, steps: Iterable[Step], spared: set[str]) -> Plan:
    """`spared` are paths to leave as they are."""
    plan = Plan(folder)
    for step in steps:
        for difference in objects.differences(step.old, step.new):
            if difference.path not in spared:
                _plan_file(objects, plan, difference)
    plan.conflicts |= {path for path in plan.files if plan.files[path] and _is_blocked(plan, path)}
    return plan


def carry_out(plan: Plan, private: set[str], large_files: str = "") -> None:
    """Only the owner may read the `private` files. After a failure, run it again.

    A placeholder is filled from the folder `large_files`.
    """
    for path in (path for path, file in plan.files.items() if file is None):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(plan.folder, path))
        with suppress(OSError):  # this stops at the first folder that is not empty
            for parent in reversed(with_parents(path)[:-1]):
                os.rmdir(os.path.join(plan.folder, parent))
    for path, file in plan.files.items():
        if file:
            allowed = 0o700 if path in private else 0o777
            _write(os.path.join(plan.folder, path), file, os.path.join(large_files, path), allowed)


def _plan_file(objects: Objects, plan: Plan, difference: Difference) -> None:
    path = difference.path
    old, new = _stored(objects, difference.old), _stored(objects, difference.new)
    if path in plan.files:
        here = plan.files[path]
    else:
        is_large = any(file.is_placeholder for file in (old, new) if file)
        here = _on_disk(plan.folder, path, {old, new} if is_large else set())
    if here == new:
        plan.already_there.add(path)
        return
    if here == old:
        plan.files[path] = new
    elif here and old and new and (merged := _merged(objects, here, old, new)):
        if merged != here:
            plan.files[path] = merged
    else:
        plan.conflicts.add(path)


def _merged(objects: Objects, here: File, old: File, new: File) -> File | None:
    if any(file.mode == LINK or file.is_placeholder for file in (here, old, new)):
        return None
    content = objects.merged(here.content, old.content, new.content)
    mode = here.mode if old.mode == new.mode else new.mode
    return None if content is None else File(mode, content)


def _stored(objects: Objects, entry: Entry | None) -> File | None:
    return File(entry.mode, objects.read(entry.blob)) if entry else None


def _on_disk(folder: str, path: str, expected: set[File | None]) -> File | None:
    """A large file is its placeholder, if that is among the `expected` ones."""
    location = os.path.join(folder, path)
    if any(os.path.islink(os.path.join(folder, parent)) for parent in with_parents(path)[:-1]):
        return None
    if os.path.islink(location):
        return File(LINK, os.fsencode(os.readlink(location)))
    if not os.path.isfile(location):
        return None
    facts = os.stat(location)
    if (placeholder := File(FILE, placeholder_for(facts))) in expected:
        return placeholder
    return File(PROGRAM if is_executable(facts) else FILE, read_bytes(location))


def _is_blocked(plan: Plan, path: str) -> bool:
    """Whether a file stands where a folder is needed, or a folder where the file is to go."""
    in_the_way = []
    for parent in with_parents(path)[:-1]:
        location = os.path.join(plan.folder, parent)
        if os.path.islink(location) or os.path.isfile(location):
            return plan.files.get(parent, True) is not None
    location = os.path.join(plan.folder, path)
    if not os.path.islink(location):
        for inner, folders, files in os.walk(location):
            links = [name for name in folders if os.path.islink(os.path.join(inner, name))]
            in_the_way += [os.path.join(inner, name) for name in (*files, *links)]
    relative = (os.path.relpath(each, plan.folder).replace(os.sep, "/") for each in in_the_way)
    return any(plan.files.get(each, True) is not None for each in relative)


def _write(location: str, file: File, large_file: str, allowed: int) -> None:
    if os.path.isdir(location) and not os.path.islink(location):
        delete_folder(location)  # the plan has seen that only empty folders are left in it
    os.makedirs(os.path.dirname(location), exist_ok=True)
    temporary = temporary_beside(location)
    with suppress(FileNotFoundError):
        os.unlink(temporary)
    if file.mode == LINK:
        os.symlink(os.fsdecode(file.content), temporary)
        os.replace(temporary, location)
    elif file.is_placeholder:
        shutil.copy2(large_file, temporary)
        os.replace(temporary, location)
    elif os.path.isfile(location) and not os.path.islink(location):
        mode = stat.S_IMODE(os.stat(location).st_mode) & ~0o111
        if file.mode == PROGRAM:
            mode |= (mode & 0o444) >> 2  # whoever may read it may run it
        replace_file(location, file.content, mode=mode & allowed, keep_mode=True)
    else:
        mode = 0o777 if file.mode == PROGRAM else 0o666
        replace_file(location, file.content, mode=mode & allowed)
