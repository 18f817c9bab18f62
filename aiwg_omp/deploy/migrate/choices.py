"""AIWG's provider records no choices, so a takeover reads them from what it deployed."""

from collections.abc import Sequence

from aiwg_omp.build.model import Project
from aiwg_omp.choices.bundles import select_bundles
from aiwg_omp.choices.choose import Chosen, with_choices
from aiwg_omp.choices.only import EVERYTHING
from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import AIWG_ROOT, LOCAL, SourceChoice
from aiwg_omp.deploy.migrate.aiwg_sources import Origin, not_taken_over, origin_of, origins_of
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.receipts.paths import label_at
from aiwg_omp.sources.catalog import Card


def with_inherited_choices(chosen: Chosen, request: Request, project: Project) -> Chosen:
    """As in AIWG, `use` adds: other bundles and copied skills stay, unless the command says no."""
    origins = origins_of(
        origin.source
        for path, origin in project.origins.items()
        if origin.is_on_disk and label_at(path, project.scope)
    )
    if not origins:
        return chosen
    cards = _cards_of(origins, chosen)
    _require_sources(origins, cards, project)

    choices, notes = dict(chosen.choices), list(chosen.notes)
    deployed = list(cards.values())
    owners = {card.owner.name: card.owner for card in deployed}
    # Frameworks come first, since each brings addons that then need no entry.
    for owner in sorted(owners.values(), key=lambda each: each.bundle.role != "framework"):
        selected = select_bundles(choices, chosen.catalog, chosen.config.utils).owners
        is_refused = owner.bundle.comes_along and request.utils is False
        if not is_refused and owner.name not in {each.name for each in selected}:
            choice = choices[owner.source.location]
            choices[owner.source.location] = choice._replace(
                bundles=(*choice.bundles, owner.bundle.name)
            )
            notes.append(f"The bundle {owner.name} stays, as AIWG had deployed it.")
            # The operator did not name it, so its name clashes must not stop the command.
            config = chosen.config._replace(on_collision=request.on_collision or "prefix")
            chosen = chosen._replace(config=config)

    if request.skills is None and request.copy_all is None and not request.only:
        for location, choice in choices.items():
            copied = [c for c in _standard_skills(deployed) if c.id.source == location]
            if copied:
                choices[location] = _with_skills(choice, copied, chosen)
                notes.append(f"The skills that AIWG had copied stay ({len(copied)}).")
    return with_choices(chosen, choices)._replace(notes=notes)


def _cards_of(origins: Sequence[Origin], chosen: Chosen) -> dict[Origin, Card]:
    catalog = chosen.catalog
    owners = [owner for location in chosen.choices for owner in catalog.owners_in(location)]
    known: dict[tuple[str, str], Card] = {}
    for card in catalog.cards(owners):
        file = card.resource.file
        # By its place in AIWG, so that another library's `agents/reviewer.md` is not taken for it.
        place = origin_of(file.location)
        if place and place.source == AIWG_ROOT:
            known[AIWG_ROOT, place.path] = card
        else:
            known[LOCAL if card.id.source == LOCAL else "", file.path] = card
    keys = {o: (o.source if o.source in (AIWG_ROOT, LOCAL) else "", o.path) for o in origins}
    return {origin: known[key] for origin, key in keys.items() if key in known}


def _require_sources(
    origins: Sequence[Origin], cards: dict[Origin, Card], project: Project
) -> None:
    """Otherwise `aiwg add` of any library would delete all that AIWG deployed."""
    for source in sorted({origin.source for origin in origins} - {LOCAL}):
        its_own = [origin for origin in origins if origin.source == source]
        found = sum(origin in cards for origin in its_own)
        # A single bundle is known only by its file names, and a few can match by chance.
        if found < (1 if source == AIWG_ROOT else len(its_own) / 2):
            error = not_taken_over(project.scope, list(origins))
            error.message += f" from {its_own[0].root}, and no source of this command has its files"
            error.hint += "\nto do without those files, delete them, or run `aiwg remove omp`"
            raise error


def _standard_skills(cards: Sequence[Card]) -> list[Card]:
    return [card for card in cards if card.kind is SKILL and not card.facts.kernel]


def _with_skills(choice: SourceChoice, copied: Sequence[Card], chosen: Chosen) -> SourceChoice:
    """Most of a bundle's skills mean `--copy-all`: the source may have gained some since."""
    if choice.skills:
        return choice
    owners = select_bundles(chosen.choices, chosen.catalog, chosen.config.utils).owners
    here = {o.name: o for o in (*owners, *(card.owner for card in copied))}.values()
    offered = chosen.catalog.cards(o for o in here if o.source.location == copied[0].id.source)
    if len(copied) > len(_standard_skills(offered)) / 2:
        return choice._replace(skills="listed")
    return choice._replace(only=(EVERYTHING, *(str(card.id) for card in copied)))
