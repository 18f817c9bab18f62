"""What a header allows and denies, however it is written. Doubt counts against a tool."""

import re
from collections.abc import Callable
from typing import Any

from aiwg_omp.render.text import Notes, names_of
from aiwg_omp.sources.markdown.document import Document

ALLOW_KEYS = ("tools", "allowedtools", "tool")
DENY_KEYS = ("disallowedtools", "disallowedtool", "deniedtools", "excludetools", "blockedtools")

_NEGATION = re.compile(
    r"\b(?:no|not|none|never|off|false|ask|but|except|without|exclud|den[yi]|disallow|block|forbid)",
    re.IGNORECASE,
)
_TOOL_SHAPED = re.compile(r"[A-Z][a-z]+[A-Z]\w*|mcp__\S+|[\w/]*\(.*", re.DOTALL)


def declared_tools(
    document: Document, dialect: str, is_known: Callable[[str], bool], notes: Notes
) -> tuple[list[str] | None, list[str]]:
    """The allowed names, or None for all, and the denied ones."""
    denied = [word for key in DENY_KEYS for word in _words(document.get(key))]
    if document.flag("readonly") or document.string("permissionmode") == "plan":
        denied += ["write", "edit"]
    if isinstance(permissions := document.get("permission"), dict):
        denied += [tool for tool, rule in permissions.items() if _NEGATION.search(str(rule))]
        denied += ["write"] * ("edit" in denied)

    value = document.get(*ALLOW_KEYS)
    if isinstance(value, dict) and value:
        value, switched_off = _switches(value)
        denied += switched_off
        if value is None:
            return None, denied
    items = names_of(value, ",;\n")
    denied += [word for item in items if item[0] == "!" for word in _words(item[1:])]
    items = [item for item in items if item[0] != "!"]
    if "*" in items or items == ["all"]:
        return None, denied
    if not items and value not in ([], {}):
        if dialect == "omp" or not any(key in document.header.fields for key in ALLOW_KEYS):
            return None, denied
        notes.append(("tools-empty", ""))
    return _allowed(items, is_known), denied


def _switches(mapping: dict[str, Any]) -> tuple[list[Any] | None, list[str]]:
    """`{bash: false}`, `{Read, Grep}` or `{allow: [...], deny: [...]}`."""
    allowed: list[Any] | None = None
    denied = []
    for key, value in mapping.items():
        is_group = isinstance(value, list) or key.lower().startswith(("allow", "den"))
        if _NEGATION.search(key if is_group else str(value).replace("None", "")):
            denied += _words(value if is_group else key)
        else:
            allowed = [*(allowed or ()), value if is_group else key]
    return allowed, denied


def _allowed(items: list[str], is_known: Callable[[str], bool]) -> list[str]:
    """Agent Skills separate tools with spaces, but a word in prose grants nothing."""
    allowed = []
    for number, item in enumerate(items):
        words = _words(item)
        if len(words) == 1 or all(is_known(w) or _TOOL_SHAPED.fullmatch(w) for w in words):
            allowed += words
        elif _NEGATION.search(item):  # the commas after "never" may list more of the same
            return [*allowed, " / ".join(items[number:])]
        else:
            allowed.append(item)
    return allowed


def _words(value: object) -> list[str]:
    if isinstance(value, str) and value.isalnum():
        return [value]
    words: list[str] = []
    for word in names_of(value, ",; \n\xa0"):
        if word.startswith("(") and words:  # `Bash (git *)`
            words[-1] += word
        elif word != "-":  # a list item that was indented too far
            words.append(word)
    return words
