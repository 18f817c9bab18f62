"""The guard: the policy in the config, joined with the project's own permission rules."""

from aiwg_omp.bridge import SUBFOLDERS_FILE, guard_path
from aiwg_omp.bridge.policy import Policy, render_guard, render_subfolder_guard
from aiwg_omp.build.model import Build, Project, generated
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.model import CLAUDE_SETTINGS, LOCAL_CLAUDE_SETTINGS
from aiwg_omp.config.permissions import Permissions, read_permissions
from aiwg_omp.config.policies import policy_in, user_policy
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope


def guard_files(chosen: Chosen, project: Project) -> Build:
    """The deployed guard stays while the project's rules cannot be read."""
    scope, path, cache = project.scope, guard_path(project.scope), chosen.catalog.cache
    permissions, diagnostics = _project_permissions(chosen, scope)
    policy = policy_in(chosen.config, scope, permissions)
    personal = _personal_denials(chosen, scope, policy)
    diagnostics += personal
    # The deployed guard may hold the rules of a settings file that git has begun to ignore.
    is_unknown = permissions.fault or any(each.subject == CLAUDE_SETTINGS for each in personal)
    if is_unknown and path in project.origins and project.origins[path].is_on_disk:
        return Build({}, diagnostics, frozenset({path}), policy=policy)

    outputs = {}
    if policy:
        content = cache.get(("guard", repr(policy)), lambda: render_guard(policy))
        guard = generated(content, "omp-guard", EXTENSION.transformation)
        if permissions.skipped:
            # The receipt changes with them, so the refresh that first meets one reports it.
            skipped = [f"permission-skipped: {rule}" for rule, _ in permissions.skipped]
            guard = guard._replace(receipt={**guard.receipt, "diagnostics": skipped})
        outputs[path] = guard
    if not scope.is_project:
        content = cache.get(SUBFOLDERS_FILE, render_subfolder_guard)
        outputs[f"{scope.folders[EXTENSION.name]}/{SUBFOLDERS_FILE}"] = generated(
            content, "omp-subfolders", EXTENSION.transformation
        )
    return Build(outputs, diagnostics, policy=policy)


def _project_permissions(chosen: Chosen, scope: Scope) -> tuple[Permissions, list[Diagnostic]]:
    source = chosen.catalog.own_source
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
    source = chosen.catalog.own_source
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
