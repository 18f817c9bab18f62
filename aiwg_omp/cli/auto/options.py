"""Options that several `auto` commands share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import click

from aiwg_omp.cli.options import Command, stacked
from aiwg_omp.errors import AiwgError
from aiwg_omp.runs.actions.control import refuse_inside_a_run
from aiwg_omp.runs.model import DEFAULT_WAIT_SECONDS
from aiwg_omp.runs.store import Store, runs_folder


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


def complete_ids(_: object, __: object, typed: str) -> list[str]:
    try:
        with Store(runs_folder()) as store:
            return [run.id for run in store.runs() if run.id.startswith(typed)]
    except AiwgError:
        return []


def owner_store() -> Store:
    refuse_inside_a_run()
    return Store(runs_folder(), writes=True)


id_argument = click.argument("run_id", metavar="ID", shell_complete=complete_ids)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
wait_option = click.option("--wait", is_flag=True, help="Stay, and exit as `wait` does.")
message_option = click.option("--message", metavar="TEXT", type=text, help="Tell the model this.")


class _Cap(NamedTuple):
    flag: str
    field: str
    metavar: str
    default: float
    about: str
    kind: object = positive


_CAPS = (
    _Cap("--turn-cap", "turn_cap", "N", 10, "The most turns", click.IntRange(1, 10_000)),
    _Cap("--max-cost", "max_cost", "USD", 10.0, "The most to spend"),
    _Cap("--turn-timeout", "turn_seconds", "S", 600.0, "Seconds for a turn"),
    _Cap("--verify-timeout", "verify_seconds", "S", 600.0, "Seconds for a check"),
    _Cap("--max-wait", "wait_seconds", "S", DEFAULT_WAIT_SECONDS, "Seconds to wait out an outage"),
)


def cap_options(*, defaults: bool) -> Callable[[Command], Command]:
    options = [
        click.option(
            cap.flag,
            cap.field,
            metavar=cap.metavar,
            type=cap.kind,
            default=cap.default if defaults else None,
            help=f"{cap.about}; {cap.default:g}." if defaults else f"{cap.about}.",
        )
        for cap in _CAPS
    ]
    return lambda command: stacked(options, command)
