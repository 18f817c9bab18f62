"""AIWG's and other installers' words for what aiwg does. The main help shows none of them."""

import json
from collections.abc import Sequence

import click

from aiwg_omp import __version__
from aiwg_omp.errors import WrongCommand

# These run the command of ours.
ALIASES = {
    "ls": "list",
    "sync": "refresh",
    "regenerate": "refresh",
    "-status": "status",
    "-version": "version",
    "-help": "help",
}
# What other installers call our commands. The rest of the line fits ours.
GUESSES = {
    "add": "install i get",
    "remove": "uninstall rm",
    "discover": "search find",
}
# AIWG's other commands, after the nearest of ours.
NEAREST = {
    "discover PHRASE": "index skills skill catalog build-artifact-index",
    "auto": "ralph ralph-external ralph-status ralph-abort ralph-resume ralph-attach agent-loop "
    "ralph-patterns ralph-extract-patterns ralph-inject-patterns agent-loop-ext mc "
    "mission-control",
    "doctor": "runtime-info steward dev-doctor hook-status",
    "use BUNDLE": "init new -new -deploy-agents -deploy-commands",
    "add SOURCE": "install-plugin marketplace",
    "remove BUNDLE": "uninstall-plugin",
    "list sources": "packages plugin-status",
    "list behaviors": "behavior",
    "list templates": "template",
    "list rules": "rules",
    "list bundles": "addon",
    "lint": "validate validate-metadata",
    "update": "-update upgrade",
    "refresh": "hook-regenerate hook-enable -reinstall",
    "add PATH": "--use-dev --use-stable",
    "auto list": "cost-report cost-history",
    "doctor --json": "metrics-tokens",
    "mcp add": "mcp:install mcp:update",
    "mcp list": "mcp:info",
    # AIWG's text calls these as commands, but they are skills.
    "show skill {word}": "check-traceability codebase-health complexity-gate deploy-gen eval-agent "
    "eval-report eval-workflow find-sources intake-wizard issue-sync link-check "
    "mention-lint mention-report project-health-check regression-check rlm-batch verify-archive "
    "assemble mention-conventions",
    # For these there is none.
    "": "activity-log add-agent add-behavior add-command add-skill add-template baseline "
    "checkpoint chunk cleanup-audit config contribute-start daemon daemon-init doc-sync "
    "execution-mode fanout features feedback hook-disable memory migrate-hook migrate-workspace "
    "nlp ops package-all-plugins package-plugin prefill-cards reproducibility-validate research "
    "rlm-prep rlm-search rlm-status rollback-workspace scaffold-addon scaffold-extension "
    "scaffold-framework schedule sdlc-accelerate serve session setup setup-run setup-validate "
    "snapshot storage team trace-view mcp:serve mcp:profile -migrate-workspace -reset-workspace "
    "-rollback-workspace -wipe-working --persona curator media-curator download-queue toolsmith "
    "validate-mentions wire-mentions",
}
# AIWG's kernel skills ask `discover` for these too. We search none, which is not a usage error.
UNSEARCHED_TYPES = ("schema", "runbook", "decision")

project_local_option = click.option("--project-local", is_flag=True, hidden=True)


def in_our_words(arguments: Sequence[str]) -> list[str]:
    """The command line as aiwg spells it. Raises WrongCommand for a command that we lack."""
    word, *rest = arguments
    word = ALIASES.get(word, word)
    if word == "help":
        return [*(in_our_words(rest) if rest else []), "--help"]
    if ours := _heading_of(word, GUESSES):
        # They may hold a URL's credentials, so such words are not repeated.
        words = [each if "@" not in each or "://" not in each else "URL" for each in rest]
        command = " ".join(["aiwg", ours, *(words or ["SOURCE"])])
        raise WrongCommand(f"there is no command `{word}`", f"run `{command}`")
    for typed in (word, ":".join([word, *rest[:1]])):
        if (ours := _heading_of(typed, NEAREST)) is not None:
            advice = f"the nearest here is `aiwg {ours.format(word=word)}`"
            if not ours:
                advice = "there is none like it here"
            raise WrongCommand(f"`{typed.replace(':', ' ')}` is a command of AIWG; {advice}", "")
    return [word, *rest]


def _heading_of(word: str, table: dict[str, str]) -> str | None:
    return next((heading for heading, words in table.items() if word in words.split()), None)


@click.command("version")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("-v", "--verbose", is_flag=True, expose_value=False, hidden=True)
def version_command(as_json: bool) -> None:
    """Print the version.

    \b
    Example:
      aiwg version
    """
    click.echo(json.dumps({"version": __version__}) if as_json else f"aiwg {__version__}")


def accept_other_options(command: click.Command) -> None:
    """Let each command that has `--scope` take `--user`, and `-y` where it has none of its own."""
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        accept_other_options(inner)
    taken = {word for parameter in command.params for word in parameter.opts}
    if "--scope" not in taken or "--user" in taken:
        return
    click.option(
        "--user", is_flag=True, hidden=True, expose_value=False, is_eager=True, callback=_as_user
    )(command)
    if "-y" not in taken:
        # It approves nothing: code is accepted only by the options that name it.
        click.option("-y", "--yes", is_flag=True, hidden=True, expose_value=False)(command)


def _as_user(context: click.Context, _: object, is_given: bool) -> None:
    if is_given:
        context.default_map = {"scope": "user"}
