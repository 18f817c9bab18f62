"""The ownership table: from what is wanted, recorded and found to one step per path. Pure."""

import os
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from aiwg_omp.build.model import Output
from aiwg_omp.receipts.manifest import Receipt
from aiwg_omp.system.files import digest


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    RECREATE = "restore"  # the file was gone
    DELETE = "delete"
    RECORD = "mend"  # only the receipt changes
    FORGET = "forget"  # the file is gone, and so is the need for it
    HAND_OVER = "release"  # the receipt goes, and the file stays
    KEEP = "keep"  # not ours to touch, and worth a word
    LEAVE = "leave"


class State(StrEnum):
    CURRENT = "current"
    OUTDATED = "outdated"
    EDITED = "edited"
    EDITED_OUTDATED = "edited-and-outdated"
    MISSING = "missing"
    BLOCKED = "blocked"


WRITES = (Action.CREATE, Action.UPDATE, Action.RECREATE)
EDITS = (State.EDITED, State.EDITED_OUTDATED)
LF_HASH = "lfHash"
HAS_MODES = os.name != "nt"  # Windows cannot tell whether a source's file is executable


class Found(NamedTuple):
    digest: str  # empty for what is not a regular file of that name
    twins: tuple[str, ...] = ()  # its digests under the other line endings
    obstacle: str = ""  # what stands in the way, if it is not simply a file

    def matches(self, receipt: Receipt) -> bool:
        exact = receipt["hash"]
        return exact == self.digest or receipt.get(LF_HASH, exact) in self.twins


class Step(NamedTuple):
    path: str
    action: Action
    state: State
    before: Receipt | None
    after: Receipt | None
    found: Found | None = None
    wanted: Output | None = None
    reason: str = ""
    merged: bytes | None = None  # written in place of the wanted bytes, which become its base

    @property
    def changes(self) -> bool:
        return self.action not in (Action.KEEP, Action.LEAVE) or self.before != self.after


def found_as(content: bytes, recorded: Receipt | None) -> Found:
    exact = digest(content)
    if recorded is None or recorded["hash"] == exact:
        return Found(exact)
    return Found(exact, tuple(map(digest, line_ending_variants(content))))


def line_ending_variants(content: bytes) -> tuple[bytes, ...]:
    """Git's line-ending conversion is not an edit. Git never converts a file with a NUL."""
    if b"\0" in content:
        return ()
    unix = content.replace(b"\r\n", b"\n")
    return unix, unix.replace(b"\n", b"\r\n")


def with_lf_hash(receipt: Receipt, content: bytes) -> Receipt:
    """Once git has converted mixed line endings, no conversion back gives the receipt's `hash`."""
    variants = line_ending_variants(content) if b"\r" in content else ()
    is_mixed = variants and content not in variants
    return {**receipt, LF_HASH: digest(variants[0])} if is_mixed else receipt


def true_receipt(
    stored: Receipt | None, claims: Sequence[Receipt], found: Found | None, executable: bool
) -> Receipt | None:
    """After an interrupted run: the latest claim that fits the disk, else what was known."""
    if found is None:
        return stored
    fitting = [claim for claim in reversed(claims) if found.matches(claim)]
    fitting.sort(key=lambda claim: bool(claim.get("executable")) != executable)
    # With no other receipt, a file at a claimed path is ours, edited since.
    return fitting[0] if fitting else stored or claims[0]


def decide(path: str, wanted: Output | None, recorded: Receipt | None, found: Found | None) -> Step:
    action, state, after, reason = _cell(wanted.receipt if wanted else None, recorded, found)
    return Step(path, action, state, recorded, after, found, wanted, reason)


def _cell(
    new: Receipt | None, recorded: Receipt | None, found: Found | None
) -> tuple[Action, State, Receipt | None, str]:
    """The action, the state, the receipt afterwards, and why a file is kept."""
    if found is None:
        if new is None:
            return Action.FORGET if recorded else Action.LEAVE, State.OUTDATED, None, ""
        return Action.RECREATE if recorded else Action.CREATE, State.MISSING, new, ""
    if recorded is None:
        if new is None:
            return Action.LEAVE, State.CURRENT, None, ""
        return Action.KEEP, State.BLOCKED, None, found.obstacle or "not ours"

    if found.matches(recorded):
        if new is None:
            return Action.DELETE, State.OUTDATED, None, ""
        if recorded.get("executable") and not HAS_MODES:
            new = {**new, "executable": True}
        if LF_HASH in recorded and new["hash"] == recorded["hash"]:
            new = {**new, LF_HASH: recorded[LF_HASH]}
        if new == recorded:
            return Action.LEAVE, State.CURRENT, recorded, ""
        same_mode = new.get("executable") == recorded.get("executable")
        if same_mode and new["hash"] == recorded["hash"]:
            return Action.RECORD, State.OUTDATED, new, ""
        if same_mode and found.matches(new):  # git converted the source as well
            return Action.LEAVE, State.CURRENT, recorded, ""
        return Action.UPDATE, State.OUTDATED, new, ""

    edited = found.obstacle or "edited"
    if new is None:
        return Action.KEEP, State.EDITED, recorded, f"{edited}, and no longer wanted"
    if found.matches(new):
        return Action.RECORD, State.OUTDATED, new, ""
    if new["hash"] == recorded["hash"]:
        return Action.KEEP, State.EDITED, recorded, edited
    return Action.KEEP, State.EDITED_OUTDATED, recorded, f"{edited}, and an update waits"


def leave(step: Step, state: State = State.CURRENT) -> Step:
    return step._replace(action=Action.LEAVE, state=state, after=step.before, reason="")


def skill_file_of(path: str, skills: str) -> str | None:
    """The SKILL.md that `path` supports."""
    if not path.startswith(f"{skills}/"):
        return None
    name, _, inner = path[len(skills) + 1 :].partition("/")
    return f"{skills}/{name}/SKILL.md" if inner and inner != "SKILL.md" else None


def follow_skill(step: Step, skill: Step | None) -> Step:
    """A support file shares the fate of its SKILL.md."""
    if skill is None or skill.action != Action.KEEP:
        return step
    if skill.state == State.BLOCKED:  # someone else's skill gets no file of ours
        withheld = step.state in (State.MISSING, State.BLOCKED)
    else:
        withheld = step.action == Action.DELETE
    return leave(step) if withheld else step


def plan_steps(
    wanted: Mapping[str, Output],
    recorded: Mapping[str, Receipt],
    found: Mapping[str, Found],
    skills: str,
) -> dict[str, Step]:
    steps = {
        path: decide(path, wanted.get(path), recorded.get(path), found.get(path))
        for path in sorted(wanted.keys() | recorded.keys())
    }
    if any(step.action == Action.KEEP for step in steps.values()):
        for path, step in steps.items():
            steps[path] = follow_skill(step, steps.get(skill_file_of(path, skills) or ""))
    return steps
