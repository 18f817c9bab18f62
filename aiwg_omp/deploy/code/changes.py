"""The code that differs when the pin of a git source moves. Pure."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from aiwg_omp.bridge.hooks import Hook
from aiwg_omp.build.hooks import describe
from aiwg_omp.config.code_kinds import EXTENSIONS, HOOKS, SERVERS, CodeKind
from aiwg_omp.deploy.code.model import CodeChange
from aiwg_omp.deploy.ownership import Action, Step
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import owner_of
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.sources.model import is_only_text


def hook_changes(
    old: Sequence[Hook], new: Sequence[Hook], bundles: Collection[str]
) -> Iterator[tuple[str, str]]:
    """A verb and a line for each."""
    before, after = (
        dict.fromkeys(f"{hook.bundle}: {describe(hook)}" for hook in side if hook.bundle in bundles)
        for side in (old, new)
    )
    yield from (("removed", line) for line in before if line not in after)
    yield from (("added", line) for line in after if line not in before)


def step_changes(
    template: CodeChange,
    steps: Sequence[Step],
    bundles: Collection[str],
    running: Mapping[str, CodeKind],
    skills: Collection[str],
    scope: Scope,
) -> Iterator[CodeChange]:
    """A hook or a server may run the files of the `running` bundles, and of the `skills`."""
    for step in steps:
        bundle = owner_of(step.wanted.receipt if step.wanted else step.before or {})
        if bundle not in bundles or not (verb := _verb(step)):
            continue
        if server_name(scope, step.path) is not None:
            sort = SERVERS
        elif step.path.startswith(f"{scope.folders[EXTENSION.name]}/"):
            sort = EXTENSIONS
        elif is_only_text(step.path) and not (step.after or {}).get("executable"):
            continue
        elif step.path.startswith(f"{scope.plugin_files}/") and bundle in running:
            sort = running[bundle]
        elif step.path.startswith(tuple(skills)):
            sort = HOOKS
        else:
            continue
        yield template._replace(sort=sort, verb=verb, subject=scope.show(step.path), path=step.path)


def unread_changes(
    template: CodeChange, unread: Mapping[str, str], running: Mapping[str, CodeKind], scope: Scope
) -> Iterator[CodeChange]:
    """A file that cannot be fetched now may arrive later, when the pin no longer moves."""
    for path, bundle in unread.items():
        if bundle in running:
            subject = f"{scope.show(path)} (cannot be read yet)"
            yield template._replace(sort=running[bundle], verb="changed", subject=subject)


def _verb(step: Step) -> str:
    """An update that waits behind an edit counts too, since `aiwg merge` would bring it."""
    if step.wanted is None:
        return "removed" if step.action == Action.DELETE else ""
    if step.before is None:
        return "added"
    old, new = step.before, step.wanted.receipt
    can_now_run = new.get("executable") and not old.get("executable")
    return "changed" if old["hash"] != new["hash"] or can_now_run else ""
