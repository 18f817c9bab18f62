"""Follow each deployed resource through OMP's loaders, to where it is lost or loaded."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aiwg_omp.deploy.entries.paths import server_name
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.omp.kinds import AGENT, EXTENSION, PROMPT, RULE, SKILL
from aiwg_omp.omp.loader.ignores import hiding_pattern, patterns_for
from aiwg_omp.omp.loader.items import Item, read_item, why_dropped
from aiwg_omp.omp.loader.search import Place, files_in, places
from aiwg_omp.omp.loader.switches import disabling_switch
from aiwg_omp.omp.names import COMMANDS
from aiwg_omp.sources.markdown.limit_keys import TOOL_KEY

_LIMIT = re.compile(rf"""(?im)^[ "']*(?:{TOOL_KEY})[ "']*[:=\[]""")
_LIMIT_BELOW_HEADER = re.compile(r"\A(?:.*\n){0,20}?tools:")


class Resources(NamedTuple):
    findings: list[Finding]
    loaded: list[Item]  # ours, or the very same text from a folder that outranks ours
    edited: set[str]  # by location


def check_resources(environment: Environment, present: Mapping[str, bool] | None) -> Resources:
    """Without receipts to go by, every file in the deployment's folders is taken for ours."""
    ours = {environment.locate(path): edited for path, edited in (present or {}).items()}
    result = Resources([], [], {location for location in ours if ours[location]})
    for kind, folder in environment.scope.folders.items():
        winners: dict[str, Item] = {}
        for place in _places_down_to(environment, kind, environment.locate(folder)):
            unsure = present is None and place.folder == environment.locate(folder)
            for item, loss in _read_place(environment, place, kind):
                winner = item if loss else winners.setdefault(item.name, item)
                if unsure:
                    result.edited.add(item.location)
                if unsure or item.location in ours:
                    _judge(environment, item, loss, winner, result)
    for path in present or ():
        name = server_name(environment.scope, path)
        if name and (
            off := disabling_switch(
                environment.settings, "server", name, "native", environment.scope.name
            )
        ):
            result.findings.append(
                Finding("disabled", environment.scope.show(path), environment.show_switch(off))
            )
    return result


def _places_down_to(environment: Environment, kind: str, folder: str) -> list[Place]:
    order = places(kind, environment.start, environment.user, environment.settings)
    last = next((i for i, place in enumerate(order) if place.folder == folder), None)
    if last is None:  # no such folder, or the project is the user's home
        return [*order, Place(folder, "agents" if kind == SKILL.name else "native")]
    return order[: last + 1]


def _read_place(
    environment: Environment, place: Place, kind: str
) -> Iterator[tuple[Item, Finding | None]]:
    """Each file, with the reason why OMP would miss it even without a rival."""
    files = files_in(place, kind)
    ignorable = files and (kind in (RULE.name, EXTENSION.name) or place.commands)
    patterns = patterns_for(place.folder) if ignorable else []
    for location in files:
        item, shown = read_item(kind, location), environment.show(location)
        loader = "command" if place.commands else kind
        loss = None
        if pattern := hiding_pattern(location, place.folder, patterns):
            where = f"{environment.show(pattern.file)}:{pattern.line}"
            loss = Finding("ignored", shown, f"`{pattern.text}` in {where}")
        elif item.switched_off:
            loss = Finding("disabled", shown, "`enabled: false` in its header")
        elif why := why_dropped(item, native=place.provider in ("native", "custom")):
            loss = Finding("dropped", shown, why)
        elif off := disabling_switch(
            environment.settings, loader, item.name, place.provider, place.level
        ):
            loss = Finding("disabled", shown, environment.show_switch(off))
        yield item, loss


def _judge(
    environment: Environment, item: Item, loss: Finding | None, winner: Item, result: Resources
) -> None:
    shown, edited = environment.show(item.location), item.location in result.edited
    if item.switched_off and not edited:
        return  # as its source wants it
    if loss:
        result.findings.append(loss)
    elif item.kind == PROMPT.name and item.name in COMMANDS:
        result.findings.append(Finding("shadowed", shown, f"by OMP's own /{item.name}"))
    elif winner.text != item.text and not os.path.samefile(winner.location, item.location):
        result.findings.append(
            Finding("shadowed", shown, f"by {environment.show(winner.location)}")
        )
    else:
        result.loaded.append(item)
        if edited and item.kind == AGENT.name and item.has_every_tool and states_a_limit(item):
            result.findings.append(Finding("all-tools", shown))
        elif edited and item.parsed.by_line:
            result.findings.append(Finding("header-broken", shown))


def states_a_limit(agent: Item) -> bool:
    """Whoever deletes the line, or makes it a comment, means to grant every tool."""
    header, body = agent.parsed.header or "", agent.parsed.body
    return bool(_LIMIT.search(header) or _LIMIT_BELOW_HEADER.match(body))
