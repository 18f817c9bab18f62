"""Paths that differ only in case, which some disks take for one path."""

import os
from collections.abc import Collection, Iterable

from aiwg_omp.deploy.found.model import FOLDER
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.system.filenames import fold


def spelled_as_on_disk(
    observer: Observer, absent: Iterable[str], leaving: Collection[str]
) -> dict[str, str]:
    """For each path whose folder this disk has under another spelling, the path that it gets.

    A folder that empties is made again under its new name. One with the operator's files stays.
    """
    disk, scope = observer.survey.disk, observer.survey.scope
    folders = {fold(path): path for path in disk if disk[path] == FOLDER}
    respelled = {}
    for path in absent:
        folder = path.rpartition("/")[0]
        while folder and folder not in disk:
            twin = folders.get(fold(folder))
            if twin and os.path.isdir(scope.locate(folder)) and not observer.empties(twin, leaving):
                respelled[path] = twin + path.removeprefix(folder)
                break
            folder = folder.rpartition("/")[0]
    return respelled
