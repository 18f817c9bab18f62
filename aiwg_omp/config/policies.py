"""The guard policies that the configs turn on for an OMP started in a project."""

from aiwg_omp.bridge.policy import Policy, parse_policy
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import Config
from aiwg_omp.config.reading import read_config
from aiwg_omp.config.records import to_data
from aiwg_omp.omp.scope import Scope, project_scope, user_scope
from aiwg_omp.system.cache import Cache


def policy_in(config: Config, scope: Scope) -> Policy:
    return parse_policy(to_data(config.policy), scope.show(config_path(scope)))


def configured_policies(project: str) -> dict[str, Policy]:
    """By scope."""
    policies = {}
    for scope in (project_scope(project), user_scope()):
        config, _ = read_config(scope, Cache(scope.locate(scope.home)))
        if config and config.guarded:
            policies[scope.name] = policy_in(config, scope)
    return policies
