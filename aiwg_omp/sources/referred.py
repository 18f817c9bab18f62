"""The agents and skills that an agent's header names, and its permission rules."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.limit_keys import ALLOW_KEYS
from aiwg_omp.markdown.lists import names_of, words_of
from aiwg_omp.omp.kinds import AGENT, SKILL
from aiwg_omp.sources.dialects import SPAWNING_TOOLS, Dialect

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


def header_references(document: Document, dialect: Dialect) -> list[tuple[str, str]]:
    """For an agent: the kind of each resource that its header names, and the name as typed."""
    agents = spawn_targets(document, dialect, words_of(document.get(*ALLOW_KEYS)))
    allowed_skills = names_of(document.get("skills")) if dialect.is_native else []
    return [
        *((AGENT.name, name) for name in agents if name != "*"),
        *((SKILL.name, name) for name in allowed_skills if set(name).isdisjoint("*?[{")),
        *((SKILL.name, name) for name in preloaded_skills(document, dialect)),
    ]


def preloaded_skills(document: Document, dialect: Dialect) -> list[str]:
    names = names_of(document.get("autoloadskills"))
    if not dialect.is_native:
        listed = document.get("skills")
        for item in listed if isinstance(listed, list) else [listed]:
            names += names_of(item.get("name", item) if isinstance(item, dict) else item)
    return list(dict.fromkeys(names))


def spawn_targets(document: Document, dialect: Dialect, tools: Iterable[str]) -> list[str]:
    """The agents that it may start, given the tools that it lists. `*` stands for all."""
    spawning = [tool for tool in tools if is_spawning(tool)]
    targets = names_of(document.get("spawns"))
    if not targets and (dialect.lists_agents or (spawning and not dialect.is_native)):
        targets = names_of(document.get("agents"))
    for tool in spawning:  # `Task(reviewer, tester)`
        targets += names_of(tool.partition("(")[2].removesuffix(")"))
    return list(dict.fromkeys([*targets, *_permitted_agents(document)]))


def is_spawning(tool: str) -> bool:
    name = tool.partition("(")[0].strip().lower()
    return name in SPAWNING_TOOLS or name in ("agent/runsubagent", "agent/*")


def _permitted_agents(document: Document) -> list[str]:
    """OMP has no patterns for agents, so only those that a rule names in full count."""
    names: list[str] = []
    for rule in permissions_of(document):
        if not rule.granted and (rule.tool == "*" or is_spawning(rule.tool)):
            names = [name for name in names if not fnmatchcase(name, rule.subject)]
        elif is_spawning(rule.tool) and not any(wildcard in rule.subject for wildcard in "*?"):
            names.append(rule.subject)
    return names
