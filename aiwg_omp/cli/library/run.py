"""`run skill`."""

import os
import subprocess
import sys

import click

from aiwg_omp.cli.library.shared import open_reporting
from aiwg_omp.cli.options import Common, common_options, source_option
from aiwg_omp.errors import WrongCommand
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.search.scripts import CannotStart, script_of


@click.command("run")
@click.argument("words", nargs=-1, required=True, metavar="skill NAME [-- ARGUMENT...]")
@click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False),
    help="Run it here, and not where the skill says.",
)
@source_option("Look here instead of in the recorded sources.")
@common_options(searches=True)
def run_command(common: Common, words: list[str], cwd: str | None, sources: list[str]) -> None:
    """Run the script that a skill declares. Its output and exit code are this command's.

    \b
    Example:
      aiwg run skill voice-apply -- --input draft.md
    """
    if words[0] != SKILL.name or len(words) < 2:
        raise WrongCommand("aiwg runs only the scripts of skills: use `aiwg run skill NAME`", "")
    _, name, *arguments = words
    if common.as_json:
        raise click.UsageError("the output is the script's; to pass --json to it, put -- first")
    skill = open_reporting(common, sources).find(name, SKILL.name)
    project = common.scope.base if common.scope.is_project else os.getcwd()
    script = script_of(skill, project)
    folder = os.path.abspath(cwd or script.cwd)
    variables = os.environ | script.variables | {"PWD": folder}
    os.chdir(folder)
    sys.stdout.flush()
    try:
        if sys.platform == "win32":  # there `exec` ends us at once, and does not quote arguments
            status = subprocess.call([*script.command, *arguments], env=variables)
            raise click.exceptions.Exit(status)
        # The script takes this process's place, so signals reach it as if it had been typed.
        os.execvpe(script.command[0], [*script.command, *arguments], variables)
    except OSError as error:
        raise CannotStart(
            f"{script.command[0]} cannot be started for {skill.id}: {error.strerror}",
            f"install {script.command[0]}, or put it on the PATH",
        ) from None
