"""The guard: the policy in the config, joined with the project's own permission rules."""

from collections.abc import Iterable
from typing import NamedTuple

from aiwg_omp.bridge import GUARD_FILES, SUBFOLDERS_FILE
from aiwg_omp.bridge.policy import Policy, is_in_force, render_guard, render_subfolder_guard
from aiwg_omp.build.generated import generated_file
from aiwg_omp.build.own_project import own_source
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.model import CLAUDE_SETTINGS, LOCAL_CLAUDE_SETTINGS
from aiwg_omp.config.permissions import Permissions, read_permissions
from aiwg_omp.config.policies import policy_in, user_policy
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action, Step
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.wanted.contribution import Contribution
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.loader.switches import extension_switch
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.cache import Cache


class Guard(NamedTuple):
    policy: Policy | None  # None if it is off
    files: Contribution  # the deployed guard stays while the project's rules cannot be read


def guard_path(scope: Scope) -> str:
    return f"{scope.folders[EXTENSION.name]}/{GUARD_FILES[scope.name]}"


def plan_guard(chosen: Chosen, survey: Survey, cache: Cache) -> Guard:
    scope, path = survey.scope, guard_path(survey.scope)
    permissions, diagnostics = _project_permissions(chosen, scope)
    policy = policy_in(chosen.config, scope, permissions)
    personal = _personal_denials(chosen, scope, policy)
    diagnostics += personal
    # The deployed guard may hold the rules of a settings file that git has begun to ignore.
    is_unknown = permissions.fault or any(each.subject == CLAUDE_SETTINGS for each in personal)
    if is_unknown and path in survey.disk:
        return Guard(policy, Contribution({}, diagnostics, held={path}))

    wanted = {}
    if policy:
        content = cache.get(("guard", repr(policy)), lambda: render_guard(policy))
        guard = generated_file(content, "omp-guard", EXTENSION.transformation)
        if permissions.skipped:
            # The receipt changes with them, so the refresh that first meets one reports it.
            skipped = [f"permission-skipped: {rule}" for rule, _ in permissions.skipped]
            guard = guard._replace(receipt={**guard.receipt, "diagnostics": skipped})
        wanted[path] = guard
    if not scope.is_project:
        content = cache.get(SUBFOLDERS_FILE, render_subfolder_guard)
        wanted[f"{scope.folders[EXTENSION.name]}/{SUBFOLDERS_FILE}"] = generated_file(
            content, "omp-subfolders", EXTENSION.transformation
        )
    return Guard(policy, Contribution(wanted, diagnostics, held=set()))


def _project_permissions(chosen: Chosen, scope: Scope) -> tuple[Permissions, list[Diagnostic]]:
    source = own_source(chosen.catalog)
    if source is None:
        return Permissions(), []
    permissions = read_permissions(scope)
    if source.leaves_out(CLAUDE_SETTINGS) or chosen.config.policy.mode == "none":
        why = "git ignores it" if source.leaves_out(CLAUDE_SETTINGS) else "policy.mode is none"
        unused = Diagnostic("permission-skipped", CLAUDE_SETTINGS, why)
        return Permissions(), [unused] if permissions.policy else []
    if permissions.fault:
        fault = Diagnostic("permissions-unreadable", CLAUDE_SETTINGS, permissions.fault)
        return permissions, [fault]
    return permissions, [Diagnostic("permission-skipped", *each) for each in permissions.skipped]


def _personal_denials(chosen: Chosen, scope: Scope, policy: Policy | None) -> list[Diagnostic]:
    """The guard is committed, so it cannot hold the rules of a file that is not."""
    source = own_source(chosen.catalog)
    if source is None or chosen.config.policy.mode == "none":
        return []
    paths = [LOCAL_CLAUDE_SETTINGS, *([CLAUDE_SETTINGS] * source.leaves_out(CLAUDE_SETTINGS))]
    found = []
    for path in paths:
        personal = read_permissions(scope, path)
        missing = _denied_by(personal.policy) - _denied_by(policy)
        if missing:
            missing -= _denied_by(user_policy())
        if missing or personal.fault:
            rules = ", ".join(sorted(missing))
            found.append(Diagnostic("denial-not-in-force", path, personal.fault or rules))
    return found


def _denied_by(policy: Policy | None) -> set[str]:
    return {f"{rule.tool}: {rule.pattern}" for rule in (policy.deny if policy else ())}


def guard_diagnostics(observer: Observer, guard: Guard, steps: Iterable[Step]) -> list[Diagnostic]:
    """An edited or blocked guard is kept, so OMP may enforce other rules than the wanted ones."""
    scope = observer.survey.scope
    path = guard_path(scope)
    kept = next((step for step in steps if step.path == path and step.action == Action.KEEP), None)
    if guard.policy is None:
        return [Diagnostic("guard-still-on", scope.show(path))] if kept else []
    if kept and not is_in_force(guard.policy, observer.content(path) or b""):
        return [Diagnostic("policy-not-in-force", scope.show(path), kept.reason)]
    if off := extension_switch(scope, GUARD_FILES[scope.name].removesuffix(EXTENSION.main_file)):
        where = f"{off.key} in {off.file or 'the environment'}"
        return [Diagnostic("guard-disabled", scope.show(path), where)]
    return []
