"""`auto`: start, steer and look at unattended runs."""

import click

from aiwg_omp.cli.auto import looking, results, starting, steering


@click.group("auto")
def auto_command() -> None:
    """Hand OMP an objective, and supervise it unattended. There is no sandbox.

    \b
    Example:
      aiwg auto start "Make the parser accept CRLF" --verify "pytest -q"
      aiwg auto watch
    """


for module in (starting, looking, steering, results):
    for command in module.COMMANDS:
        auto_command.add_command(command)
