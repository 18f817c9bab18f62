"""What stands at each path of a plan. Deployed files are always read and hashed."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping

from aiwg_omp.build.model import Output
from aiwg_omp.deploy.entries.entry import Entry
from aiwg_omp.deploy.entries.table import entry_at
from aiwg_omp.deploy.ownership import Found, found_as, true_receipt
from aiwg_omp.deploy.state import FILE, FOLDER, OTHER, Survey
from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.receipts.manifest import MANIFEST, Receipt
from aiwg_omp.system.filenames import fold
from aiwg_omp.system.files import TEMPORARY, read_bytes

_ANY: Receipt = {"hash": ""}


class Observer:
    """Reads each file that we share with the operator once, so that a plan has one view."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.hosts: dict[str, bytes | None] = {}
        self._entries: dict[str, Entry] = {}
        self._placements: dict[str, Mapping[str, object]] = {}

    def entry(self, path: str) -> Entry:
        if path not in self._entries:
            self._entries[path] = entry_at(self.survey.scope, path)
        return self._entries[path]

    def host(self, path: str) -> bytes | None:
        if path not in self.hosts:
            is_file = self.survey.disk.get(path) == FILE
            self.hosts[path] = read_bytes(self.survey.scope.locate(path)) if is_file else None
        return self.hosts[path]

    def placement(self, path: str) -> Mapping[str, object]:
        """What is put around an entry to make room. All entries of a file share that."""
        entry = self.entry(path)
        if entry.host not in self._placements:
            near = (each for each in self.survey.paths if each.startswith(entry.host))
            recorded, _ = self.observe(each for each in near if self.entry(each).host == entry.host)
            receipts = list(recorded.values())
            self._placements[entry.host] = entry.placement(self.host(entry.host), receipts)
        return self._placements[entry.host]

    def content(self, path: str) -> bytes | None:
        return self._content(self.entry(path))

    def _content(self, entry: Entry) -> bytes | None:
        if self.survey.disk.get(entry.host) != FILE:
            return None
        if entry.is_part:
            return entry.read(self.host(entry.host) or b"")
        return read_bytes(self.survey.scope.locate(entry.path))

    def observe(self, paths: Iterable[str]) -> tuple[dict[str, Receipt], dict[str, Found]]:
        """The true receipts of `paths`, and what is found there."""
        survey = self.survey
        recorded, found = {}, {}
        for path in paths:
            receipt, claims = survey.receipts.get(path), survey.claims.get(path)
            entry = self.entry(path)
            kind = survey.disk.get(entry.host)
            if (content := self._content(entry)) is not None:
                found[path] = found_as(content, _ANY if claims else receipt)
            elif kind in (FOLDER, OTHER):
                found[path] = Found("", (), "a folder" if kind == FOLDER else "a link")
            if claims:
                is_file = survey.disk.get(path) == FILE
                mode = os.lstat(survey.scope.locate(path)).st_mode if is_file else 0
                receipt = true_receipt(receipt, claims, found.get(path), bool(mode & stat.S_IXUSR))
            if receipt:
                recorded[path] = receipt
        return recorded, found

    def obstacles(self, absent: Iterable[str], leaving: Collection[str]) -> dict[str, Found]:
        """What keeps a file from being created, once the files in `leaving` are gone."""
        survey = self.survey
        show, disk = survey.scope.show, survey.disk
        staying = {fold(path): path for path in disk if path not in leaving}
        blocked = {}
        for path in absent:
            obstacle = ""
            if path in survey.foreign:
                obstacle = "another tool's receipt claims it"
            elif (twin := staying.get(fold(path), path)) != path:
                obstacle = f"{show(twin)} has the same name"
            folder = path.rpartition("/")[0]
            while folder and not obstacle and disk.get(folder) != FOLDER:
                if disk.get(staying.get(fold(folder), ""), FOLDER) != FOLDER:
                    obstacle = f"{show(folder)} is a link or a file"
                folder = folder.rpartition("/")[0]
            if obstacle:
                blocked[path] = Found("", (), obstacle)
        return blocked

    def empties(self, folder: str, leaving: Collection[str]) -> bool:
        """Whether `folder` goes away with the files in `leaving`."""
        disk, prefix = self.survey.disk, f"{folder}/"
        files = [path for path in disk if path.startswith(prefix) and disk[path] != FOLDER]
        resources = [path for path in files if os.path.basename(path) not in (MANIFEST, TEMPORARY)]
        was_ours = any(path.startswith(prefix) for path in self.survey.paths)
        return was_ours and all(path in leaving for path in resources)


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


def shadowed_paths(survey: Survey, wanted: Mapping[str, Output]) -> dict[str, Found]:
    """OMP keeps one resource per name, so a new file of ours could hide one of theirs."""
    new = {fold(path): path for path in wanted if path not in survey.disk and "#" not in path}
    taken = {}
    for theirs, ours in _namesakes(survey) if new else ():
        if path := new.get(fold(ours)):
            taken[path] = Found("", (), f"{survey.scope.show(theirs)} has the same name")
    return taken


def _namesakes(survey: Survey) -> Iterator[tuple[str, str]]:
    """Each file that is not ours, with the path that we would give a resource of its name."""
    agents, rules, skills = (survey.scope.folders[kind.name] for kind in (AGENT, RULE, SKILL))
    for path, kind in survey.disk.items():
        if kind != FILE or path in survey.receipts or path in survey.claims:
            continue
        folder, _, name = path.rpartition("/")
        if folder == rules and name.endswith(".mdc"):
            yield path, path.removesuffix("c")
        elif folder == agents and name.endswith(".md"):
            yield path, f"{agents}/{_declared_name(survey, path)}.md"
        elif name == "SKILL.md" and folder.rpartition("/")[0] == skills:
            yield path, f"{skills}/{_declared_name(survey, path)}/SKILL.md"


def _declared_name(survey: Survey, path: str) -> str:
    from aiwg_omp.sources.read_facts import read_declared_name  # only a new file needs the parser

    return read_declared_name(survey.scope.locate(path))
