"""`update`: move git pins, and show what that changes."""

import click

from aiwg_omp.cli.choice_options import accept_code_option
from aiwg_omp.cli.completion import complete_bundles
from aiwg_omp.cli.converging import converge
from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.review import review_json, say_review
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.review import diffs_in, review_of, without_code_to_accept
from aiwg_omp.deploy.review.pins import latest_pins
from aiwg_omp.deploy.wanted.request import Request
from aiwg_omp.system.cache import Cache


@click.command("update")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...", shell_complete=complete_bundles)
@click.option("--diff", is_flag=True, help="A dry run that also shows the changed text.")
@click.option("--check", is_flag=True, help="A dry run that exits 1 when a pin is behind.")
@accept_code_option
@common_options(writes=True)
def update_command(
    common: Common, sources: tuple[str, ...], diff: bool, check: bool, accept_code: bool
) -> int:
    """Move these git sources, or all, to their ref's latest commit, and show what changes.

    What gains power comes first: an agent's new tools, a rule that is now always on, and code.

    \b
    Examples:
      aiwg update --dry-run
      aiwg update obra/superpowers
    """
    common = common._replace(dry_run=common.dry_run or diff or check)
    scope = common.scope
    config, _ = read_config(scope, Cache(scope.locate(scope.home)))
    # Without a config, the plan says what is missing.
    pins, failures = latest_pins(config, sources, scope) if config else ([], [])
    fails_check = check and any(pin.is_behind for pin in pins)
    details: dict[str, object] = {"exitCode": 1} if fails_check else {}

    def show(plan: Plan) -> Plan:
        if "review" not in details:  # a plan is made again if another run wrote meanwhile
            review = review_of(plan, pins)
            diffs = diffs_in(review, plan) if diff else []
            details["review"] = review_json(review, diffs)
            if not common.as_json and (common.dry_run or not common.quiet):
                if not (common.dry_run or accept_code):
                    review = without_code_to_accept(review, plan)
                say_review(review, diffs, in_full=common.dry_run or common.verbose)
        reported = {each.subject for each in plan.diagnostics if each.code == "source-unreachable"}
        unreported = (each for each in failures if each.subject not in reported)
        return plan._replace(details=details, diagnostics=(*plan.diagnostics, *unreported))

    request = Request(pins={pin.source: pin.new for pin in pins}, accept_code=accept_code)
    return converge(common, request, approve=show, code_is_shown=True) or int(fails_check)
