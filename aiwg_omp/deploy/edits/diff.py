"""What the operator changed in deployed files, and what the source changed."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from aiwg_omp.deploy.edits.resolve import steps_named
from aiwg_omp.deploy.merge_base import base_of
from aiwg_omp.deploy.ownership import EDITS, Action, State, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.errors import AiwgError
from aiwg_omp.system.git import GitFailed, run_git

# The user's settings must not change the format, or name a program to run.
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIFF_OPTS": ""}
_OPTIONS = ("--no-index", "--no-ext-diff", "--no-color", "--no-renames", "--text", "--unified=3")


class FileDiff(NamedTuple):
    step: Step
    texts: dict[str, str]  # `edit` is the operator's change, and `update` the source's


class Side(NamedTuple):
    name: str
    content: bytes | None


def diffs_of(plan: Plan, typed: Sequence[str]) -> list[FileDiff]:
    steps = steps_named(plan, typed) if typed else plan.steps
    diffs = [FileDiff(step, {}) for step in steps if step.action != Action.LEAVE]
    places: list[tuple[dict[str, str], str]] = []  # where the text of each comparison belongs

    def comparisons() -> Iterator[tuple[str, Side, Side]]:
        for step, texts in diffs:
            path = plan.scope.show(step.path)
            if step.found and step.found.obstacle:
                texts["update"] = f"{path}: {step.found.obstacle}\n"
                continue
            for key, old, new in _comparisons(plan, step):
                places.append((texts, key))
                yield path, old, new

    for text, (texts, key) in zip(unified_diffs(comparisons()), places, strict=True):
        texts[key] = text
    return diffs


def unified_diffs(comparisons: Iterable[tuple[str, Side, Side]]) -> list[str]:
    """A text for each path and its two sides. It is empty if only their line endings differ."""
    texts: list[str] = []
    waiting: list[int] = []  # the texts that still lack their hunks

    def text_pairs() -> Iterator[tuple[bytes, bytes]]:
        for path, old, new in comparisons:
            before, after = old.content or b"", new.content or b""
            if b"\0" in before or b"\0" in after:
                binary = f"{path}: {old.name} and {new.name} are binary, and differ\n"
                texts.append(binary if before != after else "")
                continue
            before, after = before.replace(b"\r\n", b"\n"), after.replace(b"\r\n", b"\n")
            if before == after:
                texts.append("")
                continue
            waiting.append(len(texts))
            texts.append(f"--- {path} ({old.name})\n+++ {path} ({new.name})\n")
            yield before, after

    for number, hunks in _hunks(text_pairs()).items():
        texts[waiting[number]] += hunks
    return texts


def _comparisons(plan: Plan, step: Step) -> list[tuple[str, Side, Side]]:
    yours = Side("yours", plan.observer.content(step.path))
    update = Side("update", step.wanted.content() if step.wanted else None)
    base = Side("deployed", base_of(plan, step) if step.state in EDITS else None)
    if step.state == State.OUTDATED:
        return [("update", Side("deployed", yours.content), update)]
    if base.content is None:
        return [("update", yours, update)]
    return [("edit", base, yours), ("update", base, update if step.wanted else base)]


def _hunks(pairs: Iterable[tuple[bytes, bytes]]) -> dict[int, str]:
    """By the number of each pair. One git process compares them all."""
    with tempfile.TemporaryDirectory() as folder:
        sides = ("old", "new")
        for side in sides:
            os.mkdir(os.path.join(folder, side))
        for number, pair in enumerate(pairs):
            for side, content in zip(sides, pair, strict=True):
                with open(os.path.join(folder, side, str(number)), "wb") as file:
                    file.write(content)
        try:
            output = run_git("-C", folder, "diff", *_OPTIONS, *sides, variables=_NO_SETTINGS)
        except GitFailed as failure:
            if failure.status != 1:  # which only says that the sides differ
                raise AiwgError(f"git diff: {failure.cause}", "check your git") from None
            output = failure.output
    # Git guesses a function's name for each hunk, which means nothing in Markdown.
    text = re.sub(r"(?m)^(@@ [^@]*@@).*", r"\1", output.decode(errors="replace"))
    parts = re.split(r"(?m)^diff --git \S*/(\d+) .*\n(?:[^@].*\n)*", text)
    return {int(number): hunks for number, hunks in zip(parts[1::2], parts[2::2], strict=True)}
