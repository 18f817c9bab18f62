"""The exact bytes that were last deployed at a path: the base of a diff or merge."""

from collections.abc import Iterator
from contextlib import suppress

from aiwg_omp.deploy.entries.table import entry_at
from aiwg_omp.deploy.ownership import Step, found_as
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.bases import find_base
from aiwg_omp.receipts.ledger import ledger_of
from aiwg_omp.system.git import committed_versions


def base_of(scope: Scope, step: Step) -> bytes | None:
    """Only bytes that match the receipt will do, wherever they come from."""
    if step.before is None:
        return None
    for candidate in _candidates(scope, step, step.before["hash"]):
        if found_as(candidate, step.before).matches(step.before):
            return candidate
    return None


def _candidates(scope: Scope, step: Step, recorded: str) -> Iterator[bytes]:
    """The cheapest places first."""
    if step.wanted:
        yield step.wanted.content()
    if (stored := find_base(recorded, ledger_of(scope.locate(scope.home)))) is not None:
        yield stored
    entry = entry_at(scope, step.path)
    for content in committed_versions(f"./{entry.host}", "-C", scope.base):
        with suppress(AiwgError):  # a commit with damaged markers
            yield entry.read(content) or b""
    if step.wanted and step.wanted.history:
        yield from step.wanted.history()
