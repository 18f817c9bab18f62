"""What the record proves of a run. Every fact that is used here is covered by a digest."""

import os
import shlex
from collections.abc import Sequence

from aiwg_omp.runs.evidence import chain
from aiwg_omp.runs.model import ANSWERED, DONE, Json, Run, State, Turn
from aiwg_omp.runs.verify import PASSED

VERIFIED, UNVERIFIED, UNAVAILABLE = "verified", "unverified", "unavailable"
_NAMED_FILES = 5


def is_finished(run: Run, turn: Turn) -> bool:
    """The model says that it is done, and the check, if there is one, agrees."""
    if turn.status != ANSWERED:
        return False
    if not run.verify:
        return turn.claim == DONE
    # A turn of 0.1.0 keeps its verdict. There, a reply without a status was enough.
    claims = (DONE,) if turn.start_tree else (DONE, "")
    return turn.claim in claims and (turn.verification or {}).get("outcome") == PASSED


def protected_files(turn: Turn) -> list[str]:
    """Those that the run had changed by the end of this turn."""
    return list((turn.change or {}).get("protected", ()))


def files_changed_by(check: Json | None) -> list[str]:
    return list((check or {}).get("changed", ()))


def doubts(run: Run, turn: Turn) -> list[str]:
    """Why a finished turn does not verify the run."""
    if not turn.start_tree:
        return []
    baseline, change, found = run.baseline or {}, turn.change or {}, []
    if paths := protected_files(turn):
        name = shlex.quote(os.path.relpath(os.path.join(run.tree, paths[0]), run.project))
        option = f"--unprotect {name}" if len(paths) == 1 else "--unprotect"
        found.append(
            f"{listed(paths)}: protected, but changed or deleted by the run "
            f"(if that is the task, start the run with {option})"
        )
    if change.get("stashed"):
        found.append("your uncommitted work was put aside; see `git stash list`")
    if paths := files_changed_by(turn.verification):
        found.append(f"{listed(paths)} changed while the check ran, so it proves nothing")
    # A branch that the run made is its own work. One that was there before holds other work.
    branch = change.get("branch", "")
    if branch != baseline.get("branch", branch) and branch in ("", *baseline["branches"]):
        found.append(f"the tree was switched to {branch or 'a detached HEAD'}")
    if not change.get("fileCount"):
        already = (baseline.get("check") or {}).get("outcome") == PASSED
        found.append(
            f"the run changed nothing{', and the check passed before it' if already else ''}"
        )
    return found


def verdict(run: Run, turns: Sequence[Turn]) -> str | None:
    """None unless the run says that it is completed."""
    if run.state != State.COMPLETED:
        return None
    last = {hop.name: hop.facts for hop in chain(run, turns)}
    if not last.get("receipt") or not is_finished(run, turns[-1]):
        return UNAVAILABLE
    if not run.verify:
        return UNVERIFIED
    if not last["change"] or not last["verification"]:
        return UNAVAILABLE
    return UNVERIFIED if doubts(run, turns[-1]) else VERIFIED


def has_succeeded(run: Run, turns: Sequence[Turn]) -> bool:
    """What exit code 0 stands for."""
    if run.verify:
        return verdict(run, turns) == VERIFIED
    return verdict(run, turns) == UNVERIFIED and not protected_files(turns[-1])


def listed(paths: Sequence[str]) -> str:
    names = ", ".join(paths[:_NAMED_FILES])
    return f"{names} and {len(paths) - _NAMED_FILES} more" if len(paths) > _NAMED_FILES else names
