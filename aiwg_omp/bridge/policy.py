"""The guard's patterns: read from the config and rendered into the extension."""

import ast
import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from aiwg_omp.bridge import SUBFOLDERS_FILE, joined_modules
from aiwg_omp.bridge.checks import checked_pattern, checked_tool
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.system.templates import render_template

_GUARD_MODULES = ("handlers", "calls", "guard")
_KEYS = ("mode", "alwaysDeny", "alwaysConfirm")

_DECLARATION = re.compile(
    r"""^export\ const\ POLICY:\ Policy\ =\s*(\{.*?\});?\s*
    ^export\ default\ function\ aiwgGuard\s*\([^()]*\):\ void\s*\{\s*
    enforce\(\s*pi,\s*POLICY,?\s*\);?\s*\}""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_KEY_OR_STRING = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?P<key>\w+)""")


class Rule(NamedTuple):
    tool: str
    pattern: str
    claude: str = ""  # the permission rule of Claude Code that it stands for, as that was written

    def as_data(self) -> dict[str, str]:
        return {key: value for key, value in self._asdict().items() if value}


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
    return render_template(
        "aiwg-guard.ts",
        lists=_lists(policy),
        literal=json.dumps,
        modules=joined_modules(*_GUARD_MODULES),
    ).encode()


def render_subfolder_guard() -> bytes:
    """The user's extension that enforces a project's policy below the project's root."""
    modules = joined_modules(*_GUARD_MODULES, "subfolders")
    return render_template(SUBFOLDERS_FILE, modules=modules).encode()


def is_in_force(policy: Policy, deployed: bytes) -> bool:
    """Whether a deployed guard enforces exactly these rules, in whatever order.

    A formatter may have changed its spaces, quotes and commas. Any other change to the rules, or
    to the call that enforces them, gives False.
    """
    found = _DECLARATION.findall(deployed.decode(errors="replace"))
    if len(found) != 1:
        return False
    try:
        # With every key in quotes, the object is also a Python literal.
        written = ast.literal_eval(_KEY_OR_STRING.sub(_with_quotes, found[0]))
        # JSON tells that an escaped surrogate pair and its character are the same text.
        lists = json.loads(json.dumps(written))
        rules = {name: {Rule(**rule) for rule in listed} for name, listed in lists.items()}
    except (SyntaxError, ValueError, TypeError, AttributeError):
        return False
    return rules == {name: set(listed) for name, listed in _lists(policy).items()}


def _lists(policy: Policy) -> dict[str, tuple[Rule, ...]]:
    return {"alwaysDeny": policy.deny, "alwaysConfirm": policy.confirm}


def _with_quotes(token: re.Match[str]) -> str:
    return repr(token["key"]) if token["key"] else token[0]
