"""Compare what OMP loaded with what it should have. Other findings already explain the rest."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aiwg_omp.doctor.environment import Site
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.probe import Answer
from aiwg_omp.doctor.resources import Resources, states_a_limit
from aiwg_omp.omp.loader.items import Item, in_every_request, read_text

CANNOT_SEE = (
    "MCP servers",
    "rules for subagents only",
    "whether models resolve",
    "what handlers decide",
    "the flags that you start OMP with",
)


class Live(NamedTuple):
    findings: list[Finding]
    seen: dict[str, int]  # how many of ours OMP loaded, by kind


def compare(site: Site, answer: Answer, resources: Resources, context: Mapping[str, str]) -> Live:
    live = Live([], {})
    prompt = _letters(answer.report["systemPrompt"])
    for item in resources.loaded:
        if not item.for_main_session:
            continue
        shown = site.show(item.location)
        if _is_loaded(item, answer, prompt):
            live.seen[item.kind] = live.seen.get(item.kind, 0) + 1
            live.findings.extend(_faults(item, shown, answer, item.location in resources.edited))
        elif item.kind == "extension" and (cause := _load_error(item, answer.stderr)):
            live.findings.append(Finding("extension-failed", shown, cause))
        else:
            live.findings.append(Finding("not-loaded", shown))
    for location, text in context.items():
        # Lines with imports change as they are expanded.
        if all(_letters(line) in prompt for line in text.split("\n") if "@" not in line):
            live.seen["context file"] = live.seen.get("context file", 0) + 1
        else:
            live.findings.append(Finding("not-loaded", site.show(location)))
    return live


def _is_loaded(item: Item, answer: Answer, prompt: str) -> bool:
    report = answer.report

    def is_ours(path: str) -> bool:
        return path == item.location or read_text(path) == item.text

    if item.kind == "extension":
        return any(map(is_ours, report["extensions"]))
    if item.kind == "prompt":
        first = next((each for each in report["prompts"] if each["name"] == item.name), None)
        same = first is not None and _letters(first["body"]) == _letters(item.parsed.body)
        return same and item.name not in report["commands"]
    if item.kind == "rule":
        # A SYSTEM.md lists rules without their globs.
        forms = (in_every_request(item), item.name + item.parsed.text("description"))
        if item.triggered:
            return item.name in report["triggeredRules"]
        return any(_letters(form) in prompt for form in forms[: 1 if item.always_on else 2])
    found = any(e["name"] == item.name and is_ours(e["path"]) for e in report[f"{item.kind}s"])
    return found and (item.kind == "skill" or f"### {item.name}" in report["toolText"])


def _faults(item: Item, shown: str, answer: Answer, edited: bool) -> Iterator[Finding]:
    """What is wrong with something that did load."""
    if item.kind not in ("agent", "prompt"):
        return
    loaded = next(each for each in answer.report[f"{item.kind}s"] if each["name"] == item.name)
    if item.kind == "prompt" and loaded["error"]:
        yield Finding("prompt-broken", shown, loaded["error"].partition("\n")[0])
    elif item.kind == "agent" and edited and not loaded["limited"] and states_a_limit(item):
        yield Finding("all-tools", shown)


def _load_error(item: Item, stderr: str) -> str:
    """OMP cuts a long path short, so the line may not name the file in full."""
    failures = re.findall(
        r"Failed to load extension (.+?): (?:Failed to load extension: )?(.*)", stderr
    )
    for path, cause in failures:
        known = os.path.realpath(os.path.expanduser(path.removesuffix("…")))
        if os.path.realpath(item.location).startswith(known):
            return str(cause)
    return ""


def _letters(text: str) -> str:
    """OMP tidies white space and tables on the way into its prompt."""
    return re.sub(r"[\W_]+", "", text)
