"""One look at a deployment: what is on disk, and what its receipts claim."""

import os
import stat
from typing import NamedTuple

from aiwg_omp.deploy.entries.paths import (
    HOME_ENTRIES,
    NESTED_KINDS,
    check_links,
    is_managed,
    is_plain_name,
    server_path,
)
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.journal import JOURNAL, Claims, parse_journal
from aiwg_omp.receipts.manifest import (
    MANIFEST,
    MCP_RECEIPTS,
    Json,
    Receipt,
    conflict_sides,
    damaged,
    parse_receipt_file,
    read_entries,
)
from aiwg_omp.system.files import TEMPORARY, read_bytes

FILE, FOLDER, OTHER = "file", "folder", "other"  # a link is OTHER, and is never followed
_NOT_ENTERED = frozenset({".git", "node_modules", ".venv"})


class Survey(NamedTuple):
    scope: Scope
    disk: dict[str, str]  # the type of every path in the managed folders
    receipts: dict[str, Receipt]  # as the receipt files have them
    foreign: set[str]  # paths that another provider has a receipt for
    documents: dict[str, Json]  # the receipt files themselves
    claims: dict[str, list[Receipt]]  # from an interrupted run, or a receipt file in conflict
    conflicted: set[str]  # those receipt files

    @property
    def paths(self) -> set[str]:
        """Every path that is recorded or claimed."""
        return self.receipts.keys() | self.claims.keys()

    @property
    def interrupted(self) -> bool:
        return f"{self.scope.home}/{JOURNAL}" in self.disk

    @property
    def debris(self) -> list[str]:
        return [path for path in self.disk if path.endswith(TEMPORARY) and _is_temporary(path)]


def _is_temporary(path: str) -> bool:
    return path.rpartition("/")[2] == TEMPORARY


def survey_scope(scope: Scope, *, join_conflicts: bool = False) -> Survey:
    check_links(scope)
    survey = Survey(scope, {}, {}, set(), {}, {}, set())
    _list(survey, scope.home, deep=False)
    for kind, folder in scope.folders.items():
        _list(survey, folder, deep=kind in NESTED_KINDS)
    if scope.is_project:
        for path in ("AIWG.md", "WORKSPACE.md", TEMPORARY):
            if os.path.lexists(location := scope.locate(path)):
                survey.disk[path] = FILE if stat.S_ISREG(os.lstat(location).st_mode) else OTHER

    suffix, servers = f"/{MANIFEST}", f"{scope.home}/{MCP_RECEIPTS}"
    for path in survey.disk:
        if path.endswith(suffix) or path == servers:
            _read_receipts(survey, path, join_conflicts)
    if survey.interrupted:
        for path, receipts in _read_journal(survey).items():
            survey.claims.setdefault(path, []).extend(receipts)
    return survey


def _list(survey: Survey, folder: str, deep: bool) -> None:
    try:
        with os.scandir(survey.scope.locate(folder)) as listing:
            entries = list(listing)
    except FileNotFoundError:
        return
    except NotADirectoryError:
        raise AiwgError(
            f"{survey.scope.show(folder)} cannot be a folder: a file is in the way",
            "move that file aside",
        ) from None
    survey.disk[folder] = FOLDER
    for entry in entries:
        path = f"{folder}/{entry.name}"
        if entry.is_file(follow_symlinks=False):
            survey.disk[path] = FILE
        elif not entry.is_dir(follow_symlinks=False):
            survey.disk[path] = OTHER
        elif deep and entry.name not in _NOT_ENTERED:
            _list(survey, path, deep)
        else:
            survey.disk[path] = FOLDER


def _read_own_file(survey: Survey, path: str) -> bytes:
    if survey.disk[path] != FILE:
        raise damaged(survey.scope.show(path), "not a regular file")
    return read_bytes(survey.scope.locate(path))


def _read_receipts(survey: Survey, file: str, join_conflicts: bool) -> None:
    scope = survey.scope
    shown, folder = scope.show(file), file.rpartition("/")[0]
    content = _read_own_file(survey, file)
    tag = scope.tag if folder == scope.folders["agent"] else ""
    sides = _sides(scope, file, content) if join_conflicts else []
    if sides:
        survey.conflicted.add(file)

    for side in sides or [content]:
        document = parse_receipt_file(side, shown)
        survey.documents[file] = _joined(survey.documents.get(file), document)
        for name, receipt in read_entries(document, shown, tag).items():
            if file.endswith(MCP_RECEIPTS):
                path = server_path(scope, name)
            elif folder == scope.home and scope.is_project and name in HOME_ENTRIES:
                path = HOME_ENTRIES[name]
            elif receipt is not None and not is_plain_name(name):
                raise damaged(shown, f"the entry {name!r} is no file name in its folder")
            elif folder == scope.home:
                continue  # OMP's settings live here; no receipt makes them ours
            else:
                path = f"{folder}/{name}"
            if receipt is None:
                survey.foreign.add(path)
            else:
                survey.receipts[path] = receipt
                if sides:
                    survey.claims.setdefault(path, []).append(receipt)


def _sides(scope: Scope, file: str, content: bytes) -> list[bytes]:
    """Git's index has both sides whole; the markers may cut through the JSON's nesting."""
    if not (from_markers := conflict_sides(content)):
        return []
    from aiwg_omp.system.git import GitFailed, run_git

    try:
        return [run_git("-C", scope.base, "cat-file", "blob", f":{n}:./{file}") for n in (2, 3)]
    except GitFailed:
        return from_markers


def _joined(first: Json | None, second: Json) -> Json:
    if first is None:
        return second
    key = "managed" if "managed" in second else "servers"
    return {**first, **second, key: {**first[key], **second[key]}}


def _read_journal(survey: Survey) -> Claims:
    scope = survey.scope
    path = f"{scope.home}/{JOURNAL}"
    claims = parse_journal(_read_own_file(survey, path), scope.show(path))
    for claimed in claims:
        if not is_managed(scope, claimed):
            raise damaged(scope.show(path), f"{claimed!r} is outside the managed folders")
    return claims
