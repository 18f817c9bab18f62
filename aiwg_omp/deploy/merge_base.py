"""The exact bytes that were last deployed at a path: the base of a diff or merge."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from aiwg_omp.build.model import Output
from aiwg_omp.deploy.entries.table import entry_at
from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.deploy.migrate.old_render import possible_renders
from aiwg_omp.deploy.ownership import Step, found_as
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.errors import AiwgError, Unreadable
from aiwg_omp.receipts.bases import find_base
from aiwg_omp.receipts.ledger import ledger_of
from aiwg_omp.receipts.manifest import owner_of
from aiwg_omp.render.cached import render_content
from aiwg_omp.sources.git.checkout import past_versions
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.git import committed_versions


def base_of(plan: Plan, step: Step) -> bytes | None:
    """Only bytes that match the receipt will do, wherever they come from."""
    if step.before is None:
        return None
    for candidate in _candidates(plan, step, step.before["hash"]):
        if found_as(candidate, step.before).matches(step.before):
            return candidate
    return None


def _candidates(plan: Plan, step: Step, recorded: str) -> Iterator[bytes]:
    """The cheapest places first."""
    scope = plan.scope
    if step.wanted:
        yield step.wanted.content()
    if (stored := find_base(recorded, ledger_of(scope.locate(scope.home)))) is not None:
        yield stored
    entry = entry_at(scope, step.path)
    for content in committed_versions(f"./{entry.host}", "-C", scope.base):
        with suppress(AiwgError):  # a commit with damaged markers
            yield entry.read(content) or b""
    if step.wanted and step.wanted.location:
        yield from _past_renders(plan, step, step.wanted)


def _past_renders(plan: Plan, step: Step, output: Output) -> Iterator[bytes]:
    """What each version of the source's file would have become."""
    choice, root = plan.build.suppliers[owner_of(output.receipt)]
    versions = past_versions(choice, root, output.receipt["source"])
    if output.job is None:
        yield from versions
    elif is_inherited((step.before or {}).get("source", "")):
        edited = plan.observer.content(step.path) or b""
        for source in chain([read_bytes(output.location)], versions):
            yield source
            yield from possible_renders(output.job, source, edited)
    else:
        # The model roles may have been set since, too.
        for source in versions:
            for job in (output.job, output.job._replace(models=())):
                with suppress(Unreadable):
                    yield render_content(job, source)[1]
