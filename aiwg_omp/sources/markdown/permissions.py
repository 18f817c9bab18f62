"""An agent's permission rules, in each form that OpenCode has had for them."""

from typing import Any, NamedTuple

from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.lists import words_of

_GRANTS = ("allow", "true", "yes", "on")


class Permission(NamedTuple):
    """A later rule overrides an earlier one."""

    tool: str  # may hold wildcards
    subject: str  # a pattern for the command, path or agent; `*` for the whole tool
    granted: bool  # "ask" is no grant, because OMP's subagents cannot ask


def permissions_of(document: Document) -> list[Permission]:
    return [
        *permissions_in(document.get("permission")),
        *permissions_in(document.get("permissions")),
    ]


def permissions_in(value: Any) -> list[Permission]:
    if isinstance(value, dict):
        return [rule for tool, effect in value.items() for rule in _rules_for(tool, effect)]
    if isinstance(value, list):
        return [rule for item in value if isinstance(item, dict) for rule in _listed(item)]
    return [_rule("*", "*", value)] if value in ("deny", "ask") else []


def _listed(item: dict[str, Any]) -> list[Permission]:
    if "action" not in item:
        return permissions_in(item)
    return [_rule(item["action"], item.get("resource", "*"), item.get("effect"))]


def _rules_for(tool: str, effect: Any) -> list[Permission]:
    if tool in ("allow", "ask", "deny"):  # as in Claude Code's settings: `deny: [Bash]`
        return [] if tool == "allow" else [Permission(w, "*", False) for w in words_of(effect)]
    if isinstance(effect, dict):
        return [_rule(tool, subject, inner) for subject, inner in effect.items()]
    return [_rule(tool, "*", effect)]


def _rule(tool: object, subject: object, effect: object) -> Permission:
    name = "".join(words_of(str(tool))[:1])
    return Permission(name, str(subject), "".join(words_of(effect)).lower() in _GRANTS)
