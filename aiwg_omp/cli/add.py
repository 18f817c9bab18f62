"""`add`: a library at the first command."""

from typing import Any

import click

from aiwg_omp.cli.choice_options import choice_options, request_from
from aiwg_omp.cli.completion import complete_bundles
from aiwg_omp.cli.consent import can_ask
from aiwg_omp.cli.converging import converge
from aiwg_omp.cli.options import PROVIDERS, Common, common_options
from aiwg_omp.cli.output import say
from aiwg_omp.deploy.arrivals import TooCostly, require_fair_cost, require_fair_size
from aiwg_omp.deploy.plan import Plan


@click.command("add")
@click.argument("source", type=click.Path())
@click.argument("bundles", nargs=-1, metavar="[BUNDLE]...", shell_complete=complete_bundles)
@click.option(
    "-y", "--yes", is_flag=True, help="Do not ask about cost or size. It approves no code."
)
@choice_options
@common_options(writes=True)
def add_command(common: Common, source: str, yes: bool, force: bool, **choices: Any) -> int:
    """Add a library to OMP. Where two resources have one name, one gets a prefix.

    SOURCE is owner/repo on GitHub, a git URL, a folder's address from the browser, or a path. Add
    @REF for a branch, tag or commit. Without a BUNDLE, all of the source's bundles are added.
    `.` is this project's own .claude/, .cursor/, .github/ and .opencode/.

    \b
    Examples:
      aiwg add obra/superpowers
      aiwg add wshobson/agents python-development
      aiwg add .
      aiwg add openai/skills --path skills/.curated
    """
    if source in PROVIDERS:
        raise click.UsageError("`add` takes the source first, as in `aiwg add owner/repo`")
    is_approved = yes or common.dry_run

    def approve(plan: Plan) -> Plan:
        nonlocal is_approved
        try:
            if not is_approved:
                require_fair_cost(plan)
            if not is_approved and can_ask(common):
                require_fair_size(plan)
        except TooCostly as question:
            if not can_ask(common):
                raise
            say(question.message[0].upper() + question.message[1:], err=True)
            if not click.confirm("Add all of it?", err=True):
                question.message = "you chose not to add all of it"
                raise
            is_approved = True
        return plan

    request = request_from(sources=[source], on_collision="prefix", **choices)
    asks = can_ask(common) and not (yes or common.dry_run)
    return converge(common, request, force=force, approve=approve, asks_for_consent=asks)
