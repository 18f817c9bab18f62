"""A plan: every step for one deployment. Previews report it, and `apply` carries it out."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from aiwg_omp.deploy.entries.block import placement, placement_in, with_block, without_block
from aiwg_omp.deploy.entries.paths import CONTEXT, WORKSPACE, mcp_path, server_name
from aiwg_omp.deploy.found.observe import Observer
from aiwg_omp.deploy.found.survey import FOLDER, Survey
from aiwg_omp.deploy.ownership import WRITES, Action, Found, State, Step, Wanted, leave, plan_steps
from aiwg_omp.diagnostics import Diagnostic, severity
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import conflict_sides


class Edit(NamedTuple):
    """A change to a file that holds the operator's text too. None means absent."""

    path: str
    before: bytes | None
    after: bytes | None
    parts: tuple[str, ...] = ()  # the steps that it carries out


class Plan(NamedTuple):
    observer: Observer
    steps: tuple[Step, ...]
    config: Edit | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    notes: tuple[str, ...] = ()
    counts: Mapping[str, int] = {}  # wanted resources by kind
    undeployed_skills: int = 0
    bundles: Mapping[str, tuple[str, ...]] = {}  # each with the words that name it
    final: bool = False  # it ends the deployment
    copies: Mapping[str, bytes] = {}  # to be saved outside the project first, by location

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
        pending = self.config or self.copies or unfinished
        return not (pending or any(step.changes for step in self.steps))

    @property
    def failed(self) -> bool:
        return any(severity(diagnostic) == "error" for diagnostic in self.diagnostics)


def steps_for(
    observer: Observer,
    wanted: Mapping[str, Wanted],
    among: Collection[str],
    *,
    held: Collection[str] = (),
    shadows: Mapping[str, Found] = {},
) -> tuple[Step, ...]:
    """Steps for `wanted`, and for the recorded paths `among`, which go unless they are wanted.

    Paths in `held` stay as they are. `shadows` are names that the operator's files have.
    """
    survey = observer.survey
    paths = {*wanted, *among}
    # Whatever else an interrupted run claimed still needs its receipt settled.
    held = {*held, *(survey.claims.keys() - paths)}
    recorded, found = observer.observe(paths | survey.claims.keys())

    def decide_all() -> dict[str, Step]:
        steps = plan_steps(wanted, recorded, found, survey.scope.folders["skill"])
        return steps | {path: leave(steps[path]) for path in held if path in steps}

    steps = decide_all()
    if any(step.action in WRITES or step.action == Action.KEEP for step in steps.values()):
        leaving = {path for path, step in steps.items() if step.action == Action.DELETE}
        # A folder in place of an unwanted file means that the file is gone.
        folders = [path for path in steps if survey.disk.get(path) == FOLDER and path not in held]
        cleared = [f for f in folders if f not in wanted or observer.empties(f, leaving)]
        absent = [path for path in wanted if path not in found and not observer.host_of(path)]
        obstacles = {path: shadows[path] for path in absent if path in shadows}
        obstacles |= observer.obstacles(absent, leaving)
        if obstacles or cleared:
            found = {path: found[path] for path in found if path not in cleared} | obstacles
            steps = decide_all()

    if workspace := steps.get(WORKSPACE):
        steps[WORKSPACE] = _created_once(workspace)
    return tuple(steps.values())


def _created_once(step: Step) -> Step:
    """WORKSPACE.md is meant to be edited."""
    if step.action in (Action.KEEP, Action.UPDATE, Action.MEND):
        return leave(step)
    return step


def letting_go(step: Step) -> Step:
    """When the whole deployment ends, what stays behind becomes the operator's."""
    reason = step.reason.removesuffix(", and no longer wanted")
    return step._replace(after=None, reason=reason)


def with_placement(observer: Observer, path: str, wanted: Wanted) -> Wanted:
    """Add to a receipt what was put around the block or entry to make room for it."""
    survey = observer.survey
    if path == CONTEXT:
        recorded, found = observer.observe([path])
        placed = path in recorded and path in found
        extra = placement_in(recorded[path]) if placed else placement(observer.host(path))
    else:
        from aiwg_omp.deploy.entries.server import addition

        observer.content(path)  # refuses a damaged file
        recorded, _ = observer.observe(server_paths(survey))
        host = observer.host(mcp_path(survey.scope))
        known = [receipt.get("added") for receipt in recorded.values()]
        added = known[0] if known and host is not None else addition(host)
        extra = {"added": added} if added else {}
    return wanted._replace(receipt={**wanted.receipt, **extra})


def server_paths(survey: Survey) -> set[str]:
    return {
        path for path in survey.paths if "#" in path and server_name(survey.scope, path) is not None
    }


def host_edits(plan: Plan) -> list[Edit]:
    """The steps on the block and on server entries, as changes to the files that hold them."""
    observer, scope = plan.observer, plan.scope
    by_host: dict[str, list[Step]] = {}
    for step in plan.steps:
        if step.action in (*WRITES, Action.DELETE) and (host := observer.host_of(step.path)):
            by_host.setdefault(host, []).append(step)

    edits = []
    for host, steps in by_host.items():
        before, first = observer.host(host), steps[0]
        receipt = first.after or first.before or {}
        if host != CONTEXT:
            from aiwg_omp.deploy.entries.server import with_servers

            changes = {
                server_name(scope, step.path) or "": step.wanted.content() if step.wanted else None
                for step in steps
            }
            after = with_servers(before, changes, receipt.get("added"))
        elif first.wanted:
            after = with_block(before, first.merged or first.wanted.content())
        else:
            after = without_block(before or b"", receipt)
        edits.append(Edit(host, before, after, tuple(step.path for step in steps)))
    return edits


def git_conflicts(observer: Observer, steps: Iterable[Step]) -> list[Diagnostic]:
    """Git's markers are no edit that anyone meant, and OMP would load them."""
    edited = (step for step in steps if step.state in (State.EDITED, State.EDITED_OUTDATED))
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


def news_in(plan: Plan) -> tuple[Diagnostic, ...]:
    """Errors, and what concerns this run's changes. The rest was said when it was deployed."""
    if plan.idle:
        return tuple(each for each in plan.diagnostics if severity(each) == "error")
    changed = {step.path for step in plan.steps if step.changes}
    known = {step.path for step in plan.steps}

    def is_news(diagnostic: Diagnostic) -> bool:
        kind, _, name = diagnostic.subject.partition("/")
        place = f"{plan.scope.folders.get(kind)}/{name}"
        paths = known.intersection((place, f"{place}.md", f"{place}/SKILL.md"))
        return bool(paths & changed) or not paths

    return tuple(each for each in plan.diagnostics if severity(each) == "error" or is_news(each))
