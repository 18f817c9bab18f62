"""The options of `add`, `deploy` and `use` that are recorded as choices."""

from typing import Any

import click

from aiwg_omp.choices.request import Request
from aiwg_omp.cli.completion import complete_bundles, complete_resources
from aiwg_omp.cli.options import Command, stacked
from aiwg_omp.config.code_kinds import CODE_KINDS
from aiwg_omp.config.model_roles import ROLES

force_option = click.option(
    "--force", is_flag=True, help="Read every source again. Edits are still kept."
)
accept_code_option = click.option(
    "--accept-code", is_flag=True, help="Accept the code that changes when a git pin moves."
)
collision_option = click.option(
    "--on-collision",
    type=click.Choice(["fail", "prefix"]),
    help="`prefix` renames the losers of a name clash.",
)


def choice_options(command: Command) -> Command:
    patterns: dict[str, Any] = {
        "multiple": True,
        "metavar": "GLOB",
        "shell_complete": complete_resources,
    }
    options = [
        click.option(
            "--path", metavar="FOLDER", default="", help="Only this folder of the source."
        ),
        click.option(
            "--skills",
            type=click.Choice(["auto", "listed", "hidden", "none"]),
            metavar="MODE",
            help="listed in the prompt, hidden from it, none, or auto.",
        ),
        click.option(
            "--copy-all/--no-copy-all", default=None, help="List the skills of all sources."
        ),
        click.option("--utils/--no-utils", default=None, help="Let a framework bring the addons."),
        click.option(
            "--only", help="Narrow these sources to `[kind/]name`, or add skills.", **patterns
        ),
        click.option("--exclude", help="Leave out `[[bundle/]kind/]name`.", **patterns),
        click.option(
            "--prefer",
            multiple=True,
            metavar="BUNDLE",
            shell_complete=complete_bundles,
            help="Let this bundle win its name clashes.",
        ),
        *(
            click.option(
                f"--{role}-model", role, metavar="ID", help=f"For agents that ask for {word}."
            )
            for role, word in ROLES.items()
        ),
        click.option(
            "--policy", type=click.Choice(["guard", "none"]), help="Deploy or remove the guard."
        ),
        *(
            click.option(
                f"{kind.flag}/--no-{kind.flag.removeprefix('--')}",
                default=None,
                help=f"Deploy these sources' {kind.name}, which are code.",
            )
            for kind in CODE_KINDS
        ),
        accept_code_option,
        force_option,
    ]
    return stacked(options, command)


def request_from(**choices: Any) -> Request:
    models = {role: model for role in ROLES if (model := choices.pop(role)) is not None}
    if choices["path"] and len(choices["sources"]) != 1:
        raise click.UsageError("--path needs exactly one source")
    return Request(may_start=True, models=models, **choices)
