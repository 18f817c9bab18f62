"""The review of an update, as lines or as JSON."""

from collections.abc import Sequence

from aiwg_omp.cli.output import say, say_diff
from aiwg_omp.cli.report import LISTED
from aiwg_omp.deploy.review import Review
from aiwg_omp.deploy.review.changes import Change
from aiwg_omp.deploy.review.pins import Pin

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
            "kind": change.sort,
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
