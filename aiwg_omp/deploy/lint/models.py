"""Agents whose model word is misspelled."""

from collections.abc import Iterable, Iterator

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.lint.findings import Finding, text_of
from aiwg_omp.deploy.lint.placing import line_of_key
from aiwg_omp.omp.kinds import AGENT
from aiwg_omp.render.model_words import word_meant


def misspelled_models(resources: Iterable[Deployed]) -> Iterator[Finding]:
    for card in (each.card for each in resources if each.card.kind is AGENT):
        for word in card.facts.model_words:
            if meant := word_meant(word):
                file = card.resource.file
                line = line_of_key(text_of(file), "model", word)
                yield Finding(file.path, line, "model-misspelled", f"{word}; is it {meant}?")
