"""The settings with which OMP turns resources off."""

from contextlib import suppress

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, EXTENSION, PROMPT, SKILL
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.omp.settings import (
    UNTRUSTED,
    Settings,
    Switch,
    distrusts_projects,
    load_settings,
    settings_files,
)
from aiwg_omp.system.files import read_if_present

SERVER = "server"
_IDS = {"rule": "rule", "skill": "skill", "extension": "extension-module", SERVER: "mcp"}
_NAME_LISTS = {"agent": "task.disabledAgents", "rule": "ttsr.disabledRules"}
# By kind and scope, the keys that must not be false.
_SWITCHES = {
    ("skill", "project"): ("skills.enabled", "skills.enableAgentsProject"),
    ("skill", "user"): ("skills.enabled", "skills.enablePiUser"),
    (SERVER, "project"): ("mcp.enableProjectConfig",),
}


def disabling_switch(settings: Settings, kind: str, name: str, scope: str) -> Switch | None:
    """For a resource in the folder that we deploy its kind to. `scope` is "project" or "user"."""
    if scope == "project" and (untrusted := trust_switch(settings)):
        return untrusted
    entries = {"disabledExtensions": f"{_IDS.get(kind)}:{name}"}
    if kind not in (AGENT.name, PROMPT.name):  # their loaders belong to no provider
        entries["disabledProviders"] = (
            "agents" if (kind, scope) == ("skill", "project") else "native"
        )
    if kind in _NAME_LISTS:
        entries[_NAME_LISTS[kind]] = name
    off = {key: entry in settings.listed(key) for key, entry in entries.items()}
    off |= {key: settings.get(key) is False for key in _SWITCHES.get((kind, scope), ())}
    if kind == SKILL.name:
        from aiwg_omp.omp.loader.ignores import glob_matches  # slow, and a refresh needs none

        ignored, included = (
            [glob_matches(name, pattern) for pattern in settings.listed(f"skills.{key}")]
            for key in ("ignoredSkills", "includeSkills")
        )
        off["skills.ignoredSkills"] = any(ignored)
        off["skills.includeSkills"] = bool(included) and not any(included)
    elif kind == SERVER and settings.major >= 19:
        allowed = settings.listed("mcp.allowedServers")
        off["mcp.allowedServers"] = bool(allowed) and name not in allowed
    keys = (key for key in off if off[key])
    return next((Switch(key, settings.file_of(key, entries.get(key, ""))) for key in keys), None)


def trust_switch(settings: Settings) -> Switch | None:
    return Switch(f"{UNTRUSTED}=1", "") if distrusts_projects(settings.major) else None


def extension_switch(scope: Scope, name: str) -> Switch | None:
    """As OMP 19 sees it. This is for commands that start no OMP, and leave damage to the doctor."""
    with suppress(AiwgError, OSError):
        files = settings_files(user_scope(), scope.base, major=19)
        # A warm refresh loads no YAML parser, so parse only if the answer can be yes.
        text = b"".join(read_if_present(file) or b"" for file in files)
        is_named = name.encode() in text or b"native" in text
        settings = load_settings(files if is_named else [], major=19)
        return disabling_switch(settings, EXTENSION.name, name, scope.name)
    return None
