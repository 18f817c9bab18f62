"""The sorts of code, what a plan says about them, and how a deployment shows its hooks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.bridge import HOOK_FILES
from aiwg_omp.config.model import SourceChoice
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope


class Sort(NamedTuple):
    name: str
    field: str  # of a SourceChoice and of a Request
    flag: str
    skipped: str  # the diagnostic that says that it lacks consent

    def is_allowed(self, choice: SourceChoice | None) -> bool:
        return bool(choice and getattr(choice, self.field))


HOOKS = Sort("hooks", "allow_hooks", "--allow-hooks", "hooks-skipped")
SERVERS = Sort("MCP servers", "allow_mcp", "--allow-mcp", "mcp-skipped")
EXTENSIONS = Sort("extensions", "allow_extensions", "--allow-extensions", "extension-skipped")
SORTS = (HOOKS, SERVERS, EXTENSIONS)


class Offer(NamedTuple):
    """Code of one bundle that is left out, because its source has no consent."""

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
    is_accepted: bool = False  # a plan with changes is carried out only then


def commits_of(choices: Mapping[str, SourceChoice]) -> dict[str, str]:
    return {location: choice.commit for location, choice in choices.items()}


def extension_path(scope: Scope) -> str:
    return f"{scope.folders[EXTENSION.name]}/{HOOK_FILES[scope.name]}"


def relies_on_a_hook(receipt: Mapping[str, Iterable[str]]) -> bool:
    return any(line.startswith("tool-guarded") for line in receipt.get("diagnostics", ()))
