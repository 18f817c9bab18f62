"""The tools that a hook in an agent's own header can stop."""

import re
from collections.abc import Iterator
from typing import Any

from aiwg_omp.bridge.hooks import parse_hooks
from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.limit_keys import normal_key
from aiwg_omp.omp.names import TOOLS
from aiwg_omp.render.tool_names import PARTS_OF_READ
from aiwg_omp.sources.dialects import COMMON_TOOLS

# The events whose hooks run before a tool does.
GUARDING_EVENTS = ("pretooluse", "permissionrequest", "beforetool")
# What a matcher's pattern is tried against.
CLAUDE_TOOLS = (
    *("Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Bash", "Grep", "Glob"),
    *("WebFetch", "WebSearch", "Task", "Agent", "TodoWrite", "AskUserQuestion", "Skill"),
)
# A guard would mean little if these stayed, since they do the same work.
STAND_INS = {"bash": ("eval", "hub"), "edit": ("ast_edit",)}

_LIST_OF_NAMES = re.compile(r"[\w ,|-]+")


def guarded_tools(document: Document) -> set[str]:
    """OMP's tools, and the parts of `read` such as `webfetch`.

    A hook that cannot be understood counts as guarding every tool.
    """
    return _guarded_by(_header(document))


def unguarded_tools(document: Document, hooks_run: bool) -> set[str]:
    """The tools whose guard is not in force. `hooks_run` says that the hooks were deployed."""
    header = _header(document)
    guarded, hooks = _guarded_by(header), header.get("hooks")
    if not guarded or not hooks_run or not isinstance(hooks, dict):
        return guarded
    left = [group for group in hooks.get("PreToolUse") or () if not _can_block(group)]
    # No hook sees what an `eval` cell does by itself.
    return {"eval", *_guarded_by({**header, "hooks": {**hooks, "PreToolUse": left}})}


def _can_block(group: dict[str, Any]) -> bool:
    parsed = parse_hooks({"PreToolUse": [group]}, "", bundle="", root="")
    all_run = bool(parsed.hooks) and all(each.still_runs for each in parsed.not_carried)
    waits = not any(hook.background for hook in parsed.hooks)
    return all_run and waits and _selects_what_it_names(group.get("matcher") or "")


def _selects_what_it_names(matcher: str) -> bool:
    """`bash` and `Bash(git *)` are meant for a tool, but the hook would never run."""
    if matcher.strip() in ("", "*"):
        return True
    if _LIST_OF_NAMES.fullmatch(matcher):
        selected = [name for name in CLAUDE_TOOLS if name in re.split(r"[\s,|]+", matcher)]
    else:
        try:
            selected = [name for name in CLAUDE_TOOLS if re.search(matcher, name)]
        except (re.error, RecursionError, OverflowError):
            return False
    return bool(selected) and _matched_tools(matcher) <= _matched_tools("|".join(selected))


def _header(document: Document) -> dict[str, Any]:
    """The whole header is searched, since an event may have lost its indentation."""
    return {key: field.value for key, field in document.header.fields.items()}


def _guarded_by(header: dict[str, Any]) -> set[str]:
    guarded: set[str] = set()
    for matcher in _matchers(header):
        guarded |= _matched_tools(matcher)
    return guarded.union(*(STAND_INS.get(tool, ()) for tool in guarded))


def _matchers(hooks: Any) -> Iterator[str]:
    if not isinstance(hooks, dict):
        if any(event in normal_key(str(hooks)) for event in GUARDING_EVENTS):
            yield "*"
        return
    for event, groups in hooks.items():
        if groups and normal_key(event) in GUARDING_EVENTS:
            for group in groups if isinstance(groups, list) else [groups]:
                matcher = group.get("matcher") if isinstance(group, dict) else None
                yield matcher if isinstance(matcher, str) else "*"
        elif normal_key(event) == "hooks":
            yield from _matchers(groups)


def _matched_tools(matcher: str) -> set[str]:
    if matcher.strip() in ("", "*"):
        return set(TOOLS)
    # Its words count too, since people also write `Bash(git *)` and use fancy quotes.
    names = set(re.findall(r"\w+", re.sub(r"mcp__[^|,]*", "", matcher.lower())))
    if not _LIST_OF_NAMES.fullmatch(matcher):
        try:
            pattern = re.compile(matcher, re.IGNORECASE)
        except (re.error, RecursionError, OverflowError):
            return set(TOOLS)
        names.update(name.lower() for name in CLAUDE_TOOLS if pattern.search(name))
    tools = {tool for name in names for tool in COMMON_TOOLS.get(name, ())}
    return tools | (names & PARTS_OF_READ)
