"""Where an examination takes place."""

import os
from typing import NamedTuple

from aiwg_omp.doctor.findings import Finding
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.loader.switches import Settings, Switch
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.omp.settings import read_settings_file, settings_files
from aiwg_omp.system.files import is_within


class Site(NamedTuple):
    scope: Scope
    user: Scope
    start: str  # where OMP is taken to start: the project's root, or here for user scope
    settings: Settings

    def locate(self, path: str) -> str:
        return os.path.normpath(self.scope.locate(path))

    def show(self, location: str) -> str:
        bases = [(self.scope.base, "")] * self.scope.is_project + [(self.user.base, "~/")]
        for base, prefix in bases:
            if is_within(location, base):
                return prefix + os.path.relpath(location, base).replace(os.sep, "/")
        return location

    def show_switch(self, switch: Switch) -> str:
        return f"{switch.key} in {self.show(switch.file)}"


def survey_site(scope: Scope, here: str) -> tuple[Site, list[Finding]]:
    findings = []
    try:
        user = user_scope()
    except AiwgError as error:
        user = user_scope({})
        findings.append(failure("settings-damaged", error))
    start = scope.base if scope.is_project else here
    site = Site(scope, user, start, Settings({}))
    for file in settings_files(user, start):
        try:
            site.settings.layers[file] = read_settings_file(file)
        except (AiwgError, OSError) as error:
            findings.append(failure("settings-damaged", error))
    return site, findings


def failure(code: str, error: AiwgError | OSError) -> Finding:
    """What would have ended another command."""
    if isinstance(error, AiwgError):
        return Finding(code, error.message, own_fix=error.hint)
    return Finding(code, f"{error.filename}: {error.strerror}", own_fix="make it readable")
