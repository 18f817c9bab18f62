"""Refuse an agent whose author wrote a tool limit in a place or a spelling that is not read."""

import re
from difflib import get_close_matches
from functools import lru_cache

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import MISPLACED_HEADER_LINES, MISPLACED_LIMIT, Document
from aiwg_omp.markdown.limit_keys import (
    ALLOW_KEYS,
    DENY_KEYS,
    PERMISSION_KEYS,
    TOOL_KEYS,
    normal_key,
)
from aiwg_omp.render.tool_lists import NEGATION
from aiwg_omp.render.tool_names import PARTS_OF_READ, STANDARD_TOOLS, in_any_vocabulary
from aiwg_omp.system.fences import without_fences

LIMIT_KEYS = (*TOOL_KEYS, *PERMISSION_KEYS)
# Below these keys, the word `tools` is about something else, or is read already.
OWN_VOCABULARY = ("mcpservers", "hooks", "handoffs", "output", "structured", *LIMIT_KEYS)
# How alike two keys are, from 0 to 1.
MISSPELLED, SIMILAR = 0.88, 0.75

# A key, and its value with the lines of a list below it.
_ENTRY = re.compile(
    r"^(?P<indent>[ \t-]*+)[^\w\s#*]?(?P<key>[A-Za-z][\w -]{2,30}?)[^\w\s]?[ \t]*[:=\uff1a]"
    r"(?=(?P<value>.*(?:\n[ \t]*(?:- .*|\w+: *(?:true|false|allow|ask|deny)\b))*))",
    re.MULTILINE,
)
# A key such as `required_tools` tells what the agent needs, and limits nothing.
NO_LIMITS = ("required", "recommended", "preferred", "suggested", "optional", "related", "mcp")
BARE_LIMITS = ("allow", "allowed", "deny", "denied", "disallow", "disallowed")
_FORBIDDING = re.compile(r"dis|^un|restrict|ban|prohibit")


def refuse_unread_limits(document: Document) -> None:
    has_list = not document.header.fields.keys().isdisjoint(ALLOW_KEYS)
    _check_header(document, has_list)
    _check_body(document, has_list)


def _check_header(document: Document, has_list: bool) -> None:
    header = document.text.removesuffix(document.body)
    parent = ""
    for entry in _ENTRY.finditer(header):
        key = normal_key(entry["key"])
        is_read = key in document.header.fields
        if is_read and (not entry["indent"] or key in LIMIT_KEYS or not parent):
            parent = key
        if parent in OWN_VOCABULARY and (entry["indent"] or key == parent):
            continue
        if not _is_about_tools(key) or (has_list and not _denies(key)):
            continue
        if is_read and key not in LIMIT_KEYS and (_like(key, MISSPELLED) or _names_a_tool(entry)):
            meant = "disallowedTools" if _denies(key) else "tools"
            raise Unreadable(
                f"`{entry['key']}` looks like a tool limit, but is no known key; "
                f"call it `{meant}`, or delete it"
            )
        if not is_read and _like(key, SIMILAR) and _names_a_tool(entry):
            raise Unreadable(
                f"`{entry['key']}` looks like a tool limit, but is part of `{parent}`; "
                "start it at the left edge, as `key: value`"
            )


def _check_body(document: Document, has_list: bool) -> None:
    text = document.body
    if document.header.fields:
        text = "\n".join(text.split("\n", MISPLACED_HEADER_LINES)[:MISPLACED_HEADER_LINES])
    for entry in _ENTRY.finditer(without_fences(text)):
        # Prose starts with a capital or a bullet, and a key does not.
        if entry["key"][0].isupper() or "-" in entry["indent"]:
            continue
        key = normal_key(entry["key"])
        if _names_a_tool(entry) and _like(key, MISSPELLED) and (_denies(key) or not has_list):
            raise Unreadable(MISPLACED_LIMIT)


def _is_about_tools(key: str) -> bool:
    if key.startswith(NO_LIMITS):
        return False
    return "tool" in key or key in BARE_LIMITS or bool(_like(key, SIMILAR))


@lru_cache(maxsize=1024)
def _like(key: str, likeness: float) -> str:
    """The limit key that is most like this one, if any is that much like it."""
    return "".join(get_close_matches(key, LIMIT_KEYS, 1, likeness))


def _denies(key: str) -> bool:
    is_like_a_denial = _like(key, MISSPELLED) in (*DENY_KEYS, *PERMISSION_KEYS)
    words = key.replace("tools", " ")
    return is_like_a_denial or bool(NEGATION.search(words) or _FORBIDDING.search(words))


def _names_a_tool(entry: re.Match[str]) -> bool:
    """After a capital, as in "Tools: read the logs", other words show that it is prose."""
    tools = map(in_any_vocabulary, re.findall(r"\w+", entry["value"]))
    known = [
        tool.name in PARTS_OF_READ or not set(tool.in_omp).isdisjoint(STANDARD_TOOLS)
        for tool in tools
    ]
    return any(known) and (entry["key"][0].islower() or 2 * sum(known) > len(known))
