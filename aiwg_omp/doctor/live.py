"""Compare what OMP loaded with what it should have. Other findings already explain the rest."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.probe import Answer
from aiwg_omp.doctor.resources import Resources, states_a_limit
from aiwg_omp.omp.kinds import AGENT, EXTENSION, KINDS, PROMPT
from aiwg_omp.omp.loader.items import Item, read_text

CANNOT_SEE = (
    "MCP servers",
    "rules for subagents only",
    "whether models resolve",
    "what handlers decide",
    "the flags that you start OMP with",
)
_FAILED = "Failed to load extension: "


class Live(NamedTuple):
    findings: list[Finding]
    seen: dict[str, int]  # how many of ours OMP loaded, by kind


def compare(
    environment: Environment, answer: Answer, resources: Resources, context: Mapping[str, str]
) -> Live:
    findings = list(_failed_extensions(environment, answer, resources))
    failed = {finding.subject for finding in findings}
    seen: Counter[str] = Counter()
    for item in resources.loaded:
        shown = environment.show(item.location)
        if not item.for_main_session or shown in failed:
            continue
        if _is_loaded(item, answer.report):
            seen[item.kind] += 1
            findings += _faults(item, shown, answer, item.location in resources.edited)
        else:
            findings.append(Finding("not-loaded", shown))
    loaded_context = _letters(answer.report["context"])
    for location, text in context.items():
        # Lines with imports change as they are expanded.
        if all(_letters(line) in loaded_context for line in text.split("\n") if "@" not in line):
            seen["context file"] += 1
        else:
            findings.append(Finding("not-loaded", environment.show(location)))
    return Live(findings, seen)


def _failed_extensions(
    environment: Environment, answer: Answer, resources: Resources
) -> Iterator[Finding]:
    """The operator's own count too, because one of them may be what blocks a command."""
    ours = {item.location for item in resources.loaded}
    for failed in answer.report["failedExtensions"]:
        location = os.path.normpath(failed["path"])
        cause = failed["error"] or _printed_cause(location, answer.stderr)
        cause = " ".join(cause.removeprefix(_FAILED).split())[:300]
        fix = "" if location in ours else "correct the extension, or delete it"
        yield Finding("extension-failed", environment.show(location), cause, fix)


def _is_loaded(item: Item, report: Mapping[str, Any]) -> bool:
    def is_ours(path: str) -> bool:
        return path == item.location or read_text(path) == item.text

    if item.kind == EXTENSION.name:
        return any(map(is_ours, report["extensions"]))
    namesakes = _namesakes(item, report)
    if item.kind == PROMPT.name:  # OMP keeps no path for a prompt, and runs the first
        same = [_letters(each["body"]) == _letters(item.parsed.body) for each in namesakes]
        return any(same[:1]) and item.name not in report["commands"]
    return any(is_ours(each["path"]) for each in namesakes)


def _namesakes(item: Item, report: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [each for each in report[KINDS[item.kind].folder] if each["name"] == item.name]


def _faults(item: Item, shown: str, answer: Answer, edited: bool) -> Iterator[Finding]:
    """What is wrong with something that did load."""
    if item.kind not in (AGENT.name, PROMPT.name):
        return
    loaded = _namesakes(item, answer.report)[0]
    if item.kind == PROMPT.name and loaded["error"]:
        yield Finding("prompt-broken", shown, loaded["error"].partition("\n")[0])
    elif item.kind == AGENT.name and edited and not loaded["limited"] and states_a_limit(item):
        yield Finding("all-tools", shown)


def _printed_cause(location: str, stderr: str) -> str:
    """What an extension threw as it started is only printed, with a long path cut short."""
    for path, cause in re.findall(r"Failed to load extension (.+?): (.*)", stderr):
        known = os.path.realpath(os.path.expanduser(path.removesuffix("…")))
        if os.path.realpath(location).startswith(known):
            return str(cause)
    return ""


def _letters(text: str) -> str:
    """OMP tidies white space and tables as it reads a text."""
    return re.sub(r"[\W_]+", "", text)
