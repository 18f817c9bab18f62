"""The further blocks that later versions of AIWG write. No receipt covers them.

One goes only if the new deployment says all that it says. Any other stays, and so does each
file that it points at.
"""

import re

from aiwg_omp.deploy.entries.block import other_blocks
from aiwg_omp.deploy.ownership import Action, Step, leave
from aiwg_omp.deploy.plan import Edit, Plan
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import RULE
from aiwg_omp.receipts.paths import CONTEXT
from aiwg_omp.system.files import saved_copy_location

# One sentence that sends the model to the index. OMP lists our rules by itself.
_RULE_HOOK = re.compile(rb"omp: (?:(?!\. )[^\r\n])*RULES-INDEX\.md(?:(?!\. )[^\r\n])*")
_SAYS_NOTHING_NEW = {b"## Core rules", b"@../WORKSPACE.md", b"@../AIWG.md"}


def without_old_blocks(plan: Plan) -> Plan:
    before = plan.observer.host(CONTEXT) if plan.scope.is_project else None
    after = before or b""
    # Later, what is left is the operator's choice.
    if before and plan.survey.predates_record and (blocks := other_blocks(before)):
        said = _lines_of_rules(plan) | _SAYS_NOTHING_NEW
        going = [block for block in blocks if _is_replaced(block, said)]
        for block in reversed(going):
            after = _without(after, block)
        if going:
            copy = saved_copy_location(plan.scope.base, CONTEXT, before)
            names = ", ".join(block["name"].decode() for block in going)
            plan = plan._replace(
                edits=(Edit(CONTEXT, before, after),),
                copies={**plan.copies, copy: before},
                notes=(*plan.notes, f"{CONTEXT} loses AIWG's {names}; its old text goes to {copy}"),
            )
    return _keeping_targets(plan, after)


def _lines_of_rules(plan: Plan) -> set[bytes]:
    folder = f"{plan.scope.folders[RULE.name]}/"
    rules = (s.wanted.content() for s in plan.steps if s.wanted and s.path.startswith(folder))
    always_on = (rule for rule in rules if b"\nalwaysApply: true\n" in rule)
    return {line.strip() for rule in always_on for line in rule.splitlines()}


def _is_replaced(block: re.Match[bytes], said: set[bytes]) -> bool:
    text = block["text"].strip()
    if block["name"] == b"rule-hook-omp":
        return bool(_RULE_HOOK.fullmatch(text))
    lines = {line.strip() for line in text.splitlines()} - {b""}
    return block["name"] in (b"rule-core", b"provider-bootstrap") and lines <= said


def _without(text: bytes, block: re.Match[bytes]) -> bytes:
    """The blank line that AIWG put beside it goes too."""
    before, after = text[: block.start()], text[block.end() :]
    if not before:
        return after.lstrip(b"\r\n")
    return re.sub(rb"(?<=\n)\r?\n\Z", b"", before) + after


def _keeping_targets(plan: Plan, context: bytes) -> Plan:
    if not any(step.action == Action.DELETE for step in plan.steps):
        return plan
    # An edited agent has a block that points at the list of its rules.
    kept = [step.path for step in plan.steps if step.action == Action.KEEP and step.path != CONTEXT]
    texts = {CONTEXT: context} | {path: plan.observer.content(path) or b"" for path in kept}
    blocks = [(path, block) for path in texts for block in other_blocks(texts[path])]
    steps, diagnostics = [], list(plan.diagnostics)
    for step in plan.steps:
        pointing = [(path, block) for path, block in blocks if _points_at(block, step)]
        if pointing:
            path, block = pointing[0]
            place = f"the block {block['name'].decode()} in {plan.scope.show(path)}"
            diagnostics.append(Diagnostic("old-block", plan.scope.show(step.path), place))
        steps.append(leave(step) if pointing else step)
    return plan._replace(steps=tuple(steps), diagnostics=tuple(diagnostics))


def _points_at(block: re.Match[bytes], step: Step) -> bool:
    """AIWG's lists of rules are linked from any folder, so their names alone count."""
    if step.action != Action.DELETE or step.path == CONTEXT:
        return False
    name = step.path.rpartition("/")[2]
    return (name if name.startswith("RULES-") else step.path).encode() in block["text"]
