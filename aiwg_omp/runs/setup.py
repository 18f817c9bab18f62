"""What a run's OMP is started with. Whatever should limit it must load, or it does not start."""

import os
from collections.abc import Mapping

from aiwg_omp import bridge
from aiwg_omp.bridge.policy import Policy, policy_source, render_guard
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.loader.search import Place, files_in, places
from aiwg_omp.omp.loader.switches import Settings, disabling_switch
from aiwg_omp.omp.rpc.process import find_omp
from aiwg_omp.omp.rpc.version import omp_version
from aiwg_omp.omp.scope import Scope, project_scope, user_scope
from aiwg_omp.omp.settings import read_settings_file, settings_files
from aiwg_omp.runs.model import Json
from aiwg_omp.system.files import read_if_present

VERSION_SECONDS = 30


def prepare(project: str, policies: Mapping[str, Policy]) -> Json:
    """`policies` holds, by scope, those that the configs turn on."""
    user = user_scope()
    binary = find_omp()
    files = settings_files(user, project)
    settings = Settings({file: read_settings_file(file) for file in files})
    extensions = _extensions(project, user, settings)
    permissions = ["tools run without asking"]
    for scope in (project_scope(project), user):
        guard = scope.locate(f"{scope.folders['extension']}/{bridge.GUARD_FILES[scope.name]}")
        if scope.name in policies:
            permissions += _guard_terms(guard, policies[scope.name], scope)
            extensions.append(os.path.normpath(guard))
        elif os.path.normpath(guard) in extensions:
            permissions.append(f"{scope.name} guard: loaded, though aiwg.yml does not turn it on")
    if len(permissions) == 1:
        permissions.append("no guard; `aiwg deploy omp --policy guard` adds one")
    if isinstance(approvals := settings.get("tools.approval"), dict):
        permissions += [f"OMP's settings: {rule} {tool}" for tool, rule in approvals.items()]
    roles = settings.get("modelRoles")
    # OMP loads nothing fail-open only if it is given at least one extension to trust.
    own_bridge = os.path.join(os.path.dirname(bridge.__file__), bridge.BRIDGE_FILE)
    return {
        "binary": binary,
        "version": omp_version(binary, VERSION_SECONDS),
        "extensions": list(dict.fromkeys(extensions)) or [own_bridge],
        "permissions": permissions,
        "roles": roles if isinstance(roles, dict) else {},
        "settingsFiles": files,
        "profile": user.locate(user.home),
    }


def _extensions(project: str, user: Scope, settings: Settings) -> list[str]:
    """Those that OMP would discover, one per name, and those that its settings list."""
    by_name: dict[str, str] = {}
    for place in places("extension", project, user, settings):
        for file in files_in(place, "extension"):
            name = os.path.relpath(file, place.folder).split(os.sep)[0].removesuffix(".ts")
            name = name.removesuffix(".js")
            if not disabling_switch(settings, "extension", name, place.provider, place.level):
                by_name.setdefault(name, file)
    found = list(by_name.values())
    for listed in settings.listed("extensions"):
        path = os.path.join(project, os.path.expanduser(listed))
        inside = files_in(Place(path), "extension") if os.path.isdir(path) else [path]
        entry = [file for file in inside if os.path.relpath(file, path) in ("index.ts", "index.js")]
        found += entry[:1] or inside
    return list(map(os.path.normpath, found))


def _guard_terms(guard: str, policy: Policy, scope: Scope) -> list[str]:
    """The run discloses the config's patterns, so they must be the deployed ones."""
    content = (read_if_present(guard) or b"").replace(b"\r\n", b"\n")
    if policy_source(policy).encode() not in content:
        flag = "" if scope.is_project else " --scope user"
        raise AiwgError(
            f"{guard} is missing, or does not hold the policy in aiwg.yml",
            f"run `aiwg refresh{flag}`, or `aiwg restore{flag}` with that path if it was edited",
        )
    version = "" if content == render_guard(policy) else ", in an edited or older version"
    return [
        f"{scope.name} guard{version}: denies catastrophic commands",
        *(f"{scope.name} guard denies {rule.tool}: {rule.pattern}" for rule in policy.deny),
        *(f"{scope.name} guard waits on {rule.tool}: {rule.pattern}" for rule in policy.confirm),
    ]
