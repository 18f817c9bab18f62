"""Choices that have no effect. One typed now is an error; one in the config is reported."""

from collections.abc import Iterator

from aiwg_omp.build.select import Selected, excluding
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.choices.only import matches_nothing
from aiwg_omp.config.model_roles import ROLES
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import near_names
from aiwg_omp.render.job import Models
from aiwg_omp.sources.addresses import is_git
from aiwg_omp.sources.patterns import cards_matching, parse_pattern


def unused_choices(chosen: Chosen, selected: Selected, models: Models) -> list[Diagnostic]:
    return [
        *_unused_source_keys(chosen),
        *_unused_only(chosen, selected),
        *_unused_exclude(chosen, selected),
        *_unused_models(selected, models),
    ]


def _unused_source_keys(chosen: Chosen) -> Iterator[Diagnostic]:
    for location, choice in chosen.choices.items():
        for key, value in (("ref", choice.ref), ("commit", choice.commit)):
            if value and not is_git(choice):
                detail = f"{location} is read as it is on disk; only a git URL is pinned"
                yield Diagnostic("choice-unused", f"{key}: {value}", detail)
        bundles = [owner.bundle.name for owner in chosen.catalog.owners_in(location)]
        for name in choice.without:
            if name not in bundles:
                detail = f"it is no bundle of {location}"
                yield Diagnostic("choice-unused", f"without: {name}", detail)


def _unused_only(chosen: Chosen, selected: Selected) -> Iterator[Diagnostic]:
    choices = chosen.choices
    for text in dict.fromkeys(text for choice in choices.values() for text in choice.only):
        narrowed = [location for location in choices if text in choices[location].only]
        cards = [
            card for card in cards_matching(text, selected.offered) if card.id.source in narrowed
        ]
        excluded = [pattern for card in cards for pattern in excluding(chosen.config, card)]
        if not cards:
            yield Diagnostic("choice-unused", f"only: {text}", "it matches nothing")
        elif excluded and parse_pattern(text).is_exact:
            yield Diagnostic("choice-unused", f"only: {text}", f"exclude: {excluded[0]} wins")


def _unused_exclude(chosen: Chosen, selected: Selected) -> Iterator[Diagnostic]:
    config = chosen.config
    used = {text for card in selected.offered for text in excluding(config, card)}
    for text in config.exclude:
        if text in used:
            continue
        if text in chosen.just_excluded:
            raise matches_nothing(f"--exclude {text}", text, selected.offered, chosen.catalog)
        yield Diagnostic("choice-unused", f"exclude: {text}", "it matches nothing")


def _unused_models(selected: Selected, models: Models) -> Iterator[Diagnostic]:
    known = [*ROLES, *(word for card in selected.offered for word in card.facts.model_words)]
    for word, _ in models:
        if word not in known:
            detail = f"it is no role, and no agent asks for it; {near_names(word, known)}"
            yield Diagnostic("choice-unused", f"modelsConfig.omp: {word}", detail)
