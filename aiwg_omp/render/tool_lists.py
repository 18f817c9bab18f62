"""What a header allows and denies, however it is written. Doubt counts against a tool."""

import re
from typing import Any, NamedTuple

from aiwg_omp.diagnostics import Note
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.limit_keys import ALLOW_KEYS, DENY_KEYS, normal_key
from aiwg_omp.markdown.lists import names_of, words_of
from aiwg_omp.render.text import Notes
from aiwg_omp.render.tool_names import is_known
from aiwg_omp.sources.dialects import Dialect
from aiwg_omp.sources.referred import Permission, is_spawning, permissions_in, permissions_of

NEGATION = re.compile(
    r"\b(?:no|not|none|never|off|false|ask|but|except|without|exclud|den[yi]|disallow|block|forbid)",
    re.IGNORECASE,
)
_TOOL_SHAPED = re.compile(r"[A-Z][a-z]+[A-Z]\w*|mcp__\S+|[\w/]*\(.*", re.DOTALL)


class Declared(NamedTuple):
    allowed: list[str] | None  # None for all
    denied: list[str]


def declared_tools(document: Document, dialect: Dialect, notes: Notes) -> Declared:
    rules = permissions_of(document)
    if not rules and document.get("permission", "permissions") not in (None, "allow", {}):
        notes.append(Note("key-dropped", "permissions"))
    # The permission `edit` covers writing, even where another line grants `write`.
    denied = ["write"] if "edit" in _permitted(rules).denied else []
    if _has_opencode_switches(document, dialect):
        listed = Declared(None, [])
        rules = [*permissions_in(document.get("tools")), *rules]
    else:
        listed = _listed(document, dialect, notes)
    permitted = _permitted(rules)

    denied += [word for key in DENY_KEYS for word in words_of(document.get(key))]
    denied += listed.denied + permitted.denied
    mode = normal_key(document.string("permissionmode"))
    if document.flag("readonly") or mode == "plan":
        # At home such an agent runs only commands that change nothing. OMP has no such shell.
        denied += ["write", "edit", "bash"]

    if listed.allowed is None or permitted.allowed is None:
        return Declared(permitted.allowed if listed.allowed is None else listed.allowed, denied)
    return Declared([tool for tool in listed.allowed if tool.lower() in permitted.allowed], denied)


def _has_opencode_switches(document: Document, dialect: Dialect) -> bool:
    """There, `{read: true}` is no list: a tool that is not switched off stays on."""
    is_opencode = dialect.has_switches or document.get("mode") in ("primary", "subagent", "all")
    switches = document.get("tools")
    return (
        is_opencode
        and isinstance(switches, dict)
        and bool(switches)
        and all(isinstance(switch, bool) for switch in switches.values())
    )


def _permitted(rules: list[Permission]) -> Declared:
    """A tool that is granted for only some commands or paths counts as denied."""
    others_are_granted = True
    granted: dict[str, bool] = {}
    for rule in rules:
        if is_spawning(rule.tool) and rule.granted:
            granted[rule.tool] = True  # `spawns` holds it to the agents that the rules name
        elif is_spawning(rule.tool) and rule.subject != "*":
            continue
        elif rule.tool == "*" and not rule.granted:
            others_are_granted, granted = False, {}
        elif rule.tool != "*" and (rule.subject == "*" or not rule.granted):
            granted[rule.tool] = rule.granted
    if "edit" in granted:  # it stands for every change to a file
        granted.setdefault("write", granted["edit"])
    allowed = [tool for tool, is_granted in granted.items() if is_granted]
    denied = [tool for tool, is_granted in granted.items() if not is_granted]
    return Declared(None if others_are_granted else allowed, denied)


def _listed(document: Document, dialect: Dialect, notes: Notes) -> Declared:
    value = document.get(*ALLOW_KEYS)
    denied: list[str] = []
    if isinstance(value, dict) and value:
        value, denied = _switches(value)
        if value is None:
            return Declared(None, denied)
    items = names_of(value, ",;\n")
    denied += [word for item in items if item[0] == "!" for word in words_of(item[1:])]
    items = [item for item in items if item[0] != "!"]
    if "*" in items or items == ["all"]:
        return Declared(None, denied)
    if not items and value not in ([], {}):
        if dialect.is_native or not any(key in document.header.fields for key in ALLOW_KEYS):
            return Declared(None, denied)
        notes.append(Note("tools-empty"))
    return Declared(_allowed(items), denied)


def _switches(mapping: dict[str, Any]) -> tuple[list[Any] | None, list[str]]:
    """`{bash: false}`, `{Read, Grep}` or `{allow: [...], deny: [...]}`."""
    allowed: list[Any] | None = None
    denied = []
    for key, value in mapping.items():
        is_group = isinstance(value, list) or key.lower().startswith(("allow", "den"))
        if NEGATION.search(key if is_group else str(value).replace("None", "")):
            denied += words_of(value if is_group else key)
        else:
            allowed = [*(allowed or ()), value if is_group else key]
    return allowed, denied


def _allowed(items: list[str]) -> list[str]:
    """Agent Skills separate tools with spaces, but a word in prose grants nothing."""
    allowed = []
    for number, item in enumerate(items):
        words = words_of(item)
        if len(words) == 1 or all(is_known(w) or _TOOL_SHAPED.fullmatch(w) for w in words):
            allowed += words
        elif NEGATION.search(item):  # the commas after "never" may list more of the same
            return [*allowed, " / ".join(items[number:])]
        else:
            allowed.append(item)
    return allowed
