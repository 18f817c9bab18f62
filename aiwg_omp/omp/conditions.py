"""A rule's `condition`. OMP skips one that is no regular expression, and tells nobody."""

import re
import warnings

# OMP takes these for globs of files, such as `*.rs` and `src/**`.
_GLOB = re.compile(r"(?!.*[\\^$+|()])(?:(?=.*[?*\[\]{}]).*/.*|\*\.\S+)")
# Python's messages for what JavaScript refuses too. In all else, the two may differ.
_SHARED_FAULTS = (
    "missing ), unterminated subpattern",
    "unbalanced parenthesis",
    "unterminated character set",
    "nothing to repeat",
    "bad escape (end of pattern)",
)


def condition_fault(condition: str) -> str:
    """Empty unless OMP is sure to refuse it."""
    # In JavaScript, `[]` and `[^]` are whole sets.
    if _GLOB.fullmatch(condition.strip()) or "[]" in condition or "[^]" in condition:
        return ""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the future of Python's own syntax
            re.compile(condition)
    except re.error as error:
        return error.msg if error.msg in _SHARED_FAULTS else ""
    except (OverflowError, RecursionError):
        return ""
    return ""


def conditions_in(value: object) -> list[str]:
    """`value` is that of the header key."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item.strip()]
