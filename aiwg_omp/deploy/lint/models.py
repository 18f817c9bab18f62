"""Model words that are one slip away from a known one, such as `sonet`."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.lint.findings import Finding, text_of
from aiwg_omp.deploy.lint.placing import line_of_key
from aiwg_omp.omp.header_keys import MODEL_ROLES
from aiwg_omp.omp.kinds import AGENT
from aiwg_omp.render.models import ROLES

KNOWN_WORDS = (*ROLES, "inherit", "default", "auto", *(f"@{role}" for role in MODEL_ROLES))


def misspelled_models(resources: Iterable[Deployed]) -> Iterator[Finding]:
    for card in (each.card for each in resources if each.card.kind is AGENT):
        for word in card.facts.model_words:
            # An id has a digit or a provider, and OMP finds `smol` as it finds `@smol`.
            if not word.removeprefix("@").isalpha() or word in (*KNOWN_WORDS, *MODEL_ROLES):
                continue
            if near := get_close_matches(word, KNOWN_WORDS, n=1, cutoff=0.75):
                file = card.resource.file
                line = line_of_key(text_of(file), "model", word)
                yield Finding(file.path, line, "model-misspelled", f"{word}; is it {near[0]}?")
