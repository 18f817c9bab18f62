"""The only writer. A rerun finishes whatever an interrupted run began."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from aiwg_omp.config.location import config_path
from aiwg_omp.deploy.ownership import (
    WRITES,
    Action,
    Step,
    follow_skill,
    skill_file_of,
    with_lf_hash,
)
from aiwg_omp.deploy.plan import Edit, Plan, host_edits, kept_late, letting_go
from aiwg_omp.deploy.state import FOLDER, Survey
from aiwg_omp.deploy.writer import Writer, changed_just_now, folders_above, is_unchanged
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.bases import Pack, keep_only, open_pack, write_pack
from aiwg_omp.receipts.folders import ABOUT, ABOUT_TEXT, record_folder
from aiwg_omp.receipts.journal import Claims, journal_bytes, journal_path
from aiwg_omp.receipts.ledger import read_state, read_written, save_written, write_state
from aiwg_omp.receipts.manifest import Receipt, with_entries
from aiwg_omp.system.files import create_empty, replace_file, replace_user_file
from aiwg_omp.system.progress import tracked


def apply(plan: Plan, ledger: str) -> Plan:
    """Carry out `plan` under the deployment's lock. Returns the plan as it really went."""
    survey, scope = plan.survey, plan.scope
    changing = [step for step in plan.steps if step.changes]
    edits = host_edits(plan)
    journal, record = journal_path(scope), f"{record_folder(scope)}/{ABOUT}"
    touched = {*(step.path for step in changing), *survey.claims, *survey.debris, record}
    _check_writable(scope, [journal, *(plan.observer.entry(path).host for path in touched)])
    if plan.config and not is_unchanged(scope, plan.config):
        raise changed_just_now(scope.show(plan.config.path))

    # All bytes are made before the journal is written, so that a failed render changes nothing.
    # They wait in the pack of merge bases, and not in memory.
    steps = {step.path: step for step in plan.steps}
    pack_path = write_pack(ledger, _render(plan, steps))

    for location, content in plan.copies.items():
        replace_user_file(location, content, sync=True)
    spared = _folders_to_spare(survey, ledger)
    write_state(ledger, busy=True, empty_folders=spared)
    writer = Writer(survey, spared)
    for path in survey.debris:
        os.unlink(scope.locate(path))
    writer.make_folder_for(journal)
    replace_file(scope.locate(journal), journal_bytes(_claims(survey, changing)), sync=True)
    # A new config goes first, so that no receipt stands without one. A changed one goes last, so
    # that a rerun of the command starts from the same choices.
    if plan.config and plan.config.before is None:
        _save_config(writer, plan.config)

    with open_pack(pack_path) as pack:
        _write_files(plan, steps, writer, pack)
    for edit in edits:
        if not writer.edit(edit):
            steps |= {path: kept_late(steps[path]) for path in edit.parts}
    if plan.final:
        steps = {path: letting_go(step) for path, step in steps.items()}
    plan = plan._replace(steps=tuple(steps.values()), was_applied=True)
    save_written(ledger, _written_after(plan, read_written(ledger)))
    save_receipts(plan, writer)
    if survey.predates_record and plan.keeps_record and not plan.final:
        note = f"{scope.show(record_folder(scope))} is new; keep it with the receipts"
        plan = plan._replace(notes=(*plan.notes, note))

    writer.prune(touched)
    os.unlink(scope.locate(journal))
    if plan.config and plan.config.before is not None:
        _save_config(writer, plan.config)
    tops = scope.managed_folders if plan.final else ()
    writer.prune([journal, *(f"{folder}/" for folder in tops)])
    keep_only({receipt["hash"] for receipt in plan.receipts_after.values()}, ledger)
    write_state(ledger, busy=False, empty_folders=spared)
    return plan


def _written_after(plan: Plan, before: dict[str, str]) -> dict[str, str]:
    """An entry stays while its file does, even if git took its receipt away, until we let it go."""
    if plan.final:
        return {}
    survey = plan.survey
    orphans = before.keys() - survey.paths
    written = {
        path: before[path] for path in orphans if plan.observer.entry(path).host in survey.disk
    }
    return written | {path: receipt["hash"] for path, receipt in plan.receipts_after.items()}


def _save_config(writer: Writer, edit: Edit) -> None:
    if not writer.edit(edit):
        raise changed_just_now(writer.scope.show(edit.path))


def _render(plan: Plan, steps: dict[str, Step]) -> Iterator[tuple[str, bytes]]:
    """The digest and bytes of each entry that gets a receipt, which is completed in `steps`."""
    for step in plan.steps:
        is_due = step.changes or step.path in plan.survey.claims
        if not (is_due and step.wanted and step.after) or plan.observer.entry(step.path).is_private:
            continue
        if step.after["hash"] == step.wanted.receipt["hash"]:
            content = step.wanted.content()
            steps[step.path] = step._replace(after=with_lf_hash(step.after, content))
            yield step.wanted.receipt["hash"], content


def _write_files(plan: Plan, steps: dict[str, Step], writer: Writer, pack: Pack) -> None:
    skills = plan.scope.folders[SKILL.name]
    # Deletions make room first, and a SKILL.md decides for its support files.
    queue = sorted(
        (step for step in steps.values() if step.changes or step.path in plan.survey.claims),
        key=lambda step: (step.action != Action.DELETE, not step.path.endswith(SKILL.main_file)),
    )
    for step in tracked(queue, "writing"):
        step = follow_skill(step, steps.get(skill_file_of(step.path, skills) or ""))
        if step.action in (*WRITES, Action.DELETE) and not plan.observer.entry(step.path).is_part:
            content = step.merged
            if content is None and step.after:
                content = pack.get(step.after["hash"])
            if not writer.put(step, content):
                step = kept_late(step)
        steps[step.path] = step


def _claims(survey: Survey, changing: list[Step]) -> Claims:
    """What an earlier interrupted run claimed stays claimed, should this one stop too."""
    claims = {path: list(receipts) for path, receipts in survey.claims.items()}
    for step in changing:
        claims.setdefault(step.path, []).extend(filter(None, (step.before, step.after)))
    return claims


def _folders_to_spare(survey: Survey, ledger: str) -> tuple[str, ...]:
    """Folders that were empty before the first deploy are the operator's."""
    scope, state = survey.scope, read_state(ledger)
    if state.busy or survey.receipts or survey.interrupted or config_path(scope) in survey.disk:
        return state.empty_folders
    known = {path for path, kind in survey.disk.items() if kind == FOLDER}
    known |= folders_above(scope, [f"{folder}/" for folder in scope.managed_folders])
    present = [path for path in sorted(known) if os.path.isdir(scope.locate(path))]
    return tuple(path for path in present if not os.listdir(scope.locate(path)))


def _check_writable(scope: Scope, paths: Iterable[str]) -> None:
    checked = set()
    for path in paths:
        folder = os.path.dirname(scope.locate(path))
        while folder not in checked:
            checked.add(folder)
            if os.access(folder, os.W_OK | os.X_OK):
                break
            if os.path.lexists(folder) and not os.path.isfile(folder):  # a file makes room first
                raise AiwgError(f"{folder}: cannot be written", "make the folder writable")
            folder = os.path.dirname(folder)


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
