"""`auto`: start, steer and look at unattended runs."""

import math
import os
import time
from collections.abc import Callable
from typing import Any

import click

from aiwg_omp.cli.auto import report as auto_report
from aiwg_omp.cli.options import Command, stacked
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.config.location import find_scope
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import ancestors, is_git_root
from aiwg_omp.runs import control, views
from aiwg_omp.runs.evidence import UNVERIFIED, VERIFIED
from aiwg_omp.runs.model import ACTIVE, Json, Run, State
from aiwg_omp.runs.store import Store, runs_folder

POLL_SECONDS = 0.1
DEFAULT_TURNS, DEFAULT_DOLLARS, DEFAULT_SECONDS = 10, 10.0, 600.0


def positive(typed: str) -> float:
    if not 0 < float(typed) < math.inf:
        raise ValueError("must be a number above 0")
    return float(typed)


def text(typed: str) -> str:
    """An unset shell variable must not pass for "no check" or "the default model"."""
    if not typed.strip(", \t\r\n"):
        raise ValueError("is empty")
    if typed.encode(errors="replace").decode() != typed:
        raise ValueError("is not UTF-8 text")
    return typed


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
wait_option = click.option("--wait", is_flag=True, help="Stay; exit 0 only if the run completes.")


def _complete_ids(_: object, __: object, typed: str) -> list[str]:
    try:
        with Store(runs_folder()) as store:
            return [run.id for run in store.runs() if run.id.startswith(typed)]
    except AiwgError:
        return []


id_argument = click.argument("run_id", metavar="ID", shell_complete=_complete_ids)


def cap_options(*, defaults: bool) -> Callable[[Command], Command]:
    def option(flag: str, name: str, metavar: str, default: float, about: str) -> Any:
        kind = click.IntRange(1, 10_000) if metavar == "N" else positive
        about += f"; {default:g}." if defaults else "."
        default_value = default if defaults else None
        return click.option(
            flag, name, metavar=metavar, type=kind, default=default_value, help=about
        )

    options = [
        option("--turn-cap", "turn_cap", "N", DEFAULT_TURNS, "The most turns"),
        option("--max-cost", "max_cost", "USD", DEFAULT_DOLLARS, "The most to spend"),
        option("--turn-timeout", "turn_seconds", "S", DEFAULT_SECONDS, "Seconds for a turn"),
        option("--verify-timeout", "verify_seconds", "S", DEFAULT_SECONDS, "Seconds for a check"),
    ]
    return lambda command: stacked(options, command)


@click.group("auto")
def auto_command() -> None:
    """Hand OMP an objective, and supervise it unattended. There is no sandbox.

    \b
    Example:
      aiwg auto start "Make the parser accept CRLF" --verify "pytest -q"
      aiwg auto watch
    """


def _owner_store() -> Store:
    control.refuse_inside_a_run()
    return Store(runs_folder(), writes=True)


def _setup(project: str) -> Json:
    from aiwg_omp.config.policies import configured_policies
    from aiwg_omp.runs.setup import prepare

    return prepare(project, configured_policies(project))


def _setup_again(run: Run) -> Json:
    return _setup(run.project)


@auto_command.command("start", short_help="Start a run, and print its id.")
@click.argument("objective", type=text)
@click.option("--title", metavar="T", type=text, help="For lists, which never show the objective.")
@click.option("--done", metavar="CONDITION", type=text, help="Tells the model when it is done.")
@click.option("--verify", metavar="COMMAND", type=text, help="Run after each turn; must pass.")
@cap_options(defaults=True)
@click.option("--model", metavar="M", type=text, help="provider/id or @role; else OMP's default.")
@click.option("--tools", metavar="A,B", type=text, help="Only these of OMP's built-in tools.")
@click.option("--target", metavar="DIR", type=click.Path(), help="The project, if not this one.")
@wait_option
@json_option
def start(title: str | None, target: str | None, wait: bool, as_json: bool, **mission: Any) -> int:
    """Start a run in the project's root. It outlives this terminal.

    \b
    Example:
      aiwg auto start "Fix the failing date test" --verify "pytest -q" --wait
    """
    mission = {name: value or "" for name, value in mission.items()}
    control.refuse_inside_a_run()
    project = find_scope("project", target).base
    top = list(ancestors(project))[-1]
    run = Run(
        id=os.urandom(4).hex(),
        title=" ".join((title or "").split()) or f"run in {os.path.basename(project)}",
        project=project,
        tree=top if is_git_root(top) else project,
        setup=_setup(project),
        started_at=time.time(),
        **mission,
    )
    with _owner_store() as store:
        return _launched(store, control.start(store, run), wait, as_json)


def _launched(store: Store, run: Run, wait: bool, as_json: bool) -> int:
    if run.runtime is None:
        facts = views.details(store, run.id)
        again = "resume" if facts["state"] == State.INTERRUPTED else "retry"
        hint = f"mend that, then run `aiwg auto {again} {run.id}`"
        hint += "; other options need a new `start`" * (again == "retry")
        raise AiwgError(f"run {run.id} did not start: {facts['reason']}", hint, id=run.id)
    auto_report.print_disclosure(views.disclosure(run), err=True)
    if not as_json:
        say(run.id)
    if wait:
        return _wait(store, run.id, None, as_json)
    if as_json:
        say_json(views.details(store, run.id))
    return 0


def _wait(store: Store, run_id: str, seconds: float | None, as_json: bool) -> int:
    """A paused run may be resumed from elsewhere; an interrupted one will not end by itself."""
    deadline, seen = time.monotonic() + (seconds or math.inf), State.RUNNING
    while (state := views.current(store, run_id)[1]) in ACTIVE and state != State.INTERRUPTED:
        if time.monotonic() > deadline:
            break
        if state != seen:
            seen = state
            auto_report.print_state(views.details(store, run_id), err=True)
        time.sleep(POLL_SECONDS)
    facts = views.details(store, run_id)
    code = int(facts["verdict"] not in (VERIFIED, UNVERIFIED))
    say_json(facts | {"exitCode": code}) if as_json else auto_report.print_state(facts)
    return code


@auto_command.command("wait", short_help="Wait for a run; exit 0 only if it completes.")
@id_argument
@click.option("--timeout", metavar="S", type=positive, help="Give up waiting; the run goes on.")
@json_option
def wait_for(run_id: str, timeout: float | None, as_json: bool) -> int:
    """Wait until a run ends or is interrupted. Exits 0 only if it completed.

    \b
    Example:
      aiwg auto wait 3fa85f64 && git commit --all
    """
    with Store(runs_folder()) as store:
        return _wait(store, run_id, timeout, as_json)


@auto_command.command("list", short_help="List the runs.")
@json_option
def list_runs(as_json: bool) -> None:
    """List the runs of all your projects, the newest first.

    \b
    Example:
      aiwg auto list --json
    """
    with Store(runs_folder()) as store:
        rows = [views.summary(store, run.id) for run in store.runs()]
    say_json({"runs": rows}) if as_json else auto_report.print_list(rows)


@auto_command.command("show", short_help="Show a run, with its evidence.")
@id_argument
@click.option("-v", "--verbose", is_flag=True, help="Print replies and output in full.")
@json_option
def show(run_id: str, verbose: bool, as_json: bool) -> None:
    """Show a run's mission, what it runs with, its evidence and why it ended.

    \b
    Example:
      aiwg auto show 3fa85f64
    """
    with Store(runs_folder()) as store:
        facts = views.details(store, run_id)
    say_json(facts) if as_json else auto_report.print_details(facts, verbose)


@auto_command.command("watch", short_help="Follow the runs live.")
@click.argument("run_id", metavar="[ID]", required=False, shell_complete=_complete_ids)
def watch(run_id: str | None) -> None:
    """Follow the runs live until Ctrl-C, or one run until it ends. The runs are not affected.

    \b
    Example:
      aiwg auto watch
    """
    from aiwg_omp.cli.auto.watch import watch_runs

    watch_runs(run_id)


def _steer(run_id: str, as_json: bool, action: Callable[[Store, str], Run]) -> None:
    with _owner_store() as store:
        facts = views.details(store, action(store, run_id).id)
    say_json(facts) if as_json else auto_report.print_state(facts)


@auto_command.command("pause", short_help="Pause a run when its turn ends.")
@id_argument
@json_option
def pause(run_id: str, as_json: bool) -> None:
    """Pause a run when its turn ends. A paused run holds no process.

    \b
    Example:
      aiwg auto pause 3fa85f64
    """
    _steer(run_id, as_json, control.pause)


@auto_command.command("stop", short_help="Stop a run now.")
@id_argument
@json_option
def stop(run_id: str, as_json: bool) -> None:
    """Interrupt a run now, and end every process that it started. Its changes stay.

    \b
    Example:
      aiwg auto stop 3fa85f64
    """
    _steer(run_id, as_json, control.stop)


@auto_command.command("approve", short_help="Allow the call that a run waits on.")
@id_argument
@json_option
def approve(run_id: str, as_json: bool) -> None:
    """Allow the one tool call that a run waits on. `show` prints it.

    \b
    Example:
      aiwg auto approve 3fa85f64
    """
    _steer(run_id, as_json, lambda store, typed: control.answer(store, typed, "approve"))


@auto_command.command("deny", short_help="Refuse the call that a run waits on.")
@id_argument
@json_option
def deny(run_id: str, as_json: bool) -> None:
    """Refuse the tool call that a run waits on. The run goes on without it.

    \b
    Example:
      aiwg auto deny 3fa85f64
    """
    _steer(run_id, as_json, lambda store, typed: control.answer(store, typed, "deny"))


@auto_command.command("handoff", short_help="Give a paused run another model.")
@id_argument
@click.option("--model", metavar="M", type=text, required=True, help="provider/id or @role.")
@json_option
def handoff(run_id: str, model: str, as_json: bool) -> None:
    """Give a paused run another model, once OMP says that it is ready. Then `resume`.

    \b
    Example:
      aiwg auto handoff 3fa85f64 --model @slow
    """
    _steer(run_id, as_json, lambda store, typed: control.handoff(store, typed, model, _setup_again))


@auto_command.command("resume", short_help="Go on with a paused or interrupted run.")
@id_argument
@wait_option
@json_option
def resume(run_id: str, wait: bool, as_json: bool) -> int:
    """Go on with a paused or interrupted run, in the same OMP session.

    \b
    Example:
      aiwg auto resume 3fa85f64 --wait
    """
    with _owner_store() as store:
        return _launched(store, control.resume(store, run_id, _setup_again), wait, as_json)


@auto_command.command("retry", short_help="Go on with a run that ended short.")
@id_argument
@cap_options(defaults=False)
@wait_option
@json_option
def retry(run_id: str, wait: bool, as_json: bool, **caps: Any) -> int:
    """Go on with a run that failed, timed out, was stopped or reached a cap. The caps start anew.

    \b
    Example:
      aiwg auto retry 3fa85f64 --turn-cap 3
    """
    given = {name: value for name, value in caps.items() if value is not None}
    with _owner_store() as store:
        return _launched(store, control.retry(store, run_id, _setup_again, given), wait, as_json)
