"""The `deny` and `ask` rules in a project's `.claude/settings.json`, as a policy for the guard."""

import json
from typing import NamedTuple

from aiwg_omp.bridge.permissions import NoPattern, rules_for
from aiwg_omp.bridge.policy import Policy, Rule
from aiwg_omp.config.model import CLAUDE_SETTINGS
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system import inputs

# An agent could otherwise drop a rule by itself, since it may run `aiwg refresh`.
_PROTECTION = (
    Rule("write", f"./{CLAUDE_SETTINGS}"),
    Rule("bash", "aiwg remove ."),
    Rule("bash", "aiwg remove project"),
)


class Permissions(NamedTuple):
    policy: Policy | None = None  # None if the settings have no such rule
    skipped: tuple[tuple[str, str], ...] = ()  # rules that the guard cannot hold, each with why
    fault: str = ""  # why the rules are unknown


def read_permissions(scope: Scope, path: str = CLAUDE_SETTINGS) -> Permissions:
    location = scope.locate(path)
    if not inputs.exists(location):
        return Permissions()
    try:
        content = inputs.read_if_present(location)
        if content is None:
            return Permissions(fault="a link to nothing")
        deny, ask = _lists_in(json.loads(content))
    except OSError as error:
        return Permissions(fault=error.strerror or "cannot be read")
    except json.JSONDecodeError as error:
        return Permissions(fault=f"not valid JSON: {error}")
    except (ValueError, RecursionError) as error:
        return Permissions(fault=str(error))
    if not deny and not ask:
        return Permissions()

    skipped = []

    def translated(permissions: list[str]) -> tuple[Rule, ...]:
        rules = []
        for permission in dict.fromkeys(permissions):
            try:
                rules += rules_for(permission)
            except NoPattern as reason:
                skipped.append((permission, str(reason)))
        return tuple(rules)

    policy = Policy(translated(deny), translated(ask) + _PROTECTION)
    return Permissions(policy, tuple(skipped))


def _lists_in(settings: object) -> tuple[list[str], list[str]]:
    """Raises ValueError."""
    if not isinstance(settings, dict):
        raise ValueError("not a JSON object")
    permissions = settings.get("permissions") or {}
    if not isinstance(permissions, dict):
        raise ValueError("`permissions` is not an object")
    lists = {key: permissions.get(key) or [] for key in ("deny", "ask")}
    for key, rules in lists.items():
        if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
            raise ValueError(f"`permissions.{key}` is not a list of strings")
    return lists["deny"], lists["ask"]
