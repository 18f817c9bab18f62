"""A shortcut is the small prompt that lets `/NAME` start an AIWG skill with a `commandHint`."""

import os
from collections.abc import Iterable

from aiwg_omp.deploy.found.model import Survey
from aiwg_omp.omp.kinds import PROMPT, SKILL
from aiwg_omp.sources.catalog import Card
from aiwg_omp.system.filenames import fold


def shortcuts_to(cards: Iterable[Card]) -> list[Card]:
    """Prompts made from a skill's main file: one for its name, and one for its folder's."""
    return [
        Card(
            # The sign tells it from a real prompt of its name in the same bundle.
            card.id._replace(kind=PROMPT.name, name=name, number=-card.id.number),
            card.owner,
            card.resource._replace(kind=PROMPT.name, support=()),
            card.facts._replace(mentions=(), kernel=False),
            shortcut_to=card,
        )
        for card in cards
        if card.kind is SKILL and card.facts.command_hint is not None
        for name in _names(card)
    ]


def _names(skill: Card) -> list[str]:
    name, stem = skill.id.name, skill.resource.stem
    is_typeable = stem.replace("-", "").isalnum()
    return [name, stem] if is_typeable and fold(name) != fold(stem) else [name]


def operators_prompts(survey: Survey) -> set[str]:
    """The labels of the prompts that are not ours. OMP names a prompt without its subfolder."""
    folder = survey.scope.folders[PROMPT.name]
    location = survey.scope.locate(folder)
    ours = survey.receipts.keys() | survey.claims.keys()
    return {
        fold(f"{PROMPT.name}/{name.removesuffix(PROMPT.main_file)}")
        for inner, _, names in os.walk(location)
        for name in names
        if name.endswith(PROMPT.main_file) and (inner != location or f"{folder}/{name}" not in ours)
    }
