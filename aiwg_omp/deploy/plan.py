"""A plan: every step for one deployment. Previews report it, and `apply` carries it out."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from aiwg_omp.build.model import Build, Offer, Output, Project
from aiwg_omp.config.code_kinds import CodeKind
from aiwg_omp.deploy.entries.entry import Change
from aiwg_omp.deploy.entries.paths import tracked_by_git
from aiwg_omp.deploy.observer import Observer, spelled_as_on_disk
from aiwg_omp.deploy.ownership import (
    EDITS,
    WRITES,
    Action,
    Found,
    State,
    Step,
    found_as,
    leave,
    plan_steps,
    skill_file_of,
)
from aiwg_omp.deploy.state import FOLDER, Survey
from aiwg_omp.diagnostics import Diagnostic, severity
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.bases import stored_digests
from aiwg_omp.receipts.ledger import ledger_of, read_written
from aiwg_omp.receipts.manifest import Receipt, conflict_sides
from aiwg_omp.system.files import digest


class Edit(NamedTuple):
    """A change to a file that holds the operator's text too. None means absent."""

    path: str
    before: bytes | None
    after: bytes | None
    parts: tuple[str, ...] = ()  # the steps that it carries out
    is_private: bool = False  # if the file is new, only its user may read it


class CodeChange(NamedTuple):
    """Code that differs, because the pin of its source moves."""

    source: str
    commit: str  # the new pin
    kind: CodeKind
    verb: str  # "added", "changed" or "removed"
    subject: str  # a hook, or the path of a file or a server
    path: str = ""  # of its step. A hook has none


class Plan(NamedTuple):
    observer: Observer
    steps: tuple[Step, ...]
    config: Edit | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    notes: tuple[str, ...] = ()
    final: bool = False  # it ends the deployment
    copies: Mapping[str, bytes] = {}  # to be saved outside the project first, by location
    edits: tuple[Edit, ...] = ()  # to shared files, besides what the steps do to them
    details: Mapping[str, object] = {}  # what a command adds to the plan's JSON
    was_applied: bool = False

    build: Build = Build()
    project: Project | None = None  # with the config's text, what the build was made for
    config_text: bytes | None = None
    new_offers: tuple[Offer, ...] = ()  # code that waits for consent, and was not shown before
    code_changes: tuple[CodeChange, ...] = ()
    is_code_accepted: bool = False  # a plan with such changes is carried out only then

    @property
    def survey(self) -> Survey:
        return self.observer.survey

    @property
    def scope(self) -> Scope:
        return self.survey.scope

    @property
    def idle(self) -> bool:
        survey = self.survey
        unfinished = survey.interrupted or survey.conflicted or survey.debris
        pending = self.config or self.copies or self.edits or unfinished
        return not (pending or any(step.changes for step in self.steps))

    @property
    def receipts_after(self) -> dict[str, Receipt]:
        """A doubtful receipt without a step was judged a copy."""
        survey = self.survey
        receipts = {p: r for p, r in survey.receipts.items() if p not in survey.doubtful}
        steps = {step.path: step.after for step in self.steps}
        return {path: receipt for path, receipt in {**receipts, **steps}.items() if receipt}

    @property
    def keeps_record(self) -> bool:
        """Only a plan that judged every file can start the record of folders for old receipts."""
        survey = self.survey
        if not survey.predates_record:
            return True
        return survey.deployed - survey.doubtful <= {step.path for step in self.steps}

    @property
    def has_work(self) -> bool:
        """Unlike `idle`, this counts the record of folders, which changes nothing for OMP."""
        survey = self.survey
        if not self.idle:
            return True
        if survey.predates_record:
            return self.keeps_record
        return survey.marks != survey.marks_for(survey.receipts.items())

    @property
    def failed(self) -> bool:
        return any(severity(diagnostic) == "error" for diagnostic in self.diagnostics)


def steps_for(
    observer: Observer,
    wanted: Mapping[str, Output],
    among: Collection[str],
    *,
    held: Collection[str] = (),
    shadows: Mapping[str, Found] = {},
) -> tuple[Step, ...]:
    """Steps for `wanted`, and for the recorded paths `among`, which go unless they are wanted.

    Paths in `held` stay as they are. `shadows` are names that the operator's files have.
    """
    survey = observer.survey
    skills = survey.scope.folders[SKILL.name]
    # A doubtful skill is ours only if the choices ask for it.
    spared = {
        path for path in survey.doubtful if (skill_file_of(path, skills) or path) not in wanted
    }
    paths = {*wanted, *among} - spared.difference(held)
    # Whatever else an interrupted run claimed still needs its true receipt saved.
    held = {*held, *(survey.claims.keys() - paths)}
    strays = _stray_code(observer, paths) if among and survey.deployed.issubset(among) else {}
    recorded, found = observer.observe(paths | survey.claims.keys() | strays.keys())
    recorded |= strays

    def decide_all() -> dict[str, Step]:
        steps = plan_steps(wanted, recorded, found, skills)
        return steps | {path: leave(steps[path]) for path in held if path in steps}

    steps = decide_all()
    if taken_back := _proven_by_this_machine(steps.values(), survey.scope):
        recorded |= taken_back
        steps = decide_all()
    if any(step.action in WRITES or step.action == Action.KEEP for step in steps.values()):
        leaving = {path for path, step in steps.items() if step.action == Action.DELETE}
        absent = [path for path in wanted if path not in found and not observer.entry(path).is_part]
        if absent and (respelled := spelled_as_on_disk(observer, absent, leaving)):
            wanted = {respelled.get(path, path): each for path, each in wanted.items()}
            return steps_for(observer, wanted, among, held=held, shadows=shadows)
        # A folder in place of an unwanted file means that the file is gone.
        folders = [path for path in steps if survey.disk.get(path) == FOLDER and path not in held]
        cleared = [f for f in folders if f not in wanted or observer.empties(f, leaving)]
        obstacles = {path: shadows[path] for path in absent if path in shadows}
        obstacles |= observer.obstacles(absent, leaving) if absent else {}
        if obstacles or cleared:
            found = {path: found[path] for path in found if path not in cleared} | obstacles
            steps = decide_all()
    for path in taken_back:
        if steps[path].action == Action.LEAVE and path not in held:
            steps[path] = steps[path]._replace(action=Action.RECORD, state=State.OUTDATED)
    steps |= _still_used(observer, steps.values())
    return tuple(_as_its_type_allows(observer, step) for step in steps.values())


def _proven_by_this_machine(steps: Collection[Step], scope: Scope) -> dict[str, Receipt]:
    """Receipts for the wanted entries that lost theirs, as after `git checkout .` or a stash."""
    if not any(step.state == State.BLOCKED for step in steps):
        return {}
    ledger = ledger_of(scope.locate(scope.home))
    written = read_written(ledger)
    # 0.2.0 kept no such list, but it kept the bytes as merge bases.
    bases = set() if written else stored_digests(ledger)
    return {
        step.path: {**step.wanted.receipt, "hash": step.found.digest}
        for step in steps
        if step.wanted and step.found and step.found.digest and not step.before
        if written.get(step.path) == step.found.digest or step.found.digest in bases
    }


def _stray_code(observer: Observer, known: Collection[str]) -> dict[str, Receipt]:
    """Receipts for the extensions that would run on after git took their consent away."""
    survey, scope = observer.survey, observer.survey.scope
    folder = f"{scope.folders[EXTENSION.name]}/"
    paths = [
        p
        for p in survey.disk
        if p.startswith(folder) and p not in known and p.endswith((".ts", ".js"))
    ]
    written = (
        read_written(ledger_of(scope.locate(scope.home))) if paths and scope.is_project else {}
    )
    ours = [p for p in paths if p in written and digest(observer.content(p) or b"") == written[p]]
    # What someone has committed is theirs to decide about.
    tracked = tracked_by_git(scope, ours) if ours else None
    return {} if tracked is None else {p: {"hash": written[p]} for p in ours if p not in tracked}


def _still_used(observer: Observer, steps: Collection[Step]) -> dict[str, Step]:
    """A text that is kept for its edit keeps the plugin's or the skill's files that it names."""
    scope = observer.survey.scope
    edited = [step for step in steps if step.state in EDITS and step.path.endswith(".md")]
    leaving: dict[str, list[Step]] = {}
    for step in steps if edited else ():
        if step.action == Action.DELETE and (folder := _folder_of_files(step.path, scope)):
            leaving.setdefault(folder, []).append(step)
    changed: dict[str, Step] = {}
    for step in edited if leaving else ():
        text = (observer.content(step.path) or b"").decode(errors="replace")
        for folder in (each for each in leaving if re.search(rf"{re.escape(each)}(?![\w-])", text)):
            changed |= {each.path: leave(each) for each in leaving[folder]}
            step = step._replace(reason=f"it uses {scope.show(folder)}, which stays; {step.reason}")
            changed[step.path] = step
    return changed


def _folder_of_files(path: str, scope: Scope) -> str:
    """The skill or the plugin that `path` is one of the other files of."""
    if skill := skill_file_of(path, scope.folders[SKILL.name]):
        return skill.removesuffix(SKILL.main_file)
    plugin = re.match(rf"{re.escape(scope.plugin_files)}/(?:_[^/]+/)?[^/]+", path)
    return plugin[0] if plugin else ""


def lost_receipts(observer: Observer, steps: Collection[Step]) -> list[Step]:
    """The entries that have no receipt, but hold exactly what aiwg writes or wrote there."""
    lost = []
    for step in steps:
        if step.before or not step.wanted or not step.found or step.found.obstacle:
            continue
        content = observer.content(step.path) or b""
        receipts = filter(None, (step.wanted.receipt, observer.survey.copied.get(step.path)))
        is_ours = any(found_as(content, receipt).matches(receipt) for receipt in receipts)
        if is_ours and not observer.entry(step.path).is_starter:
            lost.append(step)
    return lost


def _as_its_type_allows(observer: Observer, step: Step) -> Step:
    if step.action == Action.LEAVE:
        return step
    entry = observer.entry(step.path)
    if entry.is_starter and step.action in (Action.KEEP, Action.UPDATE, Action.RECORD):
        return leave(step)
    if step.before and step.wanted and (owner := entry.taken_by(step.before, step.wanted.receipt)):
        reason = f"it belongs to {owner}"
        found = Found("", (), reason)
        return Step(
            step.path,
            Action.KEEP,
            State.BLOCKED,
            step.before,
            step.before,
            found,
            step.wanted,
            reason,
        )
    return step


def letting_go(step: Step) -> Step:
    """When the whole deployment ends, what is kept becomes the operator's."""
    reason = step.reason.removesuffix(", and no longer wanted")
    return step._replace(after=None, reason=reason)


def with_placement(observer: Observer, path: str, wanted: Output) -> Output:
    """Add to a receipt what is put around the entry to make room for it in its file."""
    return wanted._replace(receipt={**wanted.receipt, **observer.placement(path)})


def host_edits(plan: Plan) -> list[Edit]:
    """The steps on parts of files, as changes to the files that hold them."""
    observer = plan.observer
    edits = {edit.path: edit for edit in plan.edits}
    by_host: dict[str, list[Change]] = {}
    for step in plan.steps:
        if step.action in (*WRITES, Action.DELETE) and (entry := observer.entry(step.path)).is_part:
            content = (step.merged or step.wanted.content()) if step.wanted else None
            change = Change(step.path, content, step.after or step.before or {})
            by_host.setdefault(entry.host, []).append(change)
    for host, changes in by_host.items():
        entry, before = observer.entry(changes[0].path), observer.host(host)
        edit = edits.get(host) or Edit(host, before, before, (), entry.is_private)
        parts = (*edit.parts, *(change.path for change in changes))
        edits[host] = edit._replace(after=entry.write(edit.after, changes), parts=parts)
    return list(edits.values())


def git_conflicts(observer: Observer, steps: Iterable[Step]) -> list[Diagnostic]:
    """Git's markers are no edit that anyone meant, and OMP would load them."""
    edited = (step for step in steps if step.state in EDITS)
    return [
        Diagnostic("git-conflict", observer.survey.scope.show(step.path))
        for step in edited
        if conflict_sides(observer.content(step.path) or b"")
        and not (step.wanted and conflict_sides(step.wanted.content()))
    ]


def kept_late(step: Step) -> Step:
    """The step, for a path that changed between plan and apply."""
    state = State.EDITED if step.before else State.BLOCKED
    return step._replace(
        action=Action.KEEP, state=state, after=step.before, reason="changed during this run"
    )
