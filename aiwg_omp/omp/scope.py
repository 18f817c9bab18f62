"""Where OMP looks for resources: in a project, or in the user's active profile."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, KINDS
from aiwg_omp.system import inputs
from aiwg_omp.system.files import is_within, short_key

_PROFILE_NAME = r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z0-9][a-z0-9._-]{0,63}(?<!\.)"


class Scope(NamedTuple):
    """Its paths have forward slashes, and are relative to `base` wherever they lie below it."""

    name: str  # "project" or "user"
    base: str  # the project, or the user's home; absolute and resolved
    home: str  # OMP's own folder
    folders: Mapping[str, str]  # by kind of resource
    # Where OMP 18 looks for agents, if PI_CODING_AGENT_DIR moves them for OMP 19. They go to both.
    shared_agents: str = ""

    @property
    def is_project(self) -> bool:
        return self.name == "project"

    @property
    def plugin_files(self) -> str:
        """Holds the files that come along with a plugin. They are no resources."""
        return f"{self.home}/aiwg"

    @property
    def managed_folders(self) -> dict[str, str]:
        """All that we deploy files in, each with a name that is the same in every scope."""
        managed = {folder: kind for kind, folder in self.folders.items()}
        shared = {self.shared_agents: AGENT.name} if self.shared_agents else {}
        return {**managed, **shared, self.plugin_files: "plugin"}

    def tag_in(self, folder: str) -> str:
        """Tells our receipts from another profile's, in the folder that they share."""
        return short_key(self.home) if folder == self.shared_agents else ""

    def locate(self, path: str) -> str:
        # A dot-folder is relative, and joining its paths by hand saves a twentieth of a refresh.
        return self.base + os.sep + path if path[:1] == "." else os.path.join(self.base, path)

    def show(self, path: str) -> str:
        return path if self.is_project or os.path.isabs(path) else f"~/{path}"


def project_scope(project: str) -> Scope:
    folders = {name: kind.project_folder or f".omp/{kind.folder}" for name, kind in KINDS.items()}
    return Scope("project", os.path.realpath(project), ".omp", folders)


def user_scope(environment: Mapping[str, str] = os.environ) -> Scope:
    base = os.path.realpath(os.path.expanduser("~"))
    config_folder = os.path.normpath((environment.get("PI_CONFIG_DIR") or ".omp").strip("/\\"))
    profile = _profile(environment)
    standard = f"{config_folder}/profiles/{profile}/agent" if profile else f"{config_folder}/agent"
    home = standard = standard.replace(os.sep, "/")
    if not profile and (override := environment.get("PI_CODING_AGENT_DIR")):
        home = os.path.abspath(override)
        home = os.path.relpath(home, base) if is_within(home, base) else home
        home = home.replace(os.sep, "/")
    folders = {name: f"{home}/{kind.folder}" for name, kind in KINDS.items()}
    if home == standard:
        return Scope("user", base, home, folders)
    shared = f"{standard}/{AGENT.folder}"
    places = {os.path.realpath(os.path.join(base, each)) for each in (shared, folders[AGENT.name])}
    if len(places) == 1:  # the user has linked one to the other
        folders[AGENT.name] = shared
    return Scope("user", base, home, folders, shared)


def _profile(environment: Mapping[str, str]) -> str:
    variable = "OMP_PROFILE" if "OMP_PROFILE" in environment else "PI_PROFILE"
    name = environment.get(variable, "").strip()
    if name in ("", "default"):
        return ""
    if not re.fullmatch(_PROFILE_NAME, name):
        raise AiwgError(
            f"{variable}={name} is not a profile name that OMP accepts",
            "use 1 to 64 of a-z 0-9 . _ -, starting with a letter or digit",
        )
    return name


def ancestors(folder: str) -> Iterator[str]:
    """`folder` and those above it, up to its git root; without one, short of the user's home."""
    user_home = inputs.real_path(inputs.with_home("~"))
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if is_git_root(folder) or parent == folder:
            return
        if parent == user_home and not is_git_root(parent):
            return
        folder = parent


def is_git_root(folder: str) -> bool:
    return inputs.exists(os.path.join(folder, ".git"))
