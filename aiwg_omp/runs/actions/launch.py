"""Start a run, or go on with one. Each gives it a new supervisor."""

import os
import subprocess
import sys
import time
from typing import Any

from aiwg_omp.config.location import find_scope, project_folders
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import is_git_root
from aiwg_omp.runs.actions.control import add_message, ready_model, refuse_credential
from aiwg_omp.runs.agent.model_choice import model_asked_for
from aiwg_omp.runs.agent.prompts import refuse_mistyped_prompt
from aiwg_omp.runs.agent.setup import prepare
from aiwg_omp.runs.endings import counted_turns
from aiwg_omp.runs.model import ACTIVE, LIVE, RETRYABLE, Json, Run, State
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.states import current, process_identity, require_state, state_of
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.work.repository import branch_of
from aiwg_omp.runs.work.worktree import in_new_worktree, remove_worktree
from aiwg_omp.system.files import is_within
from aiwg_omp.system.processes import APART

MAX_ACTIVE = 8
POLL_SECONDS = 0.05
# A check that cannot start says so at once. A slow one must not hold up the terminal.
FIRST_CHECK_SECONDS = 10.0


def new_run(target: str | None, title: str, **mission: Any) -> Run:
    """Checks all that can be checked before anything is recorded."""
    project = find_scope("project", target).base
    top = list(project_folders(project))[-1]
    tree = top if is_git_root(top) else project
    if is_within(os.path.realpath(os.path.expanduser("~")), tree):
        raise AiwgError(
            f"{tree} holds your home folder, so a run there would copy your private files",
            "change into a project's folder, or name it with --target",
        )
    run = Run(
        id=os.urandom(4).hex(),
        title=" ".join(title.split()) or f"run in {os.path.basename(project)}",
        project=project,
        tree=tree,
        setup=prepare(project),
        started_at=time.time(),
        **mission,
    )
    refuse_credential(run, " ".join((run.title, run.objective, run.done, run.verify, run.notify)))
    refuse_mistyped_prompt(run)
    return run._replace(model=model_asked_for(run.model, run.setup))


def start(store: Store, run: Run, *, in_worktree: bool) -> Run:
    if in_worktree:
        run = in_new_worktree(run)
    try:
        if in_worktree:
            run = run._replace(setup=prepare(run.project))
        with store.transaction():
            _require_room(store, run)
            run = _next_generation(store, run)
    except BaseException:
        if in_worktree:
            remove_worktree(run)
        raise
    return _spawn(store, run)


def resume(store: Store, typed: str, message: str) -> Run:
    with store.transaction():
        run = store.run(typed)
        if run.request == "pause" and state_of(run) in LIVE:
            add_message(store, run, message)
            return store.put(run._replace(request=""))
    states = (State.PAUSED, State.INTERRUPTED)
    setup = _setup_again(store, require_state(store, run.id, "resume", states))
    with store.transaction():
        run = require_state(store, run.id, "resume", states)
        store.note(run.id, f"resumed; it was {state_of(run).words}")
        add_message(store, run, message)
        run = _next_generation(store, run._replace(setup=setup))
    return _spawn(store, run)


def retry(store: Store, typed: str, caps: Json, message: str, model: str) -> Run:
    """`caps` replace the run's own. Either way they count from now."""
    run = require_state(store, typed, "retry", RETRYABLE)
    setup = _setup_again(store, run)
    model = ready_model(store, run._replace(setup=setup), model) if model else run.model
    with store.transaction():
        run = require_state(store, run.id, "retry", RETRYABLE)
        _require_room(store, run)
        store.note(run.id, f"retried with fresh caps; it had ended with: {run.reason}")
        if model != run.model:
            store.note(run.id, f"handed off from {run.model} to {model}")
        add_message(store, run, message)
        turns = store.turns(run.id)
        run = run._replace(
            setup=setup,
            model=model,
            turns_before=len(counted_turns(turns)),
            cost_before=sum(turn.cost for turn in turns),
            **caps,
        )
        run = _next_generation(store, run)
    return _spawn(store, run)


def _setup_again(store: Store, run: Run) -> Json:
    if not os.path.isdir(run.project):
        raise AiwgError(f"{run.project}: no such folder", "put it back, or start a new run")
    _require_same_branch(store, run)
    return prepare(run.project)


def _require_same_branch(store: Store, run: Run) -> None:
    """On another branch, the check would judge work that is not the run's."""
    turns = store.turns(run.id)
    if not turns:
        return
    recorded = [run.baseline or {}, *(turn.change for turn in turns if turn.change)]
    now = branch_of(run.tree)
    then = recorded[-1].get("branch", now)
    # A turn that was cut short may have made a branch, which no record names yet.
    may_be_its_own = turns[-1].change is None and now not in ("", *recorded[0].get("branches", ()))
    if now != then and not may_be_its_own:
        raise AiwgError(
            f"{run.tree} is on {now or 'a detached HEAD'}, "
            f"but run {run.id} was working on {then or 'a detached HEAD'}",
            "switch back, or start a new run",
        )


def _require_room(store: Store, run: Run) -> None:
    active = [each for each in store.runs() if each.state in ACTIVE]
    for other in (each for each in active if each.tree == run.tree):
        raise AiwgError(
            f"{run.tree} already has a run, {other.id}, which is {state_of(other).words}",
            f"wait for it, run `aiwg auto stop {other.id}`, or start a run with --worktree",
        )
    if len(active) >= MAX_ACTIVE:
        raise AiwgError(
            f"{MAX_ACTIVE} runs are active, which is the limit",
            "`aiwg auto list` shows them; wait for one, or stop one",
        )


def _next_generation(store: Store, run: Run) -> Run:
    """This process stands in as the supervisor until it has started one."""
    cleared = run._replace(
        reason="", request="", question="", answer="", ended_at=None, runtime=None, outage=None
    )
    return store.put(
        cleared._replace(
            state=State.RUNNING,
            generation=run.generation + 1,
            pid=os.getpid(),
            pid_started=process_identity(os.getpid()),
        )
    )


def _spawn(store: Store, run: Run) -> Run:
    """Returns once OMP is ready and the check can start. Raises if the run did not get so far."""
    # -P and this folder keep a project's own modules out of the supervisor.
    command = [sys.executable, "-P", "-X", "utf8", "-m", "aiwg_omp.runs"]
    process = subprocess.Popen(
        [*command, store.folder, run.id, str(run.generation)],
        cwd=store.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **APART,
    )
    record = Record(store, run.id, run.generation)
    record.update(pid=process.pid, pid_started=process_identity(process.pid))
    waited_for_check = 0.0
    while True:
        run, state = current(store, run.id)
        has_turn = store.last_turn(run.id) is not None
        if run.runtime and (has_turn or waited_for_check >= FIRST_CHECK_SECONDS):
            return run
        if state not in LIVE:
            if run.runtime and state not in (State.FAILED, State.INTERRUPTED):
                return run
            raise _did_not_start(run, state)
        time.sleep(POLL_SECONDS)
        if run.runtime:
            waited_for_check += POLL_SECONDS


def _did_not_start(run: Run, state: State) -> AiwgError:
    if state == State.INTERRUPTED:
        reason, hint = "its supervisor is gone", f"run `aiwg auto resume {run.id}`"
    else:
        reason = run.reason
        hint = f"fix that, then run `aiwg auto retry {run.id}`; other options need a new `start`"
    if run.origin:
        hint += f"\nits worktree, {run.tree}, has none of the files that git ignores"
    return AiwgError(f"run {run.id} did not start: {reason}", hint, id=run.id)
