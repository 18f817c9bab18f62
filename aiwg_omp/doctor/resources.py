"""Look for each deployed resource in OMP's answer, and explain each that is not there."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from aiwg_omp.deploy.needed_settings import DEPTH_SETTING
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.probe import COMMAND, DEFAULTS, Answer, Entry
from aiwg_omp.markdown.limit_keys import TOOL_KEY
from aiwg_omp.omp.kinds import AGENT, EXTENSION, PROMPT, RULE
from aiwg_omp.omp.loader.ignores import Pattern, hiding_pattern, patterns_for
from aiwg_omp.omp.loader.imports import read_text
from aiwg_omp.omp.loader.items import Item, files_in, read_item, why_dropped
from aiwg_omp.omp.loader.switches import SERVER, disabling_switch
from aiwg_omp.omp.names import COMMANDS
from aiwg_omp.omp.servers import BROWSER_SETTING, is_browser_server
from aiwg_omp.omp.templates import template_fault
from aiwg_omp.receipts.paths import server_name

_LIMIT = re.compile(rf"""(?im)^[ "']*(?:{TOOL_KEY})[ "']*[:=\[]""")
_LIMIT_BELOW_HEADER = re.compile(r"\A(?:.*\n){0,20}?tools:")
_FAILED = "Failed to load extension: "


class Resources(NamedTuple):
    findings: list[Finding]
    loaded: list[Item]  # ours, or the very same text from a folder that outranks ours


class Listing(NamedTuple):
    """What OMP has of one kind."""

    by_file: dict[str, Entry]  # by resolved path
    by_name: dict[str, Entry]  # the winners


def check_resources(
    environment: Environment, present: Mapping[str, bool] | None, answer: Answer | None
) -> Resources:
    """Without receipts to go by, every file in the deployment's folders is taken for ours.

    Without an answer, a file counts as loaded unless it shows a reason why OMP would miss it.
    """
    edits = {environment.locate(path): edited for path, edited in (present or {}).items()}
    result = Resources([], [])
    for kind, path in environment.scope.folders.items():
        folder = environment.locate(path)
        listing = _listing(answer, kind) if answer else None
        patterns = patterns_for(folder) if kind in (RULE.name, EXTENSION.name) else []
        for location in files_in(folder, kind):
            if present is not None and location not in edits:
                continue
            item, edited = read_item(kind, location), edits.get(location, True)
            if item.switched_off and not edited:
                continue  # as its source wants it
            entry = _entry_of(item, listing) if listing else None
            if not entry and (miss := _why_missed(environment, item, patterns, listing)):
                result.findings.append(miss)
                continue
            entry = entry or _as_the_file_reads(item)
            result.loaded.append(item)
            result.findings.extend(_faults(environment.show(location), item, entry, edited, answer))
    failed = dict(_failed_extensions(environment, answer, result.loaded)) if answer else {}
    running = [item for item in result.loaded if item.location not in failed]
    return Resources([*result.findings, *failed.values()], running)


def _listing(answer: Answer, kind: str) -> Listing:
    entries = answer.entries[kind]
    by_name: dict[str, Entry] = {}
    for entry in [*answer.entries[COMMAND], *entries] if kind == PROMPT.name else entries:
        by_name.setdefault(entry.name or read_item(kind, entry.path).name, entry)
    return Listing({os.path.realpath(each.path): each for each in entries if each.path}, by_name)


def _entry_of(item: Item, listing: Listing) -> Entry | None:
    """None if OMP lacks the item, or answers to its name with another text."""
    if item.kind == PROMPT.name and item.name in COMMANDS:
        return None
    own = listing.by_file.get(os.path.realpath(item.location))
    winner = listing.by_name.get(item.name)
    # Extensions that are listed in the settings may share a name, and all of them run.
    if winner in (own, None) or (own and item.kind == EXTENSION.name):
        return own
    return (own or winner) if winner and read_text(winner.path) == item.text else None


def _why_missed(
    environment: Environment, item: Item, patterns: list[Pattern], listing: Listing | None
) -> Finding | None:
    scope, shown = environment.scope, environment.show(item.location)
    folder = environment.locate(scope.folders[item.kind])
    if pattern := hiding_pattern(item.location, folder, patterns):
        where = f"{environment.show(pattern.file)}:{pattern.line}"
        return Finding("ignored", shown, f"`{pattern.text}` in {where}")
    if item.switched_off:
        return Finding("disabled", shown, "`enabled: false` in its header")
    if why := why_dropped(item, native=not scope.is_project):  # its skills are in `.agents`
        return Finding("dropped", shown, why)
    if off := disabling_switch(environment.settings, item.kind, item.name, scope.name):
        return Finding("disabled", shown, environment.show_switch(off))
    if item.kind == PROMPT.name and item.name in COMMANDS:
        return Finding("shadowed", shown, f"by OMP's own /{item.name}")
    if not listing:
        return None
    if not (winner := listing.by_name.get(item.name)):
        return Finding("not-loaded", shown)
    detail = f"by {environment.show(winner.path)}" if winner.path else f"by another {item.name}"
    own = listing.by_file.get(os.path.realpath(item.location))
    if own and own.name != item.name:
        detail += f"; this one is called {own.name}"
    return Finding("shadowed", shown, detail)


def _as_the_file_reads(item: Item) -> Entry:
    fault = template_fault(item.parsed.body) if item.kind == PROMPT.name else ""
    return Entry(item.name, item.location, fault or None, limited=not item.has_every_tool)


def _faults(
    shown: str, item: Item, entry: Entry, edited: bool, answer: Answer | None
) -> Iterator[Finding]:
    """What is wrong with something that did load."""
    if item.kind == PROMPT.name and entry.error:
        yield Finding("prompt-broken", shown, entry.error.partition("\n")[0])
    elif edited and item.kind == AGENT.name and not entry.limited and _states_a_limit(item):
        yield Finding("all-tools", shown)
    elif edited and (entry.path in answer.broken_headers if answer else item.parsed.by_line):
        yield Finding("header-broken", shown)


def _states_a_limit(agent: Item) -> bool:
    """Whoever deletes the line, or makes it a comment, means to grant every tool."""
    header, body = agent.parsed.header or "", agent.parsed.body
    return bool(_LIMIT.search(header) or _LIMIT_BELOW_HEADER.match(body))


def _failed_extensions(
    environment: Environment, answer: Answer, loaded: list[Item]
) -> Iterator[tuple[str, Finding]]:
    """The operator's own count too, because one of them may be what blocks a command."""
    ours = {item.location for item in loaded}
    for entry in answer.entries[EXTENSION.name]:
        if entry.error is not None:
            location = os.path.normpath(entry.path)
            cause = entry.error or _printed_cause(location, answer.stderr)
            cause = " ".join(cause.removeprefix(_FAILED).split())[:300]
            fix = "" if location in ours else "correct the extension, or delete it"
            yield location, Finding("extension-failed", environment.show(location), cause, fix)


def _printed_cause(location: str, stderr: str) -> str:
    """What an extension threw as it started is only printed, with a long path cut short."""
    for path, cause in re.findall(r"Failed to load extension (.+?): (.*)", stderr):
        known = os.path.realpath(os.path.expanduser(path.removesuffix("…")))
        if os.path.realpath(location).startswith(known):
            return str(cause)
    return ""


def check_needs(
    environment: Environment,
    answer: Answer | None,
    loaded: Iterable[Item],
    servers: Mapping[str, Mapping[str, Any]],
) -> Iterator[Finding]:
    scope, settings = environment.scope, environment.settings
    in_files = {key: value for key in DEFAULTS if (value := settings.get(key)) is not None}
    values = answer.settings if answer else DEFAULTS | in_files
    # An agent runs at depth 1, and may spawn only below the limit. A negative one is no limit.
    if values[DEPTH_SETTING] in (0, 1):
        for item in loaded:
            if item.kind == AGENT.name and item.parsed.items("spawns"):
                shown = environment.show(item.location)
                yield Finding("setting-needed", shown, f"{DEPTH_SETTING}: 2")
    for path, entry in servers.items():
        name = server_name(scope, path) or ""
        if off := disabling_switch(settings, SERVER, name, scope.name):
            yield Finding("disabled", scope.show(path), environment.show_switch(off))
        elif values[BROWSER_SETTING] and is_browser_server(name, entry):
            yield Finding("setting-needed", scope.show(path), f"{BROWSER_SETTING}: false")
