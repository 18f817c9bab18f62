"""Record consent, for the bundles that a command is about and for no other. Pure."""

from collections.abc import Collection, Sequence

from aiwg_omp.choices.bundles import find_bundles, select_bundles
from aiwg_omp.choices.opening import Choices
from aiwg_omp.choices.request import Request
from aiwg_omp.config.code_kinds import CODE_KINDS, EXTENSIONS, SERVERS, CodeKind
from aiwg_omp.config.model import LOCAL, SourceChoice
from aiwg_omp.errors import AmbiguousError
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.model import Owner
from aiwg_omp.sources.patterns import matches


def spelled_out(
    choices: Choices, catalog: Catalog, utils: bool, deployed: Collection[str]
) -> Choices:
    """Each consent as the names of bundles that are chosen now, so that no later one has it."""
    if not any(kind.allowed_in(choice) for choice in choices.values() for kind in CODE_KINDS):
        return choices
    selection = select_bundles(choices, catalog, utils)
    result = dict(choices)
    for location, choice in choices.items():
        known = catalog.owners_in(location)
        if any(owner.bundle.fault and not owner.source.root for owner in known):
            continue  # a source that is out of reach cannot say what its bundles bring along
        owners = [
            o for o in (*selection.owners, *selection.failed) if o.source.location == location
        ]
        bundles = [owner.bundle.names for owner in owners]
        bundles += [(word,) for word in choice.bundles if word in selection.missing]
        # `true` stands for what was recorded or deployed with it, and not for what came since.
        earlier = {*choice.bundles, *(o.bundle.name for o in owners if o.name in deployed)}
        is_typed_in = all(owner.name not in deployed for owner in owners)
        for kind in CODE_KINDS:
            words = set(kind.allowed_in(choice))
            if "*" in words:
                words |= {names[0] for names in bundles} if is_typed_in else earlier
            allowed = (names[0] for names in bundles if not words.isdisjoint(names))
            result[location] = _allowing(result[location], kind, list(allowed))
    return result


def with_consent(
    choices: Choices, catalog: Catalog, request: Request, aimed: Sequence[str], utils: bool
) -> Choices:
    """`aimed` has the sources that the command is about."""
    result = dict(choices)
    for kind in CODE_KINDS:
        is_allowed = getattr(request, kind.field)
        named = _named(choices, catalog, request, aimed) if is_allowed is not None else []
        granted = [
            (source, name) for source, field, name in request.consents if field == kind.field
        ]
        if is_allowed:
            owners = named or _meant(choices, catalog, request, aimed, utils, kind)
            granted += [(owner.source.location, owner.bundle.name) for owner in owners]
        for location, name in granted:
            names = [*kind.allowed_in(result[location]), name.rpartition("/")[2]]
            result[location] = _allowing(result[location], kind, names)
        for location in (aimed or choices) if is_allowed is False else ():
            taken = [owner.bundle.name for owner in named if owner.source.location == location]
            names = [n for n in kind.allowed_in(result[location]) if named and n not in taken]
            result[location] = _allowing(result[location], kind, names)
    return result


def _allowing(choice: SourceChoice, kind: CodeKind, names: Sequence[str]) -> SourceChoice:
    if set(names) == set(kind.allowed_in(choice)):  # it stays in the order that was typed
        return choice
    return choice._replace(**{kind.field: tuple(sorted(set(names)))})  # type: ignore[arg-type]


def _named(
    choices: Choices, catalog: Catalog, request: Request, aimed: Sequence[str]
) -> list[Owner]:
    """Without the bundles that come only because a named one depends on them."""
    words = [word for word in request.bundles if word not in ("all", "*")]
    return [
        owner
        for location in aimed or choices
        for word in words
        for owner in find_bundles(catalog.owners_in(location), word)
    ]


def _meant(
    choices: Choices,
    catalog: Catalog,
    request: Request,
    aimed: Sequence[str],
    utils: bool,
    kind: CodeKind,
) -> list[Owner]:
    """For a flag with no bundle: those of one source that have such code, or its only bundle."""
    chosen = [
        owner
        for owner in select_bundles(choices, catalog, utils).owners
        if is_chosen_from(owner, choices[owner.source.location], catalog)
    ]
    sources = list(aimed[: len(request.sources)])
    recorded = [location for location in choices if location != LOCAL or choices[location].bundles]
    if not sources and len(recorded) == 1:
        sources = recorded
    if sources:
        by_source = ([o for o in chosen if o.source.location == each] for each in sources)
        return [o for own in by_source for o in own if len(own) == 1 or _has_code(o, catalog, kind)]

    lacking = [
        owner
        for owner in chosen
        if not kind.is_allowed(choices[owner.source.location], owner.name)
        and _has_code(owner, catalog, kind)
    ]
    if len(sources := list(dict.fromkeys(owner.source.location for owner in lacking))) > 1:
        raise AmbiguousError(
            f"{kind.flag} could mean the {kind.name} of {' or '.join(sources)}",
            "consent is given to one source at a time; name it with --source",
        )
    return lacking


def is_chosen_from(owner: Owner, choice: SourceChoice, catalog: Catalog) -> bool:
    """With `only`, a bundle can be recorded although nothing of it is wanted."""
    cards = catalog.cards([owner]) if choice.only else ()
    return not choice.only or any(matches(text, card) for text in choice.only for card in cards)


def _has_code(owner: Owner, catalog: Catalog, kind: CodeKind) -> bool:
    if kind is SERVERS:
        return bool(owner.bundle.servers)
    cards = catalog.cards([owner])
    if kind is EXTENSIONS:
        return any(card.kind.is_code for card in cards)
    return bool(owner.bundle.hooks or owner.bundle.programs) or any(c.facts.hooks for c in cards)
