"""The part of `apply` that saves proof: the receipt files, and the record of their folders."""

import os
from contextlib import suppress

from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.writer import Writer
from aiwg_omp.receipts.folders import ABOUT, ABOUT_TEXT, record_folder
from aiwg_omp.receipts.manifest import Receipt, with_entries
from aiwg_omp.system.files import create_empty, replace_file


def save_receipts(plan: Plan, writer: Writer) -> None:
    """In an order that lets a run stop anywhere without making a copy ours, or our files a copy."""
    survey, scope = plan.survey, plan.scope
    record = record_folder(scope)
    about = f"{record}/{ABOUT}"
    marks = survey.marks_for(plan.receipts_after.items()) if plan.keeps_record else survey.marks
    starts_record = bool(marks) and plan.keeps_record and not survey.has_record
    if starts_record:
        writer.make_folder_for(about)
    # Without the record, new receipts would look like a deployment that is older than it.
    if starts_record and not survey.predates_record:
        replace_file(scope.locate(about), ABOUT_TEXT)

    _save_receipt_files(plan, marks)
    for name in marks - survey.marks:
        create_empty(scope.locate(f"{record}/{name}"))
    for name in survey.marks - marks:
        os.unlink(scope.locate(f"{record}/{name}"))

    # Old receipts count without marks until the record has them all.
    if starts_record and survey.predates_record:
        replace_file(scope.locate(about), ABOUT_TEXT)
    if survey.has_record and not marks:
        os.unlink(scope.locate(about))


def _save_receipt_files(plan: Plan, marks: set[str]) -> None:
    survey, scope = plan.survey, plan.scope
    # A new mark must not vouch for receipts that were copied into its folder.
    changed: dict[str, Receipt | None] = {
        path: None
        for path, copied in survey.copied.items()
        if survey.mark_of(path, copied) in marks
    }
    changed |= {s.path: s.after for s in plan.steps if s.after != survey.receipts.get(s.path)}
    by_file: dict[str, dict[str, Receipt | None]] = {file: {} for file in survey.conflicted}
    for path, receipt in changed.items():
        file, name = plan.observer.entry(path).receipt_place
        by_file.setdefault(file, {})[name] = receipt
    # New files come last: on a disk that ignores case, one may take the place of an old one.
    for file in sorted(by_file, key=lambda file: file not in survey.documents):
        content = with_entries(file, survey.documents.get(file), by_file[file])
        if content is not None:
            replace_file(scope.locate(file), content)
        elif file in survey.documents:
            # Its folder may have made room for a file.
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(scope.locate(file))
