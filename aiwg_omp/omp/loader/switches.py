"""The settings with which OMP turns resources off."""

from typing import Any, NamedTuple

from aiwg_omp.omp.loader.ignores import glob_matches

_IDS = {"rule": "rule", "skill": "skill", "extension": "extension-module"}
_NAME_LISTS = {"agent": "task.disabledAgents", "rule": "ttsr.disabledRules"}
_SKILL_SWITCHES = {
    ("native", "project"): "skills.enablePiProject",
    ("native", "user"): "skills.enablePiUser",
    ("agents", "project"): "skills.enableAgentsProject",
    ("claude", "project"): "skills.enableClaudeProject",
}


class Switch(NamedTuple):
    key: str
    file: str


class Settings(NamedTuple):
    """By file, the weakest first. A list in a stronger file replaces the whole list."""

    layers: dict[str, dict[str, Any]]

    def find(self, key: str) -> tuple[Any, str]:
        """The value of a dotted key, and the file that sets it."""
        for file, layer in reversed(self.layers.items()):
            value: Any = layer
            for part in key.split("."):
                value = value.get(part) if isinstance(value, dict) else None
            if value is not None:
                return value, file
        return None, ""

    def get(self, key: str) -> Any:
        return self.find(key)[0]

    def listed(self, key: str) -> list[str]:
        value = self.get(key)
        return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def disabling_switch(
    settings: Settings, kind: str, name: str, provider: str, level: str
) -> Switch | None:
    """`kind` may also be "context", "command" or "server"; `level` is "project" or "user"."""
    listed = settings.listed
    identity = f"context-file:{level}:{name}" if kind == "context" else f"{_IDS.get(kind)}:{name}"
    off = {
        # Agents and prompts have loaders of their own, which belong to no provider.
        "disabledProviders": kind not in ("agent", "prompt")
        and provider in listed("disabledProviders"),
        "disabledExtensions": identity in listed("disabledExtensions"),
    }
    switches = []
    if key := _NAME_LISTS.get(kind):
        off[key] = name in listed(key)
    if kind == "skill":
        switches = ["skills.enabled", _SKILL_SWITCHES.get((provider, level), "skills.enabled")]
        ignored, included = (
            [glob_matches(name, pattern) for pattern in listed(f"skills.{key}")]
            for key in ("ignoredSkills", "includeSkills")
        )
        off["skills.ignoredSkills"] = any(ignored)
        off["skills.includeSkills"] = bool(included) and not any(included)
    elif (kind, provider, level) == ("command", "claude", "project"):
        switches = ["commands.enableClaudeProject"]
    elif (kind, level) == ("server", "project"):
        switches = ["mcp.enableProjectConfig"]
    off |= {key: settings.get(key) is False for key in switches}
    return next((Switch(key, settings.find(key)[1]) for key in off if off[key]), None)
