"""The agents and skills that an agent's header names."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from aiwg_omp.omp.kinds import AGENT, SKILL
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.limit_keys import ALLOW_KEYS
from aiwg_omp.sources.markdown.lists import names_of, words_of
from aiwg_omp.sources.markdown.permissions import permissions_of

# What the harnesses call the tool that starts an agent, in lower case.
SPAWNING_TOOLS = ("task", "agent", "subagent", "custom-agent", "runsubagent")


def header_references(document: Document, dialect: str) -> list[tuple[str, str]]:
    """For an agent: the kind of each resource that its header names, and the name as typed."""
    agents = spawn_targets(document, dialect, words_of(document.get(*ALLOW_KEYS)))
    allowed_skills = names_of(document.get("skills")) if dialect == "omp" else []
    return [
        *((AGENT.name, name) for name in agents if name != "*"),
        *((SKILL.name, name) for name in allowed_skills if set(name).isdisjoint("*?[{")),
        *((SKILL.name, name) for name in preloaded_skills(document, dialect)),
    ]


def preloaded_skills(document: Document, dialect: str) -> list[str]:
    names = names_of(document.get("autoloadskills"))
    if dialect != "omp":
        listed = document.get("skills")
        for item in listed if isinstance(listed, list) else [listed]:
            names += names_of(item.get("name", item) if isinstance(item, dict) else item)
    return list(dict.fromkeys(names))


def spawn_targets(document: Document, dialect: str, tools: Iterable[str]) -> list[str]:
    """The agents that it may start, given the tools that it lists. `*` stands for all."""
    spawning = [tool for tool in tools if is_spawning(tool)]
    targets = names_of(document.get("spawns"))
    if not targets and (dialect == "copilot" or (spawning and dialect != "omp")):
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
