"""The command line. Each command's module is imported only when that command runs."""

import errno
import os
from collections.abc import Sequence
from importlib import import_module

import click

from aiwg_omp import __version__
from aiwg_omp.cli.output import report_failure
from aiwg_omp.cli.spellings import ALIASES, accept_other_options, in_our_words
from aiwg_omp.errors import AiwgError

# By section of the help: name, module and summary.
COMMANDS = {
    "Deploy": [
        ("add", "add", "Add a library: owner/repo, a URL or a folder."),
        ("deploy", "deploying", "Deploy bundles into OMP."),
        ("use", "deploying", "The same, as AIWG spells it."),
        ("refresh", "deploying", "Bring the deployment up to date, keeping edits."),
        ("update", "update", "Move git sources to their latest commit, with a review."),
        ("remove", "deploying", "Remove a bundle, a source, or the whole deployment."),
    ],
    "Live with edits": [
        ("status", "status", "Show what is outdated, edited or missing."),
        ("diff", "edits", "Show your edits, and what a refresh would bring."),
        ("merge", "edits", "Merge updates into files that you edited."),
        ("restore", "edits", "Take aiwg's version of a file, after saving yours."),
    ],
    "Find resources": [
        ("list", "library.listing", "List the bundles and resources of the sources."),
        ("discover", "library.discover", "Search the sources, deployed or not."),
        ("show", "library.show", "Print a resource or one of its files."),
        ("run", "library.run", "Run the script of a skill."),
    ],
    "Work with OMP": [
        ("doctor", "doctor", "Explain why OMP does not see something."),
        ("lint", "lint", "Check a library of your own for what would not work."),
        ("mcp", "mcp", "Manage MCP servers."),
        ("auto", "auto", "Hand OMP an objective, and supervise it unattended."),
    ],
}
_MODULES = {name: module for rows in COMMANDS.values() for name, module, _ in rows}
# The main help leaves these out.
_MODULES |= {"root": "library.root", "version": "spellings"}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for rows in COMMANDS.values() for name, _, _ in rows]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = ALIASES.get(cmd_name, cmd_name)
        if name not in _MODULES:
            return None
        module = import_module(f"aiwg_omp.cli.{_MODULES[name]}")
        command: click.Command = getattr(module, f"{name}_command")
        accept_other_options(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args and not ctx.resilient_parsing:
            args = in_our_words(args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, rows in COMMANDS.items():
            with formatter.section(section):
                formatter.write_dl([(f"{name:<8}", summary) for name, _, summary in rows])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="aiwg %(version)s")
def aiwg() -> None:
    """Deploy agents, prompts, rules and skills into Oh My Pi (OMP).

    \b
    Example:
      aiwg add obra/superpowers
    """


def main(arguments: Sequence[str]) -> int:
    """The one place where a failure becomes a message and an exit code."""
    try:
        return aiwg.main(list(arguments), standalone_mode=False, obj=arguments) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "aiwg"
        failure, code = AiwgError(error.format_message(), f"see `{command} --help`"), 2
    except click.Abort:
        failure, code = AiwgError("interrupted", "run the command again to finish"), 130
    except AiwgError as error:
        failure, code = error, error.exit_code
    except OSError as error:
        if os.name == "nt" and error.errno == errno.EINVAL and not error.filename:
            return 1  # a closed pipe; click ends as quietly on other systems
        cause = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
        failure, code = AiwgError(cause, "correct that, then run the command again to finish"), 1

    report_failure(failure, code, arguments)
    return code
