"""The header keys that limit an agent's tools. This module needs no YAML parser."""

from functools import cache
from unicodedata import normalize

_ALLOWING = ("tools", "allowed-tools", "tool", "allowed-tool")
_DENYING = tuple(
    f"{verb}-{noun}"
    for verb in ("disallowed", "denied", "exclude", "blocked")
    for noun in ("tools", "tool")
)


@cache
def normal_key(key: str) -> str:
    """`Allowed-Tools`, `allowed_tools` and `allowedTools` are one key."""
    return "".join(filter(str.isalnum, normalize("NFKC", key).lower()))


# As `normal_key` spells them.
ALLOW_KEYS = tuple(map(normal_key, _ALLOWING))
DENY_KEYS = tuple(map(normal_key, _DENYING))
TOOL_KEYS = (*ALLOW_KEYS, *DENY_KEYS)
# These take tools away without being a list of tools.
PERMISSION_KEYS = ("permission", "permissions", "permissionmode", "readonly")

# Patterns for the keys as people type them. Use them in a group, and ignore case.
TOOL_KEY = "|".join(key.replace("-", "[-_ ]?") for key in (*_ALLOWING, *_DENYING))
LIMIT_KEY = f"{TOOL_KEY}|spawns"
