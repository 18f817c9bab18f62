"""`auto pause`, `stop`, `say`, `approve`, `deny` and `handoff`."""

from collections.abc import Callable

import click

from aiwg_omp.cli.auto import report
from aiwg_omp.cli.auto.options import id_argument, json_option, owner_store, text
from aiwg_omp.cli.output import say_json
from aiwg_omp.runs import views
from aiwg_omp.runs.actions import control
from aiwg_omp.runs.model import Run
from aiwg_omp.runs.store import Store


def _steer(run_id: str, as_json: bool, action: Callable[[Store, str], Run]) -> None:
    with owner_store() as store:
        facts = views.details(store, action(store, run_id).id)
    if as_json:
        say_json(facts)
    else:
        report.print_state(facts)


@click.command("say", short_help="Tell a live run's model something.")
@id_argument
@click.argument("message", metavar="TEXT", type=text)
@json_option
def say(run_id: str, message: str, as_json: bool) -> None:
    """Send the model a message. It reads it after its present step, or when the run is resumed.

    \b
    Example:
      aiwg auto say 3fa85f64 "Leave the public API as it is"
    """
    _steer(run_id, as_json, lambda store, typed: control.say(store, typed, message))


@click.command("pause", short_help="Pause a run when its turn ends.")
@id_argument
@json_option
def pause(run_id: str, as_json: bool) -> None:
    """Pause a run when its turn ends. A paused run holds no process.

    \b
    Example:
      aiwg auto pause 3fa85f64
    """
    _steer(run_id, as_json, control.pause)


@click.command("stop", short_help="Stop a run now.")
@id_argument
@json_option
def stop(run_id: str, as_json: bool) -> None:
    """Interrupt a run now, and end every process that it started. Its changes stay.

    \b
    Example:
      aiwg auto stop 3fa85f64
    """
    _steer(run_id, as_json, control.stop)


@click.command("approve", short_help="Allow the call that a run waits on.")
@id_argument
@json_option
def approve(run_id: str, as_json: bool) -> None:
    """Allow the one tool call that a run waits on. `show` prints it.

    \b
    Example:
      aiwg auto approve 3fa85f64
    """
    _steer(run_id, as_json, lambda store, typed: control.answer(store, typed, "approve"))


@click.command("deny", short_help="Refuse the call that a run waits on.")
@id_argument
@json_option
def deny(run_id: str, as_json: bool) -> None:
    """Refuse the tool call that a run waits on. The run goes on without it.

    \b
    Example:
      aiwg auto deny 3fa85f64
    """
    _steer(run_id, as_json, lambda store, typed: control.answer(store, typed, "deny"))


@click.command("handoff", short_help="Give a paused run another model.")
@id_argument
@click.option("--model", metavar="M", type=text, required=True, help="provider/id or @role.")
@json_option
def handoff(run_id: str, model: str, as_json: bool) -> None:
    """Give a paused run another model, once OMP says that it is ready. Then `resume`.

    \b
    Example:
      aiwg auto handoff 3fa85f64 --model @slow
    """
    _steer(run_id, as_json, lambda store, typed: control.handoff(store, typed, model))


COMMANDS = (say, pause, stop, approve, deny, handoff)
