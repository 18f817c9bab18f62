"""`merge` and `restore`: the only plans that touch an edited file. Both save it first."""

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from aiwg_omp.deploy.entries.entry import Entry
from aiwg_omp.deploy.merge_base import base_of
from aiwg_omp.deploy.migrate.handlers import require_working_handlers
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action, State, Step, decide, leave, skill_file_of
from aiwg_omp.deploy.plan import Plan, lost_receipts, steps_for
from aiwg_omp.deploy.status import refresh_plan
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.deploy.writer import changed_just_now
from aiwg_omp.diagnostics import Diagnostic, severity
from aiwg_omp.errors import AiwgError, NotDeployed, near_names
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.files import (
    data_folder,
    digest,
    is_within,
    read_if_present,
    saved_copy_location,
    short_key,
)
from aiwg_omp.system.git import GitFailed, run_git

_MARKER = re.compile(rb"^(?:<{7} yours|\|{7} deployed|>{7} update)", re.MULTILINE)


def steps_named(plan: Plan, typed: Sequence[str]) -> list[Step]:
    """Paths count from the current folder or from the project; a folder names all that it holds."""
    scope = plan.scope
    folders = {step.path.rpartition("/")[0] for step in plan.steps}
    real = {folder: os.path.realpath(scope.locate(folder)) for folder in folders}
    places = {
        step.path: os.path.join(real[step.path.rpartition("/")[0]], os.path.basename(step.path))
        for step in plan.steps
    }
    named: dict[str, Step] = {}
    for text in typed:
        for path in map(os.path.abspath, (os.path.expanduser(text), scope.locate(text))):
            place = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            if steps := [step for step in plan.steps if is_within(places[step.path], place)]:
                if len(steps) > 1:  # a starter is meant to be edited, so no folder stands for it
                    steps = [
                        step for step in steps if not plan.observer.entry(step.path).is_starter
                    ]
                named |= {step.path: step for step in steps}
                break
        else:
            known = [scope.show(step.path) for step in plan.steps]
            raise AiwgError(f"{text}: aiwg deploys nothing there", near_names(text, known))
    return list(named.values())


def plan_restore(plan: Plan, typed: Sequence[str]) -> Plan:
    steps = {step.path: step for step in plan.steps}
    skills = plan.scope.folders[SKILL.name]
    restored = {step.path: _restored(plan, step) for step in steps_named(plan, typed)}
    others = {path for path in steps.keys() - restored if steps[path].state == State.BLOCKED}
    for path, step in steps.items():
        skill = skill_file_of(path, skills) or ""
        if skill in restored and path not in restored and step.wanted and step.found is None:
            restored[path] = _restored(plan, step)  # withheld while the skill was someone else's
        elif path in restored and skill in others:
            raise AiwgError(
                f"{plan.scope.show(skill)} is not ours, so its folder gets no file from us",
                "restore that SKILL.md too",
            )
    return _only(plan, [step for step in restored.values() if step.changes])


def plan_taking_back(plan: Plan) -> Plan:
    """Give a receipt to each file that lost its own. No byte of the operator's is at stake."""
    steps = []
    for step in lost_receipts(plan.observer, plan.steps):
        assert step.wanted and step.found
        receipt = {**step.wanted.receipt, "hash": step.found.digest}
        step = decide(step.path, step.wanted, receipt, step.found)
        steps.append(step if step.changes else step._replace(action=Action.RECORD))
    return _only(plan, steps)


def _restored(plan: Plan, step: Step) -> Step:
    if step.found and step.found.obstacle:
        raise AiwgError(
            f"{plan.scope.show(step.path)} cannot be restored: {step.found.obstacle}",
            "move that aside, then run `aiwg refresh`",
        )
    if step.wanted is None:
        if step.action == Action.KEEP:
            return step._replace(action=Action.DELETE, after=None, reason="")
        return step
    step = decide(step.path, step.wanted, step.before, step.found)
    if step.action != Action.KEEP or step.wanted is None:
        return step
    return step._replace(action=Action.UPDATE, after=step.wanted.receipt, reason="restored")


def joining_plan(scope: Scope) -> Plan:
    """The plan of a refresh, with both sides of each receipt file that is in a git conflict."""
    try:
        return refresh_plan(scope, join_conflicts=True, save_cache=False)
    except NotDeployed:  # the receipts of MCP servers can be in conflict without a deployment
        observer = Observer(survey_scope(scope, join_conflicts=True))
        plan = Plan(observer, steps_for(observer, {}, ()))
        if plan.idle:
            raise
        return plan


def plan_merge(plan: Plan, typed: Sequence[str], favour: str | None) -> Plan:
    """`favour` is the side that wins a conflict: "ours" for the operator's, or "theirs"."""
    merged, problems, drafts = [], [], []
    copies: dict[str, bytes] = {}
    for step in steps_named(plan, typed) if typed else plan.steps:
        shown = plan.scope.show(step.path)
        if typed and step.state == State.BLOCKED:
            problems.append(Diagnostic("cannot-merge", shown, "aiwg never deployed it"))
        in_git_conflict = Diagnostic("git-conflict", shown) in plan.diagnostics
        if step.state != State.EDITED_OUTDATED or step.wanted is None or in_git_conflict:
            continue
        ours, theirs = plan.observer.content(step.path), step.wanted.content()
        base = base_of(plan, step)
        if ours is None or base is None or b"\0" in ours + base + theirs:
            cause = (
                "not text"
                if base is not None
                else "the bytes last deployed are nowhere to be found"
            )
            obstacle = step.found.obstacle if step.found else ""
            problems.append(Diagnostic("cannot-merge", shown, obstacle or cause))
            continue
        content, is_clean = _merge(base, ours, theirs, favour)
        if not is_clean:
            # Named for both sides, so that a resolution never outlives what it resolved.
            key = short_key(digest(base) + digest(ours) + digest(theirs))
            copy = os.path.join(data_folder(), "conflicts", key, os.path.basename(step.path))
            draft = read_if_present(copy)
            if (
                not draft
                or (resolved := _resolution(plan.observer.entry(step.path), draft)) is None
            ):
                if draft:
                    drafts.append(f"the copy of {shown} is not fully resolved yet")
                else:
                    copies[copy] = content
                problems.append(Diagnostic("merge-conflict", shown, f"the copy is {copy}"))
                continue
            content = resolved
        after = step.wanted.receipt
        merged.append(
            step._replace(action=Action.UPDATE, after=after, reason="merged", merged=content)
        )
    plan = _only(plan, merged)
    joined = [f"joined both sides of {plan.scope.show(f)}" for f in sorted(plan.survey.conflicted)]
    return plan._replace(
        diagnostics=(*plan.diagnostics, *problems),
        copies={**plan.copies, **copies},
        notes=(*plan.notes, *joined, *drafts),
    )


def _resolution(entry: Entry, draft: bytes) -> bytes | None:
    """None while the operator's copy of a conflict is not ready to go live."""
    if _MARKER.search(draft):
        return None
    if not entry.is_part:
        return draft
    with suppress(AiwgError):  # a part must still read as exactly one part
        if entry.read(draft) == draft.strip():
            return draft.strip()
    return None


def _merge(base: bytes, ours: bytes, theirs: bytes, favour: str | None) -> tuple[bytes, bool]:
    """The result has the line endings of the operator's file."""
    with tempfile.TemporaryDirectory() as folder:
        sides = {"yours": ours, "deployed": base, "update": theirs}
        for name, content in sides.items():
            with open(os.path.join(folder, name), "wb") as file:
                file.write(content.replace(b"\r\n", b"\n"))
        options = [f"--{favour}"] if favour else ["--diff3"]
        try:
            result, is_clean = run_git("-C", folder, "merge-file", "-p", *options, *sides), True
        except GitFailed as failure:
            if not 0 < failure.status < 128:  # otherwise the number of conflicts
                raise AiwgError(f"git merge-file: {failure.cause}", "check your git") from None
            result, is_clean = failure.output, False
    return (result.replace(b"\n", b"\r\n") if b"\r\n" in ours else result), is_clean


def _only(plan: Plan, chosen: Sequence[Step]) -> Plan:
    """`plan` with nothing to do but `chosen`, saving the operator's text that they replace."""
    by_path = {step.path: step for step in chosen}
    copies, notes = {}, []
    for step in chosen:
        is_ours = step.found and step.before and step.found.matches(step.before)
        if step.found and not is_ours and step.action != Action.RECORD:
            content = plan.observer.content(step.path) or b""
            if digest(content) != step.found.digest:
                raise changed_just_now(plan.scope.show(step.path))
            entry = plan.observer.entry(step.path)
            if entry.is_part:
                content = plan.observer.host(entry.host) or b""
            copy = saved_copy_location(plan.scope.base, entry.host, content)
            copies[copy] = content
            notes.append(f"your version of {plan.scope.show(step.path)} goes to {copy}")
    errors = (each for each in plan.diagnostics if severity(each) == "error")
    replaced = {plan.scope.show(path) for path in by_path}
    plan = plan._replace(
        steps=tuple(by_path.get(step.path) or leave(step, step.state) for step in plan.steps),
        config=None,
        diagnostics=tuple(each for each in errors if each.subject not in replaced),
        notes=tuple(notes),
        copies=copies,
        edits=(),
    )
    require_working_handlers(plan)
    return plan
