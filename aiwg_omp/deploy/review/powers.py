"""What a resource may do after an update that it could not do before. Pure."""

from collections.abc import Iterator

from aiwg_omp.omp.conditions import condition_fault, conditions_in
from aiwg_omp.omp.kinds import AGENT, RULE
from aiwg_omp.sources.markdown.document import Document
from aiwg_omp.sources.markdown.lists import names_of


def powers_gained(kind: str, old: Document | None, new: Document) -> list[str]:
    """Both are rendered, so their headers are in OMP's terms. `old` is None for a new resource."""
    if kind == AGENT.name:
        return [*_tools(old, new), *_spawns(old, new)]
    if kind == RULE.name and _is_always_on(new):
        if not (old and _is_always_on(old)):
            return ["is always on"]
        if old.get("agents") and old.get("agents") != new.get("agents"):
            return ["is always on for other agents"]
    return []


def _tools(old: Document | None, new: Document) -> Iterator[str]:
    """An agent with no `tools` has them all."""
    if old and old.get("tools") is None:
        return
    if new.get("tools") is None:
        yield "gets every tool"
    elif gained := _added("tools", old, new):
        yield f"gets {', '.join(gained)}"


def _spawns(old: Document | None, new: Document) -> Iterator[str]:
    gained = _added("spawns", old, new)
    if "*" in gained:
        yield "may start any agent"
    elif gained and not (old and old.get("spawns") == "*"):
        yield f"may start {', '.join(gained)}"


def _added(key: str, old: Document | None, new: Document) -> list[str]:
    before = names_of(old.get(key)) if old else []
    return [name for name in names_of(new.get(key)) if name not in before]


def _is_always_on(rule: Document) -> bool:
    conditions = [
        each for each in conditions_in(rule.get("condition")) if not condition_fault(each)
    ]
    waits_for_a_match = conditions or rule.get("astcondition")
    is_off = rule.get("enabled") is False
    return rule.get("alwaysapply") is True and not waits_for_a_match and not is_off
