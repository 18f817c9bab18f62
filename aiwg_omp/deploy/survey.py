"""One look at a deployment: what is on disk, and what its receipts say."""

import os
import stat

from aiwg_omp.deploy.entries.file import PROJECT_FILES, is_plain_name
from aiwg_omp.deploy.entries.paths import check_links
from aiwg_omp.deploy.entries.table import is_managed, recorded_path
from aiwg_omp.deploy.state import FILE, FOLDER, OTHER, Survey
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import KINDS, RULE, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.folders import record_folder
from aiwg_omp.receipts.journal import Claims, journal_path, parse_journal
from aiwg_omp.receipts.manifest import (
    conflict_sides,
    damaged,
    is_receipt_file,
    joined,
    owner_of,
    parse_receipt_file,
    read_entries,
)
from aiwg_omp.receipts.paths import home_manifest
from aiwg_omp.system.files import TEMPORARY, read_bytes
from aiwg_omp.system.git import GitFailed, run_git

_NOT_ENTERED = frozenset({".git", "node_modules", ".venv"})


def survey_scope(scope: Scope, *, join_conflicts: bool = False) -> Survey:
    check_links(scope)
    survey = Survey(scope)
    _list(survey, scope.home, deep=False)
    if (record := record_folder(scope)) in survey.disk:
        # In the user scope, a dotfile manager may have put a link there.
        if survey.disk[record] != FOLDER and scope.is_project:
            raise damaged(scope.show(record), "not a folder")
        _list(survey, record, deep=False)
    for folder, kind in scope.managed_folders.items():
        _list(survey, folder, deep=kind not in KINDS or KINDS[kind].has_subfolders)
    if scope.is_project:
        for path in (*PROJECT_FILES.values(), TEMPORARY):
            if path not in survey.disk and os.path.lexists(location := scope.locate(path)):
                survey.disk[path] = FILE if stat.S_ISREG(os.lstat(location).st_mode) else OTHER

    for path in survey.disk:
        if is_receipt_file(path, scope.home):
            _read_receipts(survey, path, join_conflicts)
    if survey.interrupted:
        for path, receipts in _read_journal(survey).items():
            survey.claims.setdefault(path, []).extend(receipts)
    _list_subfolders_of_rules(survey)
    set_copies_aside(survey)
    return survey


def _list_subfolders_of_rules(survey: Survey) -> None:
    """Only AIWG's provider puts rules there, so only those with a receipt are entered."""
    rules = survey.scope.folders[RULE.name]
    inner = (p.removeprefix(f"{rules}/") for p in survey.paths if p.startswith(f"{rules}/"))
    for folder in {f"{rules}/{path.partition('/')[0]}" for path in inner if "/" in path}:
        if survey.disk.get(folder) == FOLDER:
            _list(survey, folder, deep=True)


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
    shown = scope.show(file)
    content = _read_own_file(survey, file)
    tag = scope.tag_in(file.rpartition("/")[0])
    sides = _sides(scope, file, content) if join_conflicts else []
    if sides:
        survey.conflicted.add(file)

    for side in sides or [content]:
        document = parse_receipt_file(side, shown)
        survey.documents[file] = joined(survey.documents.get(file), document)
        for name, receipt in read_entries(document, shown, tag).items():
            path = recorded_path(scope, file, name)
            if path is None:
                if receipt and not (file == home_manifest(scope) and is_plain_name(name)):
                    raise damaged(shown, f"the entry {name!r} is no file name in its folder")
            elif receipt is None:
                survey.foreign.add(path)
            else:
                survey.receipts[path] = receipt
                if sides:
                    survey.claims.setdefault(path, []).append(receipt)


def _sides(scope: Scope, file: str, content: bytes) -> list[bytes]:
    """Git's index has both sides whole; the markers may cut through the JSON's nesting."""
    if not (from_markers := conflict_sides(content)):
        return []
    try:
        return [run_git("-C", scope.base, "cat-file", "blob", f":{n}:./{file}") for n in (2, 3)]
    except GitFailed:
        return from_markers


def _read_journal(survey: Survey) -> Claims:
    scope = survey.scope
    path = journal_path(scope)
    claims = parse_journal(_read_own_file(survey, path), scope.show(path))
    for claimed in claims:
        if not is_managed(scope, claimed):
            raise damaged(scope.show(path), f"{claimed!r} is outside the managed folders")
    return claims


def set_copies_aside(survey: Survey) -> None:
    """Move the receipts that this deployment did not write from `receipts` to `copied`."""
    survey.predates_record = not survey.has_record and _is_deployment(survey)
    if survey.predates_record:
        from aiwg_omp.deploy.migrate import old_receipts  # any newer deployment is spared it

        copied = old_receipts.moved_files(survey)
    else:
        known = {None, *survey.marks}
        copied = [
            p for p, receipt in survey.receipts.items() if survey.mark_of(p, receipt) not in known
        ]
    for path in copied:
        # An interrupted run may have saved a receipt, and not yet its mark.
        if path not in survey.claims:
            survey.copied[path] = survey.receipts.pop(path)
    if survey.predates_record:
        survey.doubtful = old_receipts.skills_from_elsewhere(survey) - survey.claims.keys()


def _is_deployment(survey: Survey) -> bool:
    """Each has a bridge or a block, which no bundle owns. Copied resources alone have neither."""
    skills = f"{survey.scope.folders[SKILL.name]}/"
    return any(
        not owner_of(survey.receipts[path]) and not path.startswith(skills)
        for path in survey.deployed.intersection(survey.receipts)
    )
