"""Record consent, for the sources that a command names and for no other. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

from aiwg_omp.config.model import LOCAL, SourceChoice
from aiwg_omp.deploy.code.model import EXTENSIONS, SERVERS, SORTS, Sort
from aiwg_omp.deploy.wanted.bundles import find_bundles
from aiwg_omp.deploy.wanted.request import Request
from aiwg_omp.deploy.wanted.sources import Choices
from aiwg_omp.errors import AmbiguousError
from aiwg_omp.sources.catalog import Catalog


def with_consent(
    choices: Choices, catalog: Catalog, request: Request, aimed: Sequence[str]
) -> Choices:
    """`aimed` has the sources that the command is about."""
    result = dict(choices)

    def record(location: str, values: Mapping[str, Any]) -> None:
        result[location] = result[location]._replace(**values)

    for sort in SORTS:
        is_allowed = getattr(request, sort.field)
        if is_allowed is None:
            continue
        if not is_allowed:
            locations = list(aimed or choices)
        elif request.sources or set(request.bundles) - {"all", "*"}:
            locations = _named(aimed, choices, request)
        else:
            locations = _the_only_source(choices, catalog, sort)
        for location in locations:
            record(location, {sort.field: is_allowed})
    for location, field in request.consents:
        record(location, {field: True})
    return result


def _named(aimed: Sequence[str], choices: Choices, request: Request) -> list[str]:
    """A plugin from another repository may have come only because a named one depends on it."""
    if not request.bundles:
        return list(aimed[: len(request.sources)])
    words = [word.lower().rpartition("/")[2] for word in request.bundles]
    entries = {location: choices[location].entry for location in aimed}
    return [each for each, entry in entries.items() if not entry or entry.get("name") in words]


def _the_only_source(choices: Choices, catalog: Catalog, sort: Sort) -> list[str]:
    """A flag without a source can only mean one that no other could be taken for."""
    recorded = [location for location in choices if location != LOCAL or choices[location].bundles]
    if len(recorded) == 1:
        return recorded
    lacking = [location for location in choices if not sort.is_allowed(choices[location])]
    having = [each for each in lacking if _has_code(each, choices[each], catalog, sort)]
    if len(having) > 1:
        raise AmbiguousError(
            f"{sort.flag} could mean the {sort.name} of {' or '.join(having)}",
            "consent is given to one source at a time; name it with --source",
        )
    return having


def _has_code(location: str, choice: SourceChoice, catalog: Catalog, sort: Sort) -> bool:
    known = catalog.owners_in(location)
    words = ("general",) if location == LOCAL else choice.bundles
    owners = [owner for word in words for owner in find_bundles(known, word)]
    if sort is SERVERS:
        return any(owner.bundle.servers for owner in owners)
    cards = catalog.cards(known if location == LOCAL else owners)
    if sort is EXTENSIONS:
        return any(card.kind.is_code for card in cards)
    in_bundles = any(owner.bundle.hooks or owner.bundle.programs for owner in owners)
    return in_bundles or any(card.facts.hooks for card in cards)
