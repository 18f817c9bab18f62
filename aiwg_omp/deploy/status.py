"""What `status` concludes from the plan of a refresh."""

import os
import time
from collections import Counter

from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import CONFIG_FILE
from aiwg_omp.deploy.ownership import EDITS, State
from aiwg_omp.deploy.pipeline import cache_for, plan_deployment, save_caches
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import Diagnostic, is_lasting, severity
from aiwg_omp.errors import AiwgError, NotDeployed
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.paths import GUIDE, server_name


def refresh_plan(scope: Scope, *, join_conflicts: bool = False, save_cache: bool = True) -> Plan:
    cache = cache_for(scope)
    plan = plan_deployment(scope, Request(), cache, join_conflicts=join_conflicts)
    if save_cache:
        save_caches(plan, cache)
    if any(server_name(scope, path) for path in plan.survey.paths if "#" in path):
        from aiwg_omp.deploy.mcp import written_secrets  # its patterns are slow to compile

        plan = plan._replace(diagnostics=(*plan.diagnostics, *written_secrets(plan.observer)))
    return plan


def open_problems(plan: Plan) -> list[Diagnostic]:
    """Errors, and warnings that the config does not do what it says."""
    return list(filter(is_lasting, plan.diagnostics))


def passes(plan: Plan, *, check: bool, strict: bool) -> bool:
    """`check` also asks for nothing to refresh or repair, and `strict` for no file of yours."""
    has_lost_receipts = any(each.code == "receipt-lost" for each in plan.diagnostics)
    if plan.failed or ((check or strict) and (has_lost_receipts or not plan.idle)):
        return False
    # The project may well have a guide of its own.
    yours = (step for step in plan.steps if step.state in (*EDITS, State.BLOCKED))
    return not (strict and any(step.before or step.path != GUIDE for step in yours))


def probe_answer(scope: Scope, bundle: str | None) -> dict[str, object]:
    """A failure is an answer here, since an agent asks in order to learn what to do."""
    plan, problem = None, None
    try:
        plan = refresh_plan(scope)
    except AiwgError as error:
        problem = error
    if plan is None:
        status = "not-configured" if isinstance(problem, NotDeployed) else "needs-repair"
    elif bundle and not any(bundle.lower() in names for names in plan.build.bundles.values()):
        status = "not-configured"
    elif plan.failed or plan.survey.interrupted:
        status = "needs-repair"
    elif not plan.idle:
        status = "partial"
    else:
        status = "degraded" if "warning" in map(severity, plan.diagnostics) else "ready"
    engaged = plan is not None and status != "not-configured"
    healthy = status in ("ready", "degraded")
    return {
        "schema": "aiwg.status.probe.v1",
        "generated_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "project_root": scope.base,
        "engaged": engaged,
        "status": status,
        "checks": {
            "workspace_exists": os.path.isdir(scope.locate(scope.home)),
            "framework_count": len(plan.build.bundles) if plan else 0,
            "provider_deployment_count": int(plan is not None),
            "health": "healthy" if healthy else status,
            "malformed_config": problem is not None and CONFIG_FILE in problem.message,
            "artifact_health": Counter(step.state for step in plan.steps) if plan else {},
        },
        "verification": {
            "provider": "omp",
            "bundles": list(plan.build.bundles) if plan else [],
            "warnings": sorted({each.code for each in plan.diagnostics}) if plan else [],
            "problem": problem and problem.message,
            "next_step": problem.hint if problem else None if healthy else "run `aiwg status`",
        },
    }
