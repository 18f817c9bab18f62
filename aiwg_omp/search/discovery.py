"""Which of the ranked resources and materials `discover` gives, and in what order."""

from collections.abc import Callable, Sequence

from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.search.collection import Collection
from aiwg_omp.search.index import words_of
from aiwg_omp.search.library import Library, Row
from aiwg_omp.search.ranking import FITS, NEAR_NAME, Hit, one_for_each_name, rank
from aiwg_omp.search.types import MATERIAL_KINDS, TYPE_WORDS
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.precedence import Precedence

KEPT_PLACES = 3  # for resources that fit, in a phrase that also names a type of material


def discover(
    library: Library, phrase: str, kinds: Sequence[str], limit: int
) -> tuple[list[Row], str]:
    """The best results, and a hint if none of them fits."""
    best = best_hits(
        phrase, kinds, limit, library.collection, lambda: library.materials, library.precedence
    )
    rows = [
        library.row(card)
        | {"score": score, "capability": card.facts.description, "ranking": {"matched": words}}
        for card, score, words in best
    ]
    if best and best[0].score >= FITS:
        return rows, ""
    return rows, "Nothing fits. Try other words, or see `aiwg list`."


def best_hits(
    phrase: str,
    kinds: Sequence[str],
    limit: int,
    resources: Collection,
    materials: Callable[[], Collection],
    precedence: Precedence,
) -> list[Hit]:
    """Without `kinds`, materials mostly get the places that fitting resources leave."""

    def ranked(collection: Collection, wanted: Sequence[str]) -> list[Hit]:
        hits = rank(collection, phrase, wanted) if collection.cards else []
        return one_for_each_name([hit for hit in hits if _is_for_agents(hit.card)], precedence)

    if kinds:
        hits = ranked(resources, kinds) if set(kinds) - set(MATERIAL_KINDS) else []
        hits += ranked(materials(), kinds) if set(kinds) & set(MATERIAL_KINDS) else []
        return _best_first(hits)[:limit]

    hits = ranked(resources, ())
    words = [TYPE_WORDS.get(word) for word in words_of(phrase)]
    named = [kind for kind in MATERIAL_KINDS if kind in words]
    kept = [hit for hit in hits if hit.score >= FITS][: KEPT_PLACES if named else limit]
    if len(kept) >= limit and not named:
        return kept
    others = ranked(materials(), named)
    # One material may come first, if the phrase names it or its type and it fits best.
    to_beat = kept[0].score if kept else 0.0
    first = [hit for hit in others[:1] if (named or hit.score >= NEAR_NAME) and hit.score > to_beat]
    return [*first, *kept, *_best_first(hits[len(kept) :] + others[len(first) :])][:limit]


def _best_first(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)


def _is_for_agents(card: Card) -> bool:
    return not (card.id.kind == SKILL.name and (card.facts.user_only or card.facts.unpublished))
