"""`auto list`, `show`, `log` and `watch`."""

from contextlib import suppress

import click

from aiwg_omp.cli.auto import details, report
from aiwg_omp.cli.auto.options import complete_ids, id_argument, json_option
from aiwg_omp.cli.output import say_json
from aiwg_omp.runs import views
from aiwg_omp.runs.log import read_log
from aiwg_omp.runs.store import Store, runs_folder


@click.command("list", short_help="List the runs.")
@json_option
def list_runs(as_json: bool) -> None:
    """List the runs of all your projects, the newest first.

    \b
    Example:
      aiwg auto list --json
    """
    with Store(runs_folder()) as store:
        rows = [views.summary(store, run.id) for run in store.runs()]
    if as_json:
        say_json({"runs": rows})
    else:
        report.print_list(rows)


@click.command("show", short_help="Show a run, and its last turn.")
@id_argument
@click.option("-v", "--verbose", is_flag=True, help="Print every turn in full, with its receipt.")
@json_option
def show(run_id: str, verbose: bool, as_json: bool) -> None:
    """Show a run's mission, its last turn, and why it ended.

    \b
    Example:
      aiwg auto show 3fa85f64
    """
    with Store(runs_folder()) as store:
        facts = views.details(store, run_id)
    if as_json:
        say_json(facts)
    else:
        details.print_details(facts, verbose)


@click.command("log", short_help="Print a run's tool calls and replies.")
@id_argument
@click.option("-f", "--follow", is_flag=True, help="Go on until the run ends or pauses.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each line.")
def log(run_id: str, follow: bool, as_json: bool) -> None:
    """Print a run's turns, tool calls, replies and checks. Ctrl-C leaves the run running.

    \b
    Example:
      aiwg auto log 3fa85f64 -f
    """
    with suppress(KeyboardInterrupt), Store(runs_folder()) as store:
        for event in read_log(store, run_id, follow=follow):
            if as_json:
                say_json(event._asdict(), compact=True)
            else:
                report.print_event(event)


@click.command("watch", short_help="Follow the runs live.")
@click.argument("run_id", metavar="[ID]", required=False, shell_complete=complete_ids)
def watch(run_id: str | None) -> None:
    """Follow the runs live until Ctrl-C, or one run until it ends. The runs are not affected.

    \b
    Example:
      aiwg auto watch
    """
    from aiwg_omp.cli.auto.watch import watch_runs  # only this command needs rich

    watch_runs(run_id)


COMMANDS = (list_runs, show, log, watch)
