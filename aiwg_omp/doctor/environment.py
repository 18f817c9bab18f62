"""What every check needs: the scope, the profile, and the settings that OMP would start with."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.doctor.findings import Finding
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.omp.settings import Settings, Switch, read_settings_file, settings_files
from aiwg_omp.system.files import is_within

CRASH_IF_NULL = (
    "disabledProviders",
    "skills.ignoredSkills",
    "skills.includeSkills",
    "task.disabledAgents",
)


class Environment(NamedTuple):
    scope: Scope
    user: Scope
    start: str  # where OMP is taken to start: the project's root, or here for user scope
    settings: Settings

    def locate(self, path: str) -> str:
        return os.path.normpath(self.scope.locate(path))

    def show(self, location: str) -> str:
        bases = [(self.user.base, "~/")]
        if self.scope.is_project:
            bases.insert(0, (self.scope.base, ""))
        for base, prefix in bases:
            if is_within(location, base):
                return prefix + os.path.relpath(location, base).replace(os.sep, "/")
        return location

    def show_switch(self, switch: Switch) -> str:
        return f"{switch.key} in {self.show(switch.file) if switch.file else 'the environment'}"


def read_environment(scope: Scope, start: str, major: int) -> tuple[Environment, list[Finding]]:
    """`major` is that of the OMP whose settings count."""
    findings = []
    try:
        user = user_scope()
    except AiwgError as error:
        user = user_scope({})
        findings.append(failure("settings-damaged", error))
    environment = Environment(scope, user, start, Settings({}, major))
    for file in settings_files(user, start, major):
        try:
            environment.settings.layers[file] = read_settings_file(file)
        except (AiwgError, OSError) as error:
            findings.append(failure("settings-damaged", error))
    return environment, findings


def lists_without_a_value(environment: Environment) -> Iterator[Finding]:
    """The usual reason why the loaders of OMP 18 crash."""
    for key in CRASH_IF_NULL:
        if (file := environment.settings.file_of(key)) and environment.settings.get(key) is None:
            detail = f"`{key}` has no value, which crashes OMP"
            fix = "give it the value `[]`, or delete the line"
            yield Finding("settings-damaged", environment.show(file), detail, fix)


def failure(code: str, error: AiwgError | OSError) -> Finding:
    """What would have ended another command."""
    if isinstance(error, AiwgError):
        return Finding(code, error.message, own_fix=error.hint)
    return Finding(code, f"{error.filename}: {error.strerror}", own_fix="make it readable")
