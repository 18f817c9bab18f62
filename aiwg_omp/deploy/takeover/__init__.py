"""Taking over a deployment that AIWG's own `omp` provider made.

Most of that is the usual plan, since the receipts have one format. This package adds the rest.
"""

from aiwg_omp.deploy.plan import Plan
from aiwg_omp.sources.inherited import is_inherited


def with_takeover(plan: Plan) -> Plan:
    if not any(map(is_inherited, plan.survey.receipts.values())):
        return plan
    from aiwg_omp.deploy.takeover.stage import take_over  # any other deployment is spared it

    return take_over(plan)
