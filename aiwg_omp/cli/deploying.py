"""`deploy`, `use`, `refresh` and `remove`."""

from typing import Any

import click

from aiwg_omp.choices.request import Request
from aiwg_omp.cli.choice_options import (
    accept_code_option,
    choice_options,
    collision_option,
    force_option,
    request_from,
)
from aiwg_omp.cli.completion import complete_bundles
from aiwg_omp.cli.converging import converge
from aiwg_omp.cli.options import PROVIDERS, Common, check_provider, common_options, source_option
from aiwg_omp.cli.report import carry_out, report, where

add_source_option = source_option("Add a source; `starter` is the built-in one.")


@click.command("deploy")
@click.argument(
    "harness",
    metavar="omp",
    callback=check_provider,
    expose_value=False,
    shell_complete=lambda *_: ["omp"],
)
@click.argument("bundles", nargs=-1, metavar="[BUNDLE]...", shell_complete=complete_bundles)
@add_source_option
@collision_option
@choice_options
@common_options(writes=True)
def deploy_command(common: Common, force: bool, **choices: Any) -> int:
    """Deploy bundles into OMP. Choices add up, and are remembered in .omp/aiwg.yml.

    A first deploy without --source uses $AIWG_ROOT if it is set, else the starter. A new source
    without a BUNDLE gives all of its bundles.

    \b
    Examples:
      aiwg deploy omp
      aiwg deploy omp sdlc --source ~/aiwg --coding-model @default
      aiwg deploy omp --source https://example.com/team/agents.git@v2
    """
    return converge(common, request_from(**choices), force=force)


@click.command("use")
@click.argument(
    "bundles", nargs=-1, required=True, metavar="BUNDLE...", shell_complete=complete_bundles
)
@add_source_option
@collision_option
@choice_options
@common_options(writes=True)
def use_command(common: Common, force: bool, **choices: Any) -> int:
    """Deploy bundles into OMP: AIWG's spelling of `aiwg deploy omp`.

    \b
    Example:
      aiwg use sdlc --provider omp --source ~/aiwg
    """
    return converge(common, request_from(**choices), force=force)


@click.command("refresh")
@click.option("--update", is_flag=True, help="Move git sources to their ref's latest commit.")
@accept_code_option
@force_option
@common_options(writes=True)
def refresh_command(common: Common, update: bool, accept_code: bool, force: bool) -> int:
    """Bring the deployment in line with .omp/aiwg.yml and the sources. Edits are kept.

    \b
    Example:
      aiwg refresh --update --dry-run
    """
    return converge(common, Request(accept_code=accept_code, update=update), force=force)


@click.command("remove")
@click.argument(
    "names",
    nargs=-1,
    required=True,
    metavar="omp|BUNDLE|SOURCE...",
    shell_complete=complete_bundles,
)
@click.option(
    "--keep-files", is_flag=True, help="With `omp`: drop the config and receipts, not the files."
)
@common_options(writes=True)
def remove_command(common: Common, names: tuple[str, ...], keep_files: bool) -> int:
    """Remove bundles or sources, or with `omp` the whole deployment. Edited files stay.

    \b
    Examples:
      aiwg remove writing-quality
      aiwg remove obra/superpowers
      aiwg remove omp
      aiwg remove omp --keep-files
    """
    if names == ("pi",):
        check_provider(None, None, "pi")
    if not set(names) & set(PROVIDERS):
        if keep_files:
            raise click.UsageError("--keep-files is for the whole deployment: `aiwg remove omp`")
        return converge(common, Request(remove=names))
    if len(names) > 1:
        raise click.UsageError("`omp` removes everything; for one bundle, name only that bundle")
    from aiwg_omp.deploy.removal import plan_handover, plan_removal  # a refresh is spared it

    make_plan = plan_handover if keep_files else plan_removal
    plan = carry_out(common, lambda: make_plan(common.scope))
    return report(common, plan, f"Removal from {where(plan)}")
