"""The review of an update: the plan at the old pins, compared with the plan at the new ones.

Both are what the sources ask for, so the operator's edits do not show in it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aiwg_omp.choices.request import Request
from aiwg_omp.config.code_kinds import POWERS
from aiwg_omp.deploy.edits.diff import Side, unified_diffs
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.pipeline import plan_deployment
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.review.changes import Change, changes_between
from aiwg_omp.deploy.review.items import Item, items_in
from aiwg_omp.deploy.review.pins import Pin
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.system.cache import Cache


class Review(NamedTuple):
    pins: Sequence[Pin]
    changes: Sequence[Change]  # what gains power comes first
    tokens_before: int  # in every request
    tokens_after: int
    fault: str = ""  # why the old pins cannot be read. Everything then counts as added
    code_follows: bool = False  # the question about changed code lists further changes


class _Version(NamedTuple):
    items: dict[str, Item]
    tokens: int = 0


def review_of(plan: Plan, pins: Sequence[Pin]) -> Review:
    """`plan` is the one at the new pins."""
    if not any(pin.is_behind for pin in pins):
        return Review(pins, [], _tokens(plan), _tokens(plan))
    cache = Cache(plan.scope.locate(plan.scope.home))  # it is never saved
    new = _version(plan, Request(pins={pin.source: pin.new for pin in pins}), cache)
    request, fault = Request(pins={pin.source: pin.old for pin in pins if pin.old}), ""
    try:
        old = _version(plan_deployment(plan.scope, request, cache), request, cache)
    except AiwgError as error:  # a forced push can take a commit away, and only an update helps
        old, fault = _Version({}), error.message
    changes = [_with_what_stays(each, plan) for each in changes_between(old.items, new.items)]
    changes.sort(key=lambda change: (not change.gains_power, not change.is_code, change.verb))
    return Review(pins, changes, old.tokens, new.tokens, fault)


def _version(plan: Plan, request: Request, cache: Cache) -> _Version:
    return _Version(dict(_left_out(plan, request, cache)) | items_in(plan), _tokens(plan))


def _left_out(plan: Plan, request: Request, cache: Cache) -> Iterator[tuple[str, Item]]:
    """`discover` serves a skill that is not copied, and one flag deploys code that has no consent.

    So they are reviewed too, from plans that have them and are never carried out.
    """
    requests = {}
    if plan.contents.skills_not_copied:
        requests["not copied"] = request._replace(skills="listed", on_collision="prefix")
    if consents := [(offer.source, offer.sort.field, offer.bundle) for offer in plan.code.offers]:
        requests["no consent"] = request._replace(consents=consents, on_collision="prefix")
    for aside, wider in requests.items():
        for subject, item in items_in(plan_deployment(plan.scope, wider, cache)).items():
            # Other resources can only be new there because a clash now ends in a prefix.
            if item.is_code or item.sort in (SKILL.name, "file"):
                yield subject, item._replace(aside=aside)


def _tokens(plan: Plan) -> int:
    return sum(each.tokens for each in plan.contents.resources)


def _with_what_stays(change: Change, plan: Plan) -> Change:
    """A file that was edited, or whose new source cannot be read, is not deleted."""
    if change.verb == "removed" and not change.files.keys().isdisjoint(plan.receipts_after):
        return change._replace(aside="its deployed file is kept")
    return change


def without_code_to_accept(review: Review, plan: Plan) -> Review:
    """For a run that goes on to ask about this code, and shows it then."""
    paths = {change.path for change in plan.code.changes if change.sort is not POWERS}
    hooks = {change.subject for change in plan.code.changes if not change.path}
    others = [
        change
        for change in review.changes
        if change.subject.removeprefix("hook ") not in hooks
        and not (change.files and change.files.keys() <= paths)
    ]
    return review._replace(changes=others, code_follows=len(others) < len(review.changes))


def diffs_in(review: Review, plan: Plan) -> list[str]:
    """The text of each change, in their order."""

    def side(name: str, file: Wanted | None) -> Side:
        return Side(name, file.content() if file else None)

    texts = iter(
        unified_diffs(
            (plan.scope.show(path), side("old", old), side("new", new))
            for change in review.changes
            for path, (old, new) in change.files.items()
        )
    )
    return ["".join(next(texts) for _ in change.files) for change in review.changes]
