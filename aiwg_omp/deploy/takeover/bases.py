"""Merge bases for edited files that AIWG's provider wrote. It kept only their hashes."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.deploy.ownership import EDITS, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.git import past_versions
from aiwg_omp.sources.inherited import is_inherited
from aiwg_omp.system.files import read_bytes


def with_rebuilt_bases(plan: Plan) -> Plan:
    """Each is only a guess. `base_of` takes the one that has the receipt's hash."""
    cards = {each.path: each.card for each in plan.contents.resources}

    def with_guesses(step: Step) -> Step:
        if not (step.wanted and step.state in EDITS and is_inherited(step.before)):
            return step
        if step.path not in cards:  # a support file, which was copied as we copy it
            return step
        guesses = partial(_guesses, plan, step.path, cards[step.path])
        return step._replace(wanted=step.wanted._replace(history=guesses))

    return plan._replace(steps=tuple(map(with_guesses, plan.steps)))


def _guesses(plan: Plan, path: str, card: Card) -> Iterator[bytes]:
    # Only `diff` and `merge` get here, and a warm refresh needs no YAML parser.
    old_render = import_module("aiwg_omp.deploy.takeover.old_render")
    edited = plan.observer.content(path) or b""
    for source in _versions_of(card):
        yield source
        yield from old_render.possible_renders(card.resource, source, edited)


def _versions_of(card: Card) -> Iterator[bytes]:
    file = card.resource.file
    yield read_bytes(file.location)
    yield from past_versions(SourceChoice(card.id.source), card.owner.source.root, file.path)
