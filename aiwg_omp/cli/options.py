"""Options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from aiwg_omp.config.location import find_scope
from aiwg_omp.errors import WrongCommand
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.addresses import add_command_for, looks_like_a_source, without_credentials

PROVIDERS = ("omp", "oh-my-pi")
Command = Callable[..., int | None]


class Common(NamedTuple):
    scope: Scope
    as_json: bool
    verbose: bool
    quiet: bool
    dry_run: bool


def check_provider(_: object, __: object, name: str | None) -> None:
    if name is None or name.lower() in PROVIDERS:
        return
    if name == "pi":
        hint = "`pi` is a separate harness; see `aiwg --help`"
    elif looks_like_a_source(name):
        hint = f"to deploy that source, run `{add_command_for(name)}`"
    else:
        hint = f"for a bundle, run `aiwg use {name}`"
    raise WrongCommand(
        f"`{without_credentials(name)}` is not a provider: aiwg deploys to `omp` alone", hint
    )


def stacked(options: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    """Apply decorators as if they stood above `command` in this order."""
    for option in reversed(options):
        command = option(command)
    return command


def source_option(help_text: str) -> Callable[[Command], Command]:
    metavar = "SOURCE"
    return click.option(
        "--source", "sources", multiple=True, type=click.Path(), metavar=metavar, help=help_text
    )


def common_options(*, writes: bool = False, searches: bool = False) -> Callable[[Command], Command]:
    """Hands the command a `Common` as its first argument."""
    dry_run = click.option("--dry-run", is_flag=True, help="Show the plan; change nothing.")
    options = [
        click.option(
            "--target",
            metavar="DIR",
            type=click.Path(),
            help="The project, instead of the one found here.",
        ),
        click.option(
            "--scope",
            type=click.Choice(["project", "user"]),
            default="project",
            help="`user` means the active OMP profile.",
        ),
        click.option(
            "--provider",
            metavar="omp",
            callback=check_provider,
            expose_value=False,
            help="Accepted for AIWG's sake; always omp.",
        ),
        *([dry_run] if writes else []),
        click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
        click.option("-v", "--verbose", is_flag=True, help="List everything."),
        click.option(
            "-q", "--quiet", is_flag=True, help="Print only errors and what was asked for."
        ),
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_common(*, target: str | None, scope: str, **values: Any) -> int | None:
            if target is not None and scope == "user":
                raise click.UsageError("--target names a project, and --scope user has none")
            flags = [values.pop(name, False) for name in Common._fields[1:]]
            return command(Common(find_scope(scope, target, read_only=searches), *flags), **values)

        return stacked(options, with_common)

    return decorate
