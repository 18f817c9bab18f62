"""Taking over a deployment that AIWG's own `omp` provider made.

Most of that is the usual plan, since the receipts have one format. This package adds the rest.
"""

from aiwg_omp.deploy.migrate.aiwg_sources import is_inherited
from aiwg_omp.deploy.plan import Plan


def with_takeover(plan: Plan) -> Plan:
    if not any(map(is_inherited, plan.survey.receipts.values())):
        return plan
    from aiwg_omp.deploy.migrate.takeover import take_over  # any other deployment is spared it

    return take_over(plan)
