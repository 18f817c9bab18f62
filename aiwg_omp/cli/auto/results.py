"""`auto diff`, `undo`, `apply`, `rm` and `prune`."""

import sys

import click

from aiwg_omp.cli.auto import report
from aiwg_omp.cli.auto.options import id_argument, json_option, owner_store
from aiwg_omp.cli.output import counted, say, say_json
from aiwg_omp.runs import views
from aiwg_omp.runs.actions import removal, results
from aiwg_omp.runs.store import Store, runs_folder
from aiwg_omp.runs.verdict import listed

turn_option = click.option("--turn", metavar="N", type=click.IntRange(1), help="Only this turn.")
force_option = click.option("--force", is_flag=True, help="Also delete work that was not applied.")
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("diff", short_help="Print a run's edits.")
@id_argument
@turn_option
@json_option
def diff(run_id: str, turn: int | None, as_json: bool) -> None:
    """Print a run's edits, as a patch that `git apply` takes. Your own edits are left out.

    \b
    Example:
      aiwg auto diff 3fa85f64 --turn 2
    """
    with Store(runs_folder()) as store:
        patch = results.diff(store, run_id, turn)
    if as_json:
        say_json({"patch": patch.decode(errors="replace")})
    elif not patch:
        say("No file was changed.", err=True)
    elif sys.stdout.isatty():
        for line in patch.decode(errors="replace").removesuffix("\n").split("\n"):
            say(line.removesuffix("\r"), colour=_PATCH_COLOURS.get(line[:1]))
    else:
        click.echo(patch, nl=False)  # the exact bytes, which no terminal sees


@click.command("undo", short_help="Take a run's changes back.")
@id_argument
@turn_option
@json_option
def undo(run_id: str, turn: int | None, as_json: bool) -> None:
    """Take a run's changes back, and keep what you changed later. A conflict changes nothing.

    \b
    Example:
      aiwg auto undo 3fa85f64
    """
    with owner_store() as store:
        outcome = results.undo(store, run_id, turn)
    _print_outcome(outcome, "restored", "Nothing is left to undo.", as_json)


@click.command("apply", short_help="Bring a worktree run's changes over.")
@id_argument
@json_option
def apply(run_id: str, as_json: bool) -> None:
    """Merge the changes of a --worktree run into your files. A conflict changes nothing.

    \b
    Example:
      aiwg auto wait 3fa85f64 && aiwg auto apply 3fa85f64
    """
    with owner_store() as store:
        outcome = results.apply(store, run_id)
        facts = views.summary(store, outcome.run.id)
    _print_outcome(outcome, "applied", "Nothing is left to apply.", as_json)
    if not facts["succeeded"]:
        report.warn(f"this run's state is {report.state_words(facts)}, so read its changes")


def _print_outcome(outcome: results.Outcome, verb: str, if_nothing: str, as_json: bool) -> None:
    if as_json:
        files = {"written": outcome.written, "deleted": outcome.deleted, "kept": outcome.kept}
        say_json({"id": outcome.run.id, "folder": outcome.folder, **files})
        return
    for word, paths in ((verb, outcome.written), ("deleted", outcome.deleted)):
        for path in paths:
            say(f"  {path}", label=f"{word:>8}", colour="green")
    for path, why in outcome.kept.items():
        say(f"  {path} ({why})", label=f"{'kept':>8}", colour="yellow")
    if count := len(outcome.written) + len(outcome.deleted):
        say(f"Changed {counted(count, 'file')} in {outcome.folder}.")
    else:
        say(if_nothing)
    if outcome.has_commits:
        report.warn("commits were made during the run, and they stay; see `git log`")
    if outcome.staged:
        names = listed(outcome.staged)
        report.warn(f"git still has other versions of {names} staged; see `git diff --cached`")


@click.command("rm", short_help="Delete a run that has ended.")
@id_argument
@force_option
@json_option
def remove(run_id: str, force: bool, as_json: bool) -> None:
    """Delete a run's record, snapshots, transcript and worktree. After that it cannot be undone.

    \b
    Example:
      aiwg auto rm 3fa85f64
    """
    with owner_store() as store:
        run = removal.remove(store, run_id, force=force)
    _print_pruned(removal.Pruned(removed=[run], kept=[]), "removed", as_json)


@click.command("prune", short_help="Delete all runs that have ended.")
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0),
    default=0,
    help="Only those that ended this long ago.",
)
@force_option
@click.option("--dry-run", is_flag=True, help="Name the runs; delete nothing.")
@json_option
def prune(days: int, force: bool, dry_run: bool, as_json: bool) -> None:
    """Do `rm` for each run that has ended, in all your projects.

    \b
    Example:
      aiwg auto prune --older-than 7
    """
    with owner_store() as store:
        pruned = removal.prune(store, days=days, force=force, dry_run=dry_run)
    _print_pruned(pruned, "would remove" if dry_run else "removed", as_json)


def _print_pruned(pruned: removal.Pruned, verb: str, as_json: bool) -> None:
    if as_json:
        say_json({name: [run.id for run in runs] for name, runs in pruned._asdict().items()})
        return
    for run in pruned.removed:
        say(f"  {run.id}  {run.title}", label=verb, colour="green")
    for run in pruned.kept:
        why = "its work was never applied; `apply` it, or add --force"
        say(f"  {run.id}  {run.title} ({why})", label="kept".rjust(len(verb)), colour="yellow")
    if not pruned.removed and not pruned.kept:
        say("There is no run to remove.")


COMMANDS = (diff, undo, apply, remove, prune)
