"""The settings with which OMP turns resources off."""

from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.omp.loader.ignores import glob_matches
from aiwg_omp.omp.settings import Settings, Switch

_IDS = {"rule": "rule", "skill": "skill", "extension": "extension-module"}
_NAME_LISTS = {"agent": "task.disabledAgents", "rule": "ttsr.disabledRules"}
_SKILL_SWITCHES = {
    ("native", "project"): "skills.enablePiProject",
    ("native", "user"): "skills.enablePiUser",
    ("agents", "project"): "skills.enableAgentsProject",
    ("claude", "project"): "skills.enableClaudeProject",
}


def disabling_switch(
    settings: Settings, kind: str, name: str, provider: str, level: str
) -> Switch | None:
    """`kind` may also be "command" or "server"; `level` is "project" or "user"."""
    listed = settings.listed
    identity = f"{_IDS.get(kind)}:{name}"
    off = {
        # Agents and prompts have loaders of their own, which belong to no provider.
        "disabledProviders": kind not in (AGENT.name, PROMPT.name)
        and provider in listed("disabledProviders"),
        "disabledExtensions": identity in listed("disabledExtensions"),
    }
    switches = []
    if key := _NAME_LISTS.get(kind):
        off[key] = name in listed(key)
    if kind == SKILL.name:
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
    return next((Switch(key, settings.file_of(key)) for key in off if off[key]), None)
