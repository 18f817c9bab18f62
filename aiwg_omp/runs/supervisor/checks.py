"""The owner's check between two snapshots, which show the tree that it passed or failed on."""

from aiwg_omp.runs.model import Ending, Json, Run, State
from aiwg_omp.runs.record import Record, marker_of
from aiwg_omp.runs.redaction import Redactor
from aiwg_omp.runs.verify import ERROR, check_words, verify
from aiwg_omp.runs.work.changes import MAX_FILES
from aiwg_omp.runs.work.protection import first_settings, watched_files
from aiwg_omp.runs.work.snapshots import Snapshots


def run_check(
    record: Record, run: Run, recorded: str, snapshots: Snapshots, redactor: Redactor
) -> Json:
    """`recorded` is the tree that the check is to judge."""
    before = snapshots.take()
    marker = marker_of(run.id, record.generation, "verify")
    check = verify(run, marker, redactor, record.check_in)
    after = snapshots.take()
    spans = ((recorded, before), (before, after))
    changed = sorted({each.path for span in spans for each in snapshots.objects.differences(*span)})
    record.log("check", f"{check_words(check)}: {run.verify}")
    return check | {"tree": before, "treeAfter": after, "changed": changed[:MAX_FILES]}


def run_first_check(record: Record, run: Run, snapshots: Snapshots, redactor: Redactor) -> None:
    """Before the first turn. Raises Ending if the check cannot start."""
    baseline = run.baseline or {}
    check = run_check(record, run, baseline["tree"], snapshots, redactor)
    # A file that the check names and writes itself is its output, and needs no protection.
    now = watched_files(run)
    watched = {
        path: digest for path, digest in baseline["watched"].items() if now.get(path) == digest
    }
    settings = first_settings(run, snapshots)
    record.update(baseline=baseline | {"check": check, "watched": watched, "settings": settings})
    if check["outcome"] == ERROR:
        said = " ".join(check["output"].strip().splitlines()[-2:])[-300:]
        raise Ending(State.FAILED, f"the check cannot start: {said or check_words(check)}")
