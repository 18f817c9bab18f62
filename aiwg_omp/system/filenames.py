"""When two names are one name to a file system."""

from unicodedata import normalize


def fold(name: str) -> str:
    """Equal for names that differ only in case or in Unicode form."""
    if name.isascii():
        return name.lower()
    return normalize("NFC", normalize("NFD", name).casefold())
