"""What a resource may do after an update that it could not do before."""

from collections.abc import Iterator, Sequence

from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.code_kinds import POWERS
from aiwg_omp.deploy.code.model import CodeChange
from aiwg_omp.deploy.edits.base import base_of
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Step
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.omp.conditions import condition_fault, conditions_in
from aiwg_omp.omp.kinds import AGENT, RULE
from aiwg_omp.receipts.manifest import owner_of


def power_changes(
    location: str, steps: Sequence[Step], chosen: Chosen, observer: Observer
) -> Iterator[CodeChange]:
    """Of a source whose pin moves. A new agent takes nothing over, so it needs no yes."""
    scope = observer.survey.scope
    bundles = {owner.name for owner in chosen.catalog.owners_in(location)}
    kinds = {scope.folders[kind.name]: kind.name for kind in (AGENT, RULE)}
    for step in steps:
        kind = kinds.get(step.path.rpartition("/")[0])
        if not kind or not step.wanted or owner_of(step.wanted.receipt) not in bundles:
            continue
        if step.wanted.receipt["hash"] == (step.before or {}).get("hash"):
            continue
        if step.before is None and kind == AGENT.name:
            continue
        is_unedited = step.before and step.found and step.found.matches(step.before)
        deployed = observer.content(step.path) if is_unedited else base_of(scope, step)
        old = parse_document(deployed, kind) if deployed else None
        if gained := powers_gained(kind, old, parse_document(step.wanted.content(), kind)):
            verb = "changed" if step.before else "added"
            subject = f"{scope.show(step.path)}: {'; '.join(gained)}"
            yield CodeChange(
                location, chosen.choices[location].commit, POWERS, verb, subject, step.path
            )


def powers_gained(kind: str, old: Document | None, new: Document) -> list[str]:
    """Both are rendered, so their headers are in OMP's terms. `old` is None for a new resource."""
    if kind == AGENT.name:
        return [*_tools(old, new), *_servers(old, new), *_spawns(old, new)]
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


def _servers(old: Document | None, new: Document) -> Iterator[str]:
    """An agent with no `mcp` has them all."""
    if old and old.get("mcp") is None:
        return
    if new.get("mcp") is None:
        if new.get("tools") is not None or (old and old.get("tools") is None):
            yield "gets every MCP server"  # else "every tool" says it
    elif gained := _added("mcp", old, new):
        yield f"gets the MCP server {', '.join(gained)}"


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
