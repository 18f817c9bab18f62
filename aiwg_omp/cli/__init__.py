"""The command line. Each command's module is imported only when that command runs."""

from collections.abc import Sequence
from importlib import import_module

import click

from aiwg_omp import __version__
from aiwg_omp.errors import AiwgError, WrongCommand

# By section of the help: name, module and summary.
COMMANDS = {
    "Deploy": [
        ("add", "add", "Add a library: owner/repo, a URL or a folder."),
        ("deploy", "deploying", "Deploy bundles into OMP."),
        ("use", "deploying", "The same, as AIWG spells it."),
        ("refresh", "deploying", "Bring the deployment up to date, keeping edits."),
        ("remove", "deploying", "Remove a bundle, a source, or the whole deployment."),
    ],
    "Live with edits": [
        ("status", "status", "Show what is outdated, edited or missing."),
        ("diff", "edits", "Show your edits, and what a refresh would bring."),
        ("merge", "edits", "Merge updates into files that you edited."),
        ("restore", "edits", "Take aiwg's version of a file, after saving yours."),
    ],
    "Find resources": [
        ("list", "library", "List the bundles and resources of the sources."),
        ("discover", "library", "Search the sources, deployed or not."),
        ("show", "library", "Print a resource or one of its files."),
    ],
    "Work with OMP": [
        ("doctor", "doctor", "Explain why OMP does not see something."),
        ("mcp", "mcp", "Manage MCP servers."),
        ("auto", "auto", "Hand OMP an objective, and supervise it unattended."),
    ],
}
_MODULES = {name: module for rows in COMMANDS.values() for name, module, _ in rows}
# What other installers call these commands.
_GUESSES = {"install": "add", "i": "add", "get": "add", "uninstall": "remove", "rm": "remove"}
_GUESSES |= {"search": "discover", "find": "discover"}
_ALIASES = {"ls": "list", "sync": "refresh"}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        if name not in _MODULES:
            return None
        module = import_module(f"aiwg_omp.cli.{_MODULES[name]}")
        command: click.Command = getattr(module, f"{name}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in _GUESSES and not ctx.resilient_parsing:
            # They may hold a URL's credentials, so such words are not repeated.
            words = [word if "@" not in word or "://" not in word else "URL" for word in args[1:]]
            command = " ".join(["aiwg", _GUESSES[args[0]], *(words or ["SOURCE"])])
            raise WrongCommand(f"there is no command `{args[0]}`", f"run `{command}`")
        return super().resolve_command(ctx, args)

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
        cause = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
        failure, code = AiwgError(cause, "correct that, then run the command again to finish"), 1

    from aiwg_omp.cli.output import report_failure

    report_failure(failure, code, arguments)
    return code
