"""The sorts of code, what a plan says about them, and how a deployment shows its hooks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.bridge import HOOK_FILES
from aiwg_omp.config.model import Config, SourceChoice, location_of
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope


class Sort(NamedTuple):
    name: str
    field: str  # of a SourceChoice and of a Request
    flag: str
    skipped: str  # the diagnostic that says that it lacks consent

    def allowed_in(self, choice: SourceChoice | None) -> tuple[str, ...]:
        return getattr(choice, self.field) if choice else ()

    def is_allowed(self, choice: SourceChoice | None, bundle: str) -> bool:
        """`bundle` may be an owner's name, which ends in the bundle's."""
        return not {"*", bundle.rpartition("/")[2]}.isdisjoint(self.allowed_in(choice))


HOOKS = Sort("hooks", "allow_hooks", "--allow-hooks", "hooks-skipped")
SERVERS = Sort("MCP servers", "allow_mcp", "--allow-mcp", "mcp-skipped")
EXTENSIONS = Sort("extensions", "allow_extensions", "--allow-extensions", "extension-skipped")
SORTS = (HOOKS, SERVERS, EXTENSIONS)
# Not code, and with no flag of its own, but a moved pin stops for it in the same way.
POWERS = Sort("powers", "", "", "")


class Offer(NamedTuple):
    """Code of one bundle that is left out, because it has no consent."""

    source: str
    bundle: str
    sort: Sort
    lines: Sequence[str]  # each thing that would run
    is_news: bool  # the operator has not been told of it yet


class CodeChange(NamedTuple):
    """Code that differs, because the pin of its source moves."""

    source: str
    commit: str  # the new pin
    sort: Sort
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
