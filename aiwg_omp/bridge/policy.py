"""The guard's patterns: read from the config and rendered into the extension."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from aiwg_omp.bridge import BRIDGE_FILE, typescript
from aiwg_omp.bridge.checks import checked_pattern, checked_tool
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.system.templates import render_template

_KEYS = ("mode", "alwaysDeny", "alwaysConfirm")

# OMP takes every file beside the guard for an extension, so its modules are joined into one.
_MODULES = ("shell", "operands", "commands", "catastrophes", "patterns", "effects", "decide")


class Rule(NamedTuple):
    tool: str
    pattern: str


class Policy(NamedTuple):
    """The operator's rules. The built-in ones apply besides."""

    deny: tuple[Rule, ...] = ()
    confirm: tuple[Rule, ...] = ()


def parse_policy(section: Mapping[str, object], where: str) -> Policy:
    """Read the `policy` mapping of the config file that `where` names."""
    for key in section:
        if key not in _KEYS:
            raise AiwgError(f"{where}: policy.{key}: unknown key", near_names(str(key), [*_KEYS]))
    return Policy(
        deny=_rules(section.get("alwaysDeny"), f"{where}: policy.alwaysDeny"),
        confirm=_rules(section.get("alwaysConfirm"), f"{where}: policy.alwaysConfirm"),
    )


def _rules(tools: object, where: str) -> tuple[Rule, ...]:
    if tools is None or tools == []:
        return ()
    if not isinstance(tools, Mapping):
        raise AiwgError(
            f"{where}: expected patterns under the name of a tool",
            'write it like {bash: ["git push --force"], write: [".env"]}',
        )
    rules = []
    for name, patterns in tools.items():
        key = f"{where}.{name}"
        tool = checked_tool(name, key)
        listed = patterns if isinstance(patterns, list | tuple) else [patterns]
        rules += [Rule(tool, checked_pattern(tool, pattern, key)) for pattern in listed]
    return tuple(dict.fromkeys(rules))


def render_guard(policy: Policy) -> bytes:
    """The whole extension. Patterns enter it only as JSON."""
    modules = [_without_imports(typescript(f"guard/{name}.ts")) for name in _MODULES]
    return render_template(
        "aiwg-guard.ts", bridge=BRIDGE_FILE, policy=policy_source(policy), modules=modules
    ).encode()


def policy_source(policy: Policy) -> str:
    return f"""\
export const POLICY: Policy = {{
  alwaysDeny: {_array(policy.deny)},
  alwaysConfirm: {_array(policy.confirm)},
}};
"""


def _array(rules: tuple[Rule, ...]) -> str:
    rows = "".join(f"    {json.dumps(rule._asdict())},\n" for rule in rules)
    return f"[\n{rows}  ]" if rows else "[]"


def _without_imports(source: str) -> str:
    return "".join(line for line in source.splitlines(True) if not line.startswith("import "))
