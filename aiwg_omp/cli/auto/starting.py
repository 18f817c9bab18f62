"""`auto start`, `resume`, `retry` and `wait`."""

from typing import Any

import click

from aiwg_omp.cli.auto import details, report
from aiwg_omp.cli.auto.options import (
    cap_options,
    id_argument,
    json_option,
    message_option,
    owner_store,
    positive,
    text,
    wait_option,
)
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.runs import views
from aiwg_omp.runs.actions import control, launch
from aiwg_omp.runs.model import Run
from aiwg_omp.runs.store import Store, runs_folder


@click.command("start", short_help="Start a run, and print its id.")
@click.argument("objective", type=text)
@click.option("--title", metavar="T", type=text, help="For lists, which never show the objective.")
@click.option("--done", metavar="CONDITION", type=text, help="Tells the model when it is done.")
@click.option("--verify", metavar="COMMAND", type=text, help="Run after each turn; must pass.")
@click.option("--protect", metavar="GLOB", type=text, multiple=True, help="Files to leave alone.")
@click.option(
    "--unprotect",
    metavar="[GLOB]",
    type=text,
    multiple=True,
    is_flag=False,
    flag_value="**",
    help="Protected files that the run may change; without GLOB, all.",
)
@click.option("--worktree", is_flag=True, help="Work in a git worktree of the run's own.")
@click.option("--notify", metavar="COMMAND", type=text, help="Run when the run ends or waits.")
@cap_options(defaults=True)
@click.option("--model", metavar="M", type=text, help="provider/id or @role; else OMP's default.")
@click.option("--tools", metavar="A,B", type=text, help="Only these of OMP's built-in tools.")
@click.option("--target", metavar="DIR", type=click.Path(), help="The project, if not this one.")
@wait_option
@json_option
def start(target: str | None, worktree: bool, wait: bool, as_json: bool, **mission: Any) -> int:
    """Start a run in the project's root. It outlives this terminal.

    OBJECTIVE is text, or a deployed prompt with its arguments.

    \b
    Examples:
      aiwg auto start "Fix the failing date test" --verify "pytest -q" --wait
      aiwg auto start "/fix-bug parse.py" --verify "pytest -q" --worktree
    """
    control.refuse_inside_a_run()
    mission = {name: "" if value is None else value for name, value in mission.items()}
    run = launch.new_run(target, **mission)
    with owner_store() as store:
        return _launched(store, launch.start(store, run, in_worktree=worktree), wait, as_json)


@click.command("resume", short_help="Go on with a paused or interrupted run.")
@id_argument
@message_option
@wait_option
@json_option
def resume(run_id: str, message: str | None, wait: bool, as_json: bool) -> int:
    """Go on with a paused or interrupted run, in the same OMP session.

    \b
    Example:
      aiwg auto resume 3fa85f64 --wait
    """
    with owner_store() as store:
        return _launched(store, launch.resume(store, run_id, message or ""), wait, as_json)


@click.command("retry", short_help="Go on with a run that ended short.")
@id_argument
@message_option
@click.option("--model", metavar="M", type=text, help="Go on with this provider/id or @role.")
@cap_options(defaults=False)
@wait_option
@json_option
def retry(
    run_id: str, message: str | None, model: str | None, wait: bool, as_json: bool, **caps: Any
) -> int:
    """Go on with a run that failed, stalled, timed out, was stopped or reached a cap.

    The caps are counted from zero again.

    \b
    Example:
      aiwg auto retry 3fa85f64 --message "Use the staging database" --turn-cap 3
    """
    given = {name: value for name, value in caps.items() if value is not None}
    with owner_store() as store:
        run = launch.retry(store, run_id, given, message or "", model or "")
        return _launched(store, run, wait, as_json)


@click.command("wait", short_help="Wait for a run; exit 0 only if it succeeds.")
@id_argument
@click.option("--timeout", metavar="S", type=positive, help="Give up waiting; the run goes on.")
@json_option
def wait_for(run_id: str, timeout: float | None, as_json: bool) -> int:
    """Wait until a run ends or is interrupted.

    Exits 0 only if the run is verified, or completed without --verify.

    \b
    Example:
      aiwg auto wait 3fa85f64 && git commit --all
    """
    with Store(runs_folder()) as store:
        return _wait(store, run_id, timeout, as_json)


def _launched(store: Store, run: Run, wait: bool, as_json: bool) -> int:
    facts = views.details(store, run.id)
    details.print_start(facts)
    if not as_json:
        say(f"`aiwg auto log {run.id} -f` follows this run:", err=True)
        say(run.id)
    if wait:
        return _wait(store, run.id, None, as_json)
    if as_json:
        say_json(facts)
    return 0


def _wait(store: Store, run_id: str, seconds: float | None, as_json: bool) -> int:
    for _ in views.states_until_end(store, run_id, seconds):
        report.print_state(views.summary(store, run_id), err=True)
    facts = views.details(store, run_id)
    code = 0 if facts["succeeded"] else 1
    if as_json:
        say_json(facts | {"exitCode": code})
    else:
        report.print_state(facts)
    return code


COMMANDS = (start, resume, retry, wait_for)
