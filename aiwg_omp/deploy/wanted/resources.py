"""From the chosen bundles to the resources that are to be deployed."""

from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.bridge import BRIDGE_FILE, GUARD_FILES
from aiwg_omp.config.model import STARTER, Config
from aiwg_omp.deploy.wanted.bundles import Selection, select_bundles
from aiwg_omp.deploy.wanted.choices import Chosen
from aiwg_omp.deploy.wanted.only import asks_for_skills
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.patterns import matches, matches_prefixed

OUR_EXTENSIONS = frozenset(
    name.removesuffix(".ts") for name in (BRIDGE_FILE, *GUARD_FILES.values())
)


class Resources(NamedTuple):
    selection: Selection
    offered: list[Card]  # all that the chosen bundles and the starter's kernel hold
    wanted: list[Card]  # those that cannot be read too
    skills_not_copied: int
    diagnostics: list[Diagnostic]


def choose_resources(chosen: Chosen) -> Resources:
    config, choices, catalog, _ = chosen
    selection = select_bundles(choices, catalog, config.utils)
    starter = catalog.cards(catalog.owners_in(STARTER))
    kernel = [card for card in starter if card.facts.kernel]
    kernel_ids = {card.id for card in kernel}
    cards = [card for card in catalog.cards(selection.owners) if card.id not in kernel_ids]

    wanted, not_copied, diagnostics = [], set(), []
    for card in cards:
        choice = choices[card.id.source]
        naming = [pattern for pattern in choice.only if matches(pattern, card)]
        if (choice.only and not naming) or excluding(config, card):
            continue
        if card.facts.fault:
            wanted.append(card)
        elif card.kind.is_code and card.resource.stem.lower() in OUR_EXTENSIONS:
            continue  # the source was itself deployed by aiwg
        elif card.kind.is_code and not choice.allow_extensions:
            diagnostics.append(Diagnostic("extension-skipped", card.label))
        elif card.kind is SKILL and not _is_copied(card, config, naming):
            not_copied.add(card.label)
        else:
            wanted.append(card)

    # The kernel comes with every deployment, and yields to any other resource of its name.
    taken = {card.label for card in wanted if not card.facts.fault}
    wanted += [card for card in kernel if card.label not in taken and not excluding(config, card)]
    diagnostics += selection.diagnostics
    diagnostics += [each for owner in selection.owners for each in owner.bundle.diagnostics]
    return Resources(selection, [*cards, *kernel], wanted, len(not_copied - taken), diagnostics)


def excluding(config: Config, card: Card) -> list[str]:
    """The `exclude` patterns that leave it out."""
    return [text for text in config.exclude if matches(text, card) or matches_prefixed(text, card)]


def _is_copied(skill: Card, config: Config, naming: Sequence[str]) -> bool:
    return skill.facts.kernel or config.copy_all or any(map(asks_for_skills, naming))
