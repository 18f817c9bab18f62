"""The rules that govern a resource."""

import re
from typing import NamedTuple

from aiwg_omp.omp.kinds import RULE
from aiwg_omp.search.library import Library
from aiwg_omp.search.texts import read_own_file
from aiwg_omp.sources.catalog import Card

_RULE_REFERENCE = re.compile(r"(?:\brules/|rule://|aiwg show rule )([\w.-]*\w)")


class Governing(NamedTuple):
    rule: Card
    reason: str  # "bound": the rule names the resource; "referenced": the resource names the rule


def governing_rules(library: Library, card: Card) -> list[Governing]:
    """Of rules that share a name, the one that is nearest to `card` counts."""
    text = read_own_file(card).content.decode(errors="replace").lower()
    referenced = {name.removesuffix(".md") for name in _RULE_REFERENCE.findall(text)}
    labels = {f"{card.id.kind}/{name}" for name in _names(card)}
    rules = [c for c in library.collection.cards if c.kind is RULE and not c.facts.fault]
    rules.sort(key=lambda rule: (rule.owner is not card.owner, library.precedence.of(rule)))

    found: dict[str, Governing] = {}
    for rule in rules:
        if labels.intersection(library.collection.blurbs[rule.id].bound_to):
            found.setdefault(rule.id.name, Governing(rule, "bound"))
        elif rule.id != card.id and referenced & _names(rule):
            found.setdefault(rule.id.name, Governing(rule, "referenced"))
    return [found[name] for name in sorted(found)]


def _names(card: Card) -> set[str]:
    return {name.lower() for name in (card.id.name, card.resource.stem, card.facts.declared_name)}
