"""Lists in a header, as people type them."""

import re
from unicodedata import normalize

_PIECES = re.compile(r"[^(){},;\s]+|.", re.DOTALL)
# What word processors and East Asian keyboards type, beyond what Unicode's NFKC form undoes.
_PLAIN_PUNCTUATION = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201c\u201d\u201e\xab\xbb\u300c\u300d", '"'),
        **dict.fromkeys("\u3001\u060c", ","),
        **dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff", ""),
        "\u3010": "[",
        "\u3011": "]",
    }
)


def items_of(value: object, separators: str = ",") -> list[str]:
    """A list or a string, cut at the separators that stand outside () and {}."""
    items, depth = [""], 0
    for piece in _PIECES.findall(_joined(value)):
        if piece in "({":
            depth += 1
        elif piece in ")}" and depth:
            depth -= 1
        if piece in separators and not depth:
            items.append("")
        else:
            items[-1] += piece
    return [item for text in items if (item := text.strip().strip("\"'"))]


def _joined(value: object) -> str:
    """YAML cuts `[Bash(a, b)]` at its comma and reads `- Bash(git: *)` as a mapping."""
    if isinstance(value, list):
        return ",".join(map(_joined, value))
    if isinstance(value, dict):
        return ",".join(f"{key}:{_joined(inner)}" for key, inner in value.items())
    return "" if value is None else str(value)


def names_of(value: object, separators: str = ",") -> list[str]:
    """Like `items_of`, for names, in which no bracket, backtick or fancy quote has a meaning."""
    if value is None:
        return []
    text = _joined(value).replace("`", "")
    if not text.isascii():
        text = normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    if text.startswith("["):
        text = text[1:].removesuffix("]")
    return items_of(text, separators)


def words_of(value: object) -> list[str]:
    """Tool names, which spaces separate too. Each keeps its parentheses."""
    if isinstance(value, str) and value.isascii() and value.isalnum():
        return [value]
    words: list[str] = []
    for word in names_of(value, ",; \n"):
        if word.startswith("(") and words:  # `Bash (git *)`
            words[-1] += word
        elif word != "-":  # a list item that was indented too far
            words.append(word)
    return words
