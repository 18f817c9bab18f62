"""`update`: move git pins, and show what that changes."""

from collections.abc import Sequence

import click

from aiwg_omp.choices.pins import Pin, latest_pins
from aiwg_omp.choices.request import Request
from aiwg_omp.cli.choice_options import accept_code_option
from aiwg_omp.cli.completion import complete_bundles
from aiwg_omp.cli.converging import converge
from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import say, say_diff
from aiwg_omp.cli.report import LISTED
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.pipeline import cache_for
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.review import Change, Review, diffs_in, review_of, without_code_to_accept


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
    cache = cache_for(scope)
    config = read_config(scope, cache)
    # Without a config, the plan says what is missing.
    pins, failures = latest_pins(config, sources, scope) if config else ([], [])
    fails_check = check and any(pin.is_behind for pin in pins)
    details: dict[str, object] = {"exitCode": 1} if fails_check else {}

    def show(plan: Plan) -> Plan:
        if "review" not in details:  # a plan is made again if another run wrote meanwhile
            review = review_of(plan, pins, config, cache)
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
    return converge(common, request, approve=show, code_is_shown=True, cache=cache) or int(
        fails_check
    )


COLOURS = {"added": "green", "changed": "yellow", "removed": "red"}


def say_review(review: Review, diffs: Sequence[str], *, in_full: bool) -> None:
    """What gains power is always listed in full."""
    if not review.pins:
        say("No source has a pin to move. To pin a folder, add it as FOLDER@BRANCH.")
    for pin in review.pins:
        say(_pin_line(pin))
    if not any(pin.is_behind for pin in review.pins):
        return
    if review.fault:
        say(f"The old version cannot be read, so everything counts as added: {review.fault}")
    with_bundle = len({change.bundle for change in review.changes}) > 1
    powerful = [change for change in review.changes if change.gains_power]
    others = [change for change in review.changes if not change.gains_power]
    shown = others if in_full else others[:LISTED]
    rest = "Other changes:" if powerful else "Changes, none of which gains power:"
    for heading, changes in (("Gains power:", powerful), (rest, shown)):
        if changes:
            say(heading)
        for change in changes:
            line = _change_line(change, with_bundle)
            say(f"  {line}", label=f"{change.verb:>8}", colour=COLOURS[change.verb])
    if len(shown) < len(others):
        say(f"{'':>8}  and {len(others) - len(shown)} more; -v lists them")
    if review.code_follows:
        say("Code that you allowed changes too, and is shown below.")
    elif not review.changes:
        say("Nothing that you chose has changed.")
    say(_cost_line(review))
    for text in diffs:
        say_diff(text)


def _pin_line(pin: Pin) -> str:
    source = f"{pin.source} ({pin.ref})" if pin.ref else pin.source
    if not pin.is_behind:
        return f"{source}: up to date at {pin.new[:10]}"
    return f"{source}: {pin.old[:10] or 'no pin'} -> {pin.new[:10]}"


def _change_line(change: Change, with_bundle: bool) -> str:
    line = change.subject
    if change.powers:
        line += f": {'; '.join(change.powers)}"
    remarks = [", ".join(change.parts), change.aside, f"in {change.bundle}" if with_bundle else ""]
    if any(remarks):
        line += f" ({'; '.join(filter(None, remarks))})"
    # A line break in a source's text could pass for a line of the review.
    return line.replace("\r", "\\r").replace("\n", "\\n")


def _cost_line(review: Review) -> str:
    before, after = review.tokens_before, review.tokens_after
    if before == after:
        return f"Context cost: still about {after:,} tokens in every request."
    return f"Context cost: about {after:,} tokens in every request ({after - before:+,})."


def review_json(review: Review, diffs: Sequence[str]) -> dict[str, object]:
    changes: list[dict[str, object]] = [
        {
            "change": change.verb,
            "subject": change.subject,
            "kind": change.kind,
            "bundle": change.bundle,
            "gainsPower": change.gains_power,
            "powers": change.powers,
            "parts": change.parts,
            "aside": change.aside,
            "paths": list(change.files),
        }
        for change in review.changes
    ]
    for change, text in zip(changes, diffs, strict=False):
        change["diff"] = text
    return {
        "sources": [pin._asdict() | {"behind": pin.is_behind} for pin in review.pins],
        "changes": changes,
        "tokensBefore": review.tokens_before,
        "tokensAfter": review.tokens_after,
        "fault": review.fault,
    }
