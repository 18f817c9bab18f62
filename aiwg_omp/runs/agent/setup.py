"""What a run's OMP is started with. Whatever should limit it must load, or it does not start."""

import os
from collections.abc import Iterator

from aiwg_omp import bridge
from aiwg_omp.bridge.policy import Policy, is_in_force, render_guard
from aiwg_omp.config.policies import configured_policies
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.loader.extensions import extension_files
from aiwg_omp.omp.loader.search import prompt_names
from aiwg_omp.omp.rpc.process import find_omp, major_of, omp_version
from aiwg_omp.omp.scope import Scope, project_scope, user_scope
from aiwg_omp.omp.settings import (
    UNTRUSTED,
    Settings,
    distrusts_projects,
    load_settings,
    settings_files,
)
from aiwg_omp.runs.agent.frames import value_at
from aiwg_omp.runs.model import Json
from aiwg_omp.system.files import read_if_present, replace_user_file

VERSION_SECONDS = 30
# What OMP's --max-cost sets. OMP 18 would refuse that flag, but it ignores the setting.
COST_CAP_SETTING = "session.maxCost"
_RUN_EXTENSION = os.path.join(os.path.dirname(__file__), "aiwg-run.ts")


def prepare(project: str) -> Json:
    user, binary, policies = user_scope(), find_omp(), configured_policies(project)
    version = omp_version(binary, VERSION_SECONDS)
    if distrusts_projects(major_of(version)):
        raise AiwgError(
            f"{UNTRUSTED} is set, but a run executes the code in {project} unasked",
            "unset it if you trust this project",
        )
    files = settings_files(user, project, major_of(version))
    settings = load_settings(files, major_of(version))
    extensions = extension_files(project, user, settings)
    permissions = ["tools run without asking", "built-in guard: denies catastrophic commands"]
    for scope in (project_scope(project), user):
        guard = scope.locate(f"{scope.folders[EXTENSION.name]}/{bridge.GUARD_FILES[scope.name]}")
        if scope.name in policies:
            permissions += _guard_terms(guard, policies[scope.name], scope)
            extensions.append(os.path.normpath(guard))
        elif os.path.normpath(guard) in extensions:
            permissions.append(f"{scope.name} guard: loaded, though aiwg.yml does not turn it on")
    cap = settings.get(COST_CAP_SETTING)
    return {
        "binary": binary,
        "version": version,
        "extensions": list(dict.fromkeys(extensions)),
        "permissions": [*permissions, *_omp_terms(settings)],
        "prompts": sorted(prompt_names(project, user, settings)),
        "roles": _model_roles(settings),
        "sessionCap": cap if isinstance(cap, int | float) else None,
        "settingsFiles": files,
        "profile": user.locate(user.home),
    }


def write_own_extensions(run_folder: str) -> list[str]:
    """Those that every run has: a guard with only the built-in rules, and `aiwg-run.ts`."""
    guard = os.path.join(run_folder, "aiwg-run-guard.ts")
    replace_user_file(guard, render_guard(Policy()))
    return [guard, _RUN_EXTENSION]


def _model_roles(settings: Settings) -> Json:
    """The roles of the chosen preset outrank the others."""
    preset = str(settings.get("modelPreset"))
    roles: Json = {}
    for layer in (
        settings.get("modelRoles"),
        value_at(settings.get("modelPresets"), preset, "modelRoles"),
    ):
        roles |= layer if isinstance(layer, dict) else {}
    return roles


def _guard_terms(guard: str, policy: Policy, scope: Scope) -> list[str]:
    """The run discloses the config's patterns, so they must be the deployed ones."""
    content = (read_if_present(guard) or b"").replace(b"\r\n", b"\n")
    if not is_in_force(policy, content):
        flag = "" if scope.is_project else " --scope user"
        raise AiwgError(
            f"{guard} is missing, or does not hold the policy in aiwg.yml",
            f"run `aiwg refresh{flag}`, or `aiwg restore{flag}` with that path if it was edited",
        )
    version = (
        "" if content == render_guard(policy) else " (edited, or older than `aiwg refresh` writes)"
    )
    return [
        f"{scope.name} guard{version}: denies catastrophic commands",
        *(f"{scope.name} guard denies {rule.tool}: {rule.pattern}" for rule in policy.deny),
        *(f"{scope.name} guard waits on {rule.tool}: {rule.pattern}" for rule in policy.confirm),
    ]


def _omp_terms(settings: Settings) -> Iterator[str]:
    """The limits that OMP applies by itself."""
    if cap := settings.get(COST_CAP_SETTING):
        yield f"OMP's {COST_CAP_SETTING}: ${cap}"
    if isinstance(approvals := settings.get("tools.approval"), dict):
        yield from (f"OMP's settings: {rule} {tool}" for tool, rule in approvals.items())
    for folder in settings.listed("tools.restrictedFolders"):
        yield f"OMP's settings: prompt for {folder}"
    if isinstance(patterns := settings.get("bash.patterns"), list):
        for rule in patterns:
            if isinstance(rule, dict) and "match" in rule and "approval" in rule:
                yield f"OMP's bash.patterns: {rule['approval']} {rule['match']}"
