"""What a takeover adds to the usual plan."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.deploy.migrate.aiwg_sources import is_inherited
from aiwg_omp.deploy.migrate.blocks import without_old_blocks
from aiwg_omp.deploy.migrate.handlers import require_working_handlers
from aiwg_omp.deploy.ownership import EDITS, Action, Step
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.wanted.recorded import label_at
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.git.checkout import past_versions
from aiwg_omp.system.files import read_bytes


def take_over(plan: Plan) -> Plan:
    """Raises if the plan would stop the operator's handlers."""
    require_working_handlers(plan)
    plan = without_old_blocks(with_rebuilt_bases(plan))
    return plan._replace(diagnostics=(*plan.diagnostics, *_dropped(plan)))


def _dropped(plan: Plan) -> list[Diagnostic]:
    """A resource that only gets another name is not dropped."""
    cards = [each.card for each in plan.contents.resources]

    def is_dropped(step: Step) -> bool:
        if step.action != Action.DELETE or step.before is None or not is_inherited(step.before):
            return False
        receipt = {"source": step.before["source"].replace("\\", "/")}
        kind = label_at(step.path, plan.scope).partition("/")[0]
        return not any(card.id.kind == kind and card.is_origin_of(receipt) for card in cards)

    labels = [label_at(step.path, plan.scope) for step in plan.steps if is_dropped(step)]
    detail = ", ".join(filter(None, labels))
    return (
        [Diagnostic("not-carried-over", plan.scope.show(plan.scope.home), detail)] if detail else []
    )


def with_rebuilt_bases(plan: Plan) -> Plan:
    """Each is only a guess. `base_of` takes the one that has the receipt's hash."""
    cards = {each.path: each.card for each in plan.contents.resources}

    def with_guesses(step: Step) -> Step:
        if not (step.wanted and step.state in EDITS and is_inherited(step.before)):
            return step
        if step.path not in cards:  # a support file, which was copied as we copy it
            return step
        guesses = partial(_guesses, plan, step.path, cards[step.path])
        return step._replace(wanted=step.wanted._replace(history=guesses))

    return plan._replace(steps=tuple(map(with_guesses, plan.steps)))


def _guesses(plan: Plan, path: str, card: Card) -> Iterator[bytes]:
    # Only `diff` and `merge` get here, and a warm refresh needs no YAML parser.
    old_render = import_module("aiwg_omp.deploy.migrate.old_render")
    edited = plan.observer.content(path) or b""
    for source in _versions_of(card):
        yield source
        yield from old_render.possible_renders(card.resource, source, edited)


def _versions_of(card: Card) -> Iterator[bytes]:
    file = card.resource.file
    yield read_bytes(file.location)
    yield from past_versions(SourceChoice(card.id.source), card.owner.source.root, file.path)
