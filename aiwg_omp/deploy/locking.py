"""Plan, lock and apply, in the order that lets a run with nothing to do write nothing."""

from collections.abc import Callable

from aiwg_omp.deploy.plan import Plan
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.ledger import ledger_of, locked, read_state


def plan_and_apply(scope: Scope, make_plan: Callable[[], Plan]) -> Plan:
    """A plan made without the lock counts only if no other run wrote while it was made."""
    ledger = ledger_of(scope.locate(scope.home))
    before = read_state(ledger)
    plan = None
    if not before.busy:
        try:
            plan = make_plan()
        except (AiwgError, OSError):
            if read_state(ledger) == before:
                raise
        if plan and not plan.has_work and read_state(ledger) == before:
            return plan

    from aiwg_omp.deploy.apply import apply  # a run with nothing to do is spared it

    with locked(ledger):
        state = read_state(ledger)
        if plan is None or state != before:
            plan = make_plan()
        if plan.code_changes and not plan.is_code_accepted:
            raise AiwgError(
                f"the pin of {plan.code_changes[0].source} was changed, and with it some code",
                "run `aiwg refresh` first, which shows the change",
            )
        # A run that was killed before its journal, or after it, may have left an empty folder.
        return apply(plan, ledger) if plan.has_work or state.busy else plan
