"""When two names are one name to a file system."""

import re
from functools import lru_cache
from unicodedata import normalize


def fold(name: str) -> str:
    """Equal for names that differ only in case or in Unicode form."""
    if name.isascii():
        return name.lower()
    return normalize("NFC", normalize("NFD", name).casefold())


MAX_NAME_BYTES = 200


# Surrogates stand for bytes that are not UTF-8.
_UNPORTABLE = (
    r'(?ai)[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|[. ]\Z|\A(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z)'
)


@lru_cache(maxsize=64)  # most files are called SKILL.md
def name_fault(name: str) -> str:
    """Why `name` cannot be a file name on every system; empty if it can."""
    if not name or re.search(_UNPORTABLE, name):
        return f"the name {name!r} is not a legal file name on every system"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"the name is longer than {MAX_NAME_BYTES} bytes"
    return ""
