"""The guard policies that the configs turn on for an OMP started in a project."""

from aiwg_omp.bridge.policy import Policy, parse_policy
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import CLAUDE_SETTINGS, Config
from aiwg_omp.config.permissions import Permissions, read_permissions
from aiwg_omp.config.reading import read_config
from aiwg_omp.config.records import to_data
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, project_scope, user_scope
from aiwg_omp.system import inputs
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.working_tree import git_view


def policy_in(config: Config, scope: Scope, permissions: Permissions) -> Policy | None:
    """None if there is to be no guard. The config's patterns are checked even then."""
    own = parse_policy(to_data(config.policy), scope.show(config_path(scope)))
    if config.policy.mode == "none" or permissions.policy is None:
        return own if config.guarded else None
    return Policy(own.deny + permissions.policy.deny, own.confirm + permissions.policy.confirm)


@inputs.question
def user_policy() -> Policy | None:
    scope = user_scope()
    config = read_config(scope, Cache(scope.locate(scope.home)))
    return config and policy_in(config, scope, Permissions())


def configured_policies(project: str) -> dict[str, Policy]:
    """By scope."""
    policies = {}
    for scope in (project_scope(project), user_scope()):
        config = read_config(scope, Cache(scope.locate(scope.home)))
        if config is None or config.policy.mode == "none":
            continue
        if policy := policy_in(config, scope, _permissions_of(config, scope)):
            policies[scope.name] = policy
    return policies


def _permissions_of(config: Config, scope: Scope) -> Permissions:
    if not (scope.is_project and config.has_own_source):
        return Permissions()
    if {".claude", CLAUDE_SETTINGS} & set(git_view(scope.base).ignored):
        return Permissions()
    permissions = read_permissions(scope)
    if permissions.fault:
        raise AiwgError(
            f"{CLAUDE_SETTINGS}: the guard's rules cannot be read: {permissions.fault}",
            "correct the file, and run `aiwg refresh`",
        )
    return permissions
