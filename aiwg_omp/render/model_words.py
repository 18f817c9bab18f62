"""The words that stand for a model's role, and those one slip away from them, such as `sonet`."""

from difflib import get_close_matches

from aiwg_omp.omp.header_keys import MODEL_ROLES

ROLES = {
    word: role
    for role, words in {
        "reasoning": ("opus", "opusplan", "fable", "best", "heavy", "premium", "max-quality"),
        "coding": ("sonnet", "medium", "standard"),
        "efficiency": ("haiku", "light", "fast", "economy"),
    }.items()
    for word in (role, *words)
}
KNOWN_WORDS = (*ROLES, "inherit", "default", "auto", *(f"@{role}" for role in MODEL_ROLES))


def word_meant(word: str) -> str:
    """Empty if `word` is known, or near no known word."""
    # An id has a digit or a provider, and OMP finds `smol` as it finds `@smol`.
    if not word.removeprefix("@").isalpha() or word in (*KNOWN_WORDS, *MODEL_ROLES):
        return ""
    return next(iter(get_close_matches(word, KNOWN_WORDS, n=1, cutoff=0.75)), "")
