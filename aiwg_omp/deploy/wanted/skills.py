"""Which skills are deployed, and which of those OMP lists in every request. Pure."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.config.model import Config, SourceChoice
from aiwg_omp.deploy.wanted.only import asks_for_skills
from aiwg_omp.deploy.wanted.sources import Choices
from aiwg_omp.omp.cost import skill_listing, tokens_in
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.patterns import matches

LISTING_BUDGET = 4_000  # tokens in every request, for the skills of one source


class Skills(NamedTuple):
    listed: list[Card]
    hidden: list[Card]  # OMP reaches them by name, and does not list them
    not_copied: list[Card]


def sort_skills(skills: Sequence[Card], choices: Choices, config: Config) -> Skills:
    costs: Counter[str] = Counter()
    # A skill that several bundles ship is deployed once, so it counts once.
    listings = {
        (card.id.source, skill_listing(card.id.name, card.facts.description))
        for card in skills
        if choices[card.id.source].skills == "auto" and not card.facts.hides_itself
    }
    for source, listing in listings:
        costs[source] += tokens_in(listing)

    result = Skills(listed=[], hidden=[], not_copied=[])
    for card in skills:
        choice = choices[card.id.source]
        is_named = any(asks_for_skills(text) and matches(text, card) for text in choice.only)
        mode = _mode(choice, config, costs[card.id.source])
        if mode == "none" and not (card.facts.kernel or is_named):
            result.not_copied.append(card)
        elif card.facts.hides_itself or (mode == "hidden" and not (card.facts.kernel or is_named)):
            result.hidden.append(card)
        else:
            result.listed.append(card)
    return result


def _mode(choice: SourceChoice, config: Config, cost: int) -> str:
    if choice.skills in ("listed", "hidden", "none"):
        return choice.skills
    if config.copy_all:
        return "listed"
    if choice.skills == "auto":
        return "listed" if cost <= LISTING_BUDGET else "hidden"
    return "none"
