"""The sorts of code, what a plan says about them, and how a deployment shows its hooks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.bridge import HOOK_FILES
from aiwg_omp.config.code_kinds import CodeKind
from aiwg_omp.config.model import Config, SourceChoice, location_of
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope


class Offer(NamedTuple):
    """Code of one bundle that is left out, because it has no consent."""

    source: str
    bundle: str
    sort: CodeKind
    lines: Sequence[str]  # each thing that would run
    is_news: bool  # the operator has not been told of it yet


class CodeChange(NamedTuple):
    """Code that differs, because the pin of its source moves."""

    source: str
    commit: str  # the new pin
    sort: CodeKind
    verb: str  # "added", "changed" or "removed"
    subject: str  # a hook, or the path of a file or a server
    path: str = ""  # of its step. A hook has none


class Code(NamedTuple):
    offers: Sequence[Offer] = ()
    changes: Sequence[CodeChange] = ()
    commits: Mapping[str, str] = {}  # by source; empty for a folder
    hooks: Mapping[str, Sequence[str]] = {}  # by bundle, a line for each that has consent
    servers: Mapping[str, Sequence[str]] = {}  # the same
    is_accepted: bool = False  # a plan with changes is carried out only then


def commits_of(choices: Mapping[str, SourceChoice]) -> dict[str, str]:
    return {location: choice.commit for location, choice in choices.items()}


def moved_sources(
    stored: Config | None, choices: Mapping[str, SourceChoice]
) -> dict[str, SourceChoice]:
    """Each as it was recorded. Only a consent that was given before the move needs a new yes."""
    moved = {}
    for old in stored.sources if stored else ():
        new = choices.get(location_of(old))
        if new and new.commit and _has_moved(old, new):
            moved[location_of(old)] = old
    return moved


def _has_moved(old: SourceChoice, new: SourceChoice) -> bool:
    """A pin that was typed in has another check, or none."""
    return old.commit != new.commit or old.pin_check != new.pin_check


def extension_path(scope: Scope) -> str:
    return f"{scope.folders[EXTENSION.name]}/{HOOK_FILES[scope.name]}"


def relies_on_a_hook(receipt: Mapping[str, Iterable[str]]) -> bool:
    return any(line.startswith("tool-guarded") for line in receipt.get("diagnostics", ()))
