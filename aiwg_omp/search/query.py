"""From a typed phrase to its terms, each with the stems that may stand for it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from aiwg_omp.search.index import FIELDS, Index, words_of

MAX_TERMS = 48
MIN_TYPO_LETTERS = 5
MIN_ROOT_LETTERS = 4
# What a stem is worth that is not the one typed.
COMPOUND, INITIALS, TYPO, RELATIVE = 1.0, 0.9, 0.8, 0.6

# English function words, and what is left of contractions.
_FUNCTION_WORDS = """
    a about after all also am an and any are as at be been before being between both but by can
    could d did do does doesn doing don each for from had has have he her here his how i if in into
    is isn it its just ll m may me might more most much must my no not of on once only onto or other
    our out over own please re s same several shall she should so some something such t than that
    the their them then there these they this those through to too up us ve very via want was we
    were what when where whether which while who whom why will with would you your
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


class Term(NamedTuple):
    word: str
    stem: str
    forms: dict[str, float]  # by stem, its own included


def terms_of(phrase: str, index: Index) -> list[Term]:
    words = [word for word in dict.fromkeys(words_of(phrase)) if word not in STOP_WORDS][:MAX_TERMS]
    by_stem: dict[str, Term] = {}
    for word, stems in zip(words, index.stemmed(words), strict=True):
        for stem in stems:
            by_stem.setdefault(stem, Term(word, stem, {**_relatives(stem, index), stem: 1.0}))
    terms = list(by_stem.values())

    # "post mortem" may be written "postmortem".
    pairs = list(pairwise(terms))
    for pair, stems in zip(pairs, index.stemmed([a.word + b.word for a, b in pairs]), strict=True):
        for term in pair:
            term.forms.update(dict.fromkeys(stems, COMPOUND))

    for initials, run in _abbreviations(words_of(phrase)[:MAX_TERMS], index):
        for term in (term for term in terms if term.word in run):
            term.forms.setdefault(initials, INITIALS)

    for term in terms:
        if len(term.word) >= MIN_TYPO_LETTERS and not index.places(term.stem):
            meant = [word for word in index.spellings() if _is_typo(term.word, word)]
            term.forms.update((stem, TYPO) for stems in index.stemmed(meant) for stem in stems)
    return terms


def _abbreviations(words: Sequence[str], index: Index) -> Iterator[tuple[str, Sequence[str]]]:
    """Initials, such as PR for pull request, if a name has them and one resource uses both."""
    for length in (2, 3):
        for start in range(len(words) - length + 1):
            run = words[start : start + length]
            initials = "".join(word[0] for word in run)
            if (
                STOP_WORDS.isdisjoint((run[0], run[-1], initials))
                and index.with_phrase([initials], ["name"])
                and index.with_phrase([initials], FIELDS) & index.with_phrase(run, FIELDS)
            ):
                yield index.stemmed([initials])[0][0], run


def _relatives(stem: str, index: Index) -> dict[str, float]:
    """The stemmer keeps "deploy" from "deployment", and "config" from "configure"."""
    if len(stem) < MIN_ROOT_LETTERS:
        return {}
    relatives = {}
    for other in index.stems_from(stem[:MIN_ROOT_LETTERS]):
        shorter, longer = sorted((len(stem), len(other)))
        shared = _shared(stem, other)
        needed = shorter - 1 if shorter > MIN_ROOT_LETTERS + 1 else shorter
        if shared >= max(needed, longer * 2 / 3):
            relatives[other] = RELATIVE
    return relatives


def _shared(one: str, other: str) -> int:
    """How many letters the two start with."""
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _is_typo(typed: str, word: str) -> bool:
    """One letter added, dropped, changed or swapped. People seldom miss the first."""
    if typed[0] != word[0] or abs(len(typed) - len(word)) > 1:
        return False
    start = _shared(typed, word)
    a, b = typed[start:], word[start:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or a[1::-1] + a[2:] == b
