"""Score resources against a phrase, from 0 to 1.

A score is the share of the phrase that a resource accounts for: rare words count for more, and so
do prominent fields. A word that no resource has counts most of all, which keeps a phrase about
something else low even when one of its words is in a name.
"""

from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from math import log
from typing import NamedTuple

from aiwg_omp.search.collection import Collection
from aiwg_omp.search.index import Index, name_text, words_of
from aiwg_omp.search.query import STOP_WORDS, TYPO, Term, terms_of
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.precedence import Precedence

# How sure one mention in a field makes us that a resource is about a word.
EVIDENCE = {
    "name": 0.75,
    "title": 0.4,
    "description": 0.35,
    "triggers": 0.2,
    "bundle": 0.2,
    "usage": 0.25,
    "headings": 0.2,
    "body": 0.25,
}
WHOLE_TRIGGER = 0.7
DILUTION = 0.4  # how much less a mention counts in a long field, like BM25's b
REPEATS = 0.8
CORROBORATED = 1 / 3  # what the other words must add for the best one to count in full
SPELLED = ("name", "title", "description", "triggers")  # where a corrected typo may lead
PROMINENT = (*SPELLED, "usage")
NAME_BONUS, PHRASE_BONUS, BODY_PHRASE_BONUS = 0.7, 0.3, 0.12
EXACT_NAME, EXACT_TRIGGER, NEAR_NAME, BEST_OTHER = 1.0, 0.97, 0.95, 0.94
SHORTLIST = 40
MIN_SCORE = 0.05
FITS = 0.2
CLOSE = 0.8  # of the best namesake's score
CHANCE = 0.32  # below this, two shared words are as often a coincidence as a match


class Hit(NamedTuple):
    card: Card
    score: float
    matched: tuple[str, ...]  # words of the phrase


class _Found(NamedTuple):
    term: Term
    weight: float  # its share of the phrase
    strength: dict[int, float]  # by resource


def rank(collection: Collection, phrase: str, kinds: Sequence[str] = ()) -> list[Hit]:
    """Best first. No `kinds` means all."""
    cards = collection.cards
    allowed = [n for n, card in enumerate(cards) if not kinds or card.id.kind in kinds]
    with closing(Index(collection)) as index:
        found = _find(terms_of(phrase, index), index)
        _add_triggers(found, collection, index)
        scores = _coverage(found, set(allowed))
        _add_phrases(scores, found, index)
        shortlist = sorted(scores, key=lambda number: -scores[number])[:SHORTLIST]
        names = index.stemmed([name_text(cards[number].id.name) for number in shortlist])
    for number, name in zip(shortlist, names, strict=True):
        scores[number] = _with_name(scores[number], name, found)
    scores |= _exact(phrase, collection, allowed, shortlist)
    hits = [
        Hit(
            cards[n],
            _faded(score, len(found)),
            tuple(f.term.word for f in found if n in f.strength),
        )
        for n, score in sorted(scores.items(), key=lambda item: (-item[1], item[0]))
        if score >= MIN_SCORE
    ]
    return [hit for hit in hits if not hit.card.resource.refusal]


def one_for_each_name(hits: Sequence[Hit], precedence: Precedence) -> list[Hit]:
    """Of namesakes, the one that keeps the name, unless another fits much better."""
    groups: dict[tuple[str, str], list[Hit]] = {}
    for hit in hits:
        groups.setdefault((hit.card.id.kind, precedence.name_of(hit.card).lower()), []).append(hit)
    kept = []
    for group in groups.values():
        close = [hit for hit in group if hit.score >= CLOSE * group[0].score]
        kept.append(min(close, key=lambda hit: precedence.of(hit.card)))
    return sorted(kept, key=lambda hit: -hit.score)


def _triggers(collection: Collection, number: int) -> Sequence[str]:
    return collection.blurbs[collection.cards[number].id].triggers


def _faded(score: float, words: int) -> float:
    return round(score * (min(1.0, score / CHANCE) if words > 1 else 1.0), 3)


def _find(terms: Sequence[Term], index: Index) -> list[_Found]:
    strengths = [_strengths(term, index) for term in terms]
    # A passing mention adds little to how common a word is. The 30 steadies small libraries.
    rarities = [log((index.size + 30) / (sum(each.values()) + 0.5)) for each in strengths]
    shares = [rarity / sum(rarities) for rarity in rarities]
    return list(map(_Found, terms, shares, strengths))


def _strengths(term: Term, index: Index) -> dict[int, float]:
    """Mentions are independent evidence, and repeating one adds ever less."""
    strengths: dict[int, float] = {}
    for stem, worth in term.forms.items():
        doubts: dict[int, float] = {}
        for number, field, count in index.places(stem):
            if worth == TYPO and field not in SPELLED:
                continue
            dilution = 1 - DILUTION + DILUTION * index.lengths[field][number]
            mentions = (1 + REPEATS * log(count)) / (1 if field == "name" else dilution)
            doubts[number] = doubts.get(number, 1.0) * (1 - EVIDENCE[field]) ** mentions
        for number, doubt in doubts.items():
            strengths[number] = max(strengths.get(number, 0.0), worth * (1 - doubt))
    return strengths


def _add_triggers(found: Sequence[_Found], collection: Collection, index: Index) -> None:
    """A trigger that the phrase holds whole is another name for its resource."""
    words = {each.term.word for each in found}
    for number in set().union(*(index.with_phrase([word], ["triggers"]) for word in words)):
        for trigger in _triggers(collection, number):
            needed = set(words_of(trigger)) - STOP_WORDS
            for term, _, strength in found if needed <= words else ():
                if term.word in needed:
                    strength[number] = 1 - (1 - strength.get(number, 0.0)) * (1 - WHOLE_TRIGGER)


def _coverage(found: Sequence[_Found], allowed: set[int]) -> dict[int, float]:
    sums: dict[int, float] = {}
    strongest: dict[int, float] = {}
    present: dict[int, float] = {}
    for _, weight, strength in found:
        for number in allowed & strength.keys():
            part = weight * strength[number]
            sums[number] = sums.get(number, 0.0) + part
            present[number] = present.get(number, 0.0) + weight
            strongest[number] = max(strongest.get(number, 0.0), part)
    # One shared word is often chance, so it counts in full only as others bear it out.
    scores = {}
    for number, total in sums.items():
        support = min(1.0, (total - strongest[number]) / CORROBORATED)
        doubt = (1 - present[number]) * (1 - support)
        scores[number] = BEST_OTHER * total * (1 - doubt)
    return scores


def _raised(score: float, bonus: float) -> float:
    """In proportion, so that no bonus makes something of nothing."""
    return score + bonus * score * (BEST_OTHER - score)


def _add_phrases(scores: dict[int, float], found: Sequence[_Found], index: Index) -> None:
    for first, second in pairwise(found):
        words = (first.term.word, second.term.word)
        prominent = index.with_phrase(words, PROMINENT)
        for number in (prominent | index.with_phrase(words, ["body"])) & scores.keys():
            bonus = PHRASE_BONUS if number in prominent else BODY_PHRASE_BONUS
            scores[number] = _raised(scores[number], bonus * (first.weight + second.weight))


def _with_name(score: float, name: Sequence[str], found: Sequence[_Found]) -> float:
    """A name that the phrase accounts for beats one with words to spare."""
    stems = [stem for stem in name if stem not in STOP_WORDS]
    worths = [max(each.term.forms.get(stem, 0.0) for each in found) for stem in stems]
    if len(stems) == len(found) and all(
        each.term.forms.get(stem, 0.0) >= TYPO for each, stem in zip(found, stems, strict=True)
    ):
        return NEAR_NAME
    share = sum(worths) / len(stems) if stems else 0.0
    return _raised(score, NAME_BONUS * share * min(1.0, sum(worths) / 2))


def _exact(
    phrase: str, collection: Collection, allowed: Sequence[int], shortlist: Sequence[int]
) -> dict[int, float]:
    words = words_of(phrase)
    if not words:
        return {}
    triggered = [n for n in shortlist if words in map(words_of, _triggers(collection, n))]
    names = ((number, collection.cards[number].id.name.lower()) for number in allowed)
    named = [n for n, name in names if words[0] in name and words_of(name) == words]
    return dict.fromkeys(triggered, EXACT_TRIGGER) | dict.fromkeys(named, EXACT_NAME)
