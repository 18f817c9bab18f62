"""OMP's own settings, merged as OMP merges them. We never write them."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.names import CONTEXT_FILES
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system import inputs

# The first of these that is present holds the profile's settings.
PROFILE_FILES = ("config.yml", "config.yaml")
OLD_FILE = "settings.json"
# The weakest first. Only OMP 18 reads other tools' files, and they outrank its own.
OWN_PROJECT_FILES = (f".omp/{OLD_FILE}", ".omp/config.yml")
OTHER_TOOLS_FILES = (".claude/settings.json", ".gemini/settings.json", ".cursor/settings.json")
# From OMP 19 on, a stronger file adds to these lists, at the end or at the start.
APPENDED = ("disabledExtensions", "enabledExtensions")
PREPENDED = ("bash.patterns", "bashInterceptor.patterns", "toolInterceptor.rules")
UNTRUSTED = "OMP_UNTRUSTED_PROJECT"


class Switch(NamedTuple):
    key: str
    file: str  # empty for a variable


class Settings(NamedTuple):
    """Mappings merge. Any other value in a stronger file, `null` too, replaces the weaker one."""

    layers: dict[str, dict[str, Any]]  # by file, the weakest first
    major: int = 18  # of the OMP that reads them

    def get(self, key: str) -> Any:
        """The value of a dotted key."""
        merged = None
        for value in self._values(key).values():
            # An empty list still clears the weaker ones.
            adds = self.major >= 19 and value and type(merged) is type(value) is list
            if adds and key in APPENDED:
                merged = merged + value
            elif adds and key in PREPENDED:
                merged = value + merged
            else:
                merged = _merge(merged, value)
        return merged

    def listed(self, key: str) -> list[str]:
        value = self.get(key)
        items = [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
        if key == "disabledExtensions" and self.major >= 19:
            return [item for item in items if item not in self.listed("enabledExtensions")]
        return items

    def file_of(self, key: str, entry: str = "") -> str:
        """The strongest file that lists `entry` there, or else that sets the key, if any does."""
        values = self._values(key)
        listing = [file for file, value in values.items() if type(value) is list and entry in value]
        return next(reversed(listing or values), "")

    def _values(self, key: str) -> dict[str, Any]:
        *groups, name = key.split(".")
        values = {}
        for file, layer in self.layers.items():
            group: Any = layer
            for part in groups:
                group = group.get(part) if isinstance(group, dict) else None
            if isinstance(group, dict) and name in group:
                values[file] = group[name]
        return values


def _merge(weaker: Any, stronger: Any) -> Any:
    if not (isinstance(weaker, dict) and isinstance(stronger, dict)):
        return stronger
    return weaker | {key: _merge(weaker.get(key), value) for key, value in stronger.items()}


def load_settings(files: Sequence[str], major: int = 18) -> Settings:
    return Settings({file: read_settings_file(file) for file in files}, major)


def settings_files(user: Scope, start: str, major: int = 18) -> list[str]:
    """Those of an OMP that starts in `start`, the weakest first. OMP 18 reads the most."""
    profile = user.locate(user.home)
    project = [] if distrusts_projects(major) else _project_files(start, major)
    overlays = filter(None, os.environ.get("PI_CONFIG_FILES", "").split(os.pathsep))
    return [
        os.path.join(profile, OLD_FILE),
        *_main_file(profile),
        *project,
        *(os.path.join(start, os.path.expanduser(path)) for path in overlays),
    ]


def distrusts_projects(major: int) -> bool:
    """Then OMP acts as if a project had no settings and no resources."""
    return major >= 19 and os.environ.get(UNTRUSTED) == "1"


def _main_file(profile: str) -> list[str]:
    paths = [os.path.join(profile, name) for name in PROFILE_FILES]
    return [path for path in paths if os.path.exists(path)][:1]


def _project_files(project: str, major: int = 18) -> list[str]:
    names = OWN_PROJECT_FILES if major >= 19 else (*OWN_PROJECT_FILES, *OTHER_TOOLS_FILES)
    return [os.path.join(project, *name.split("/")) for name in names]


def read_settings_file(path: str) -> dict[str, Any]:
    """What OMP takes from one of `settings_files`."""
    spelled = path.replace(os.sep, "/")
    if spelled.endswith(OTHER_TOOLS_FILES):
        with suppress(AiwgError, OSError):  # OMP skips such a file if it is damaged
            return _parse(path)
        return {}
    settings = _parse(path)
    is_profiles_old_file = spelled.endswith(OLD_FILE) and not spelled.endswith(OWN_PROJECT_FILES)
    if is_profiles_old_file and _main_file(os.path.dirname(path)):
        return {key: value for key, value in settings.items() if key == "extensions"}
    return settings


def _parse(path: str) -> dict[str, Any]:
    if not (content := inputs.read_if_present(path)):
        return {}
    try:
        if path.endswith(".json"):
            loaded = json.loads(content)
        else:
            from aiwg_omp.omp.yaml import load_yaml  # a refresh rarely needs the parser

            loaded = load_yaml(content)
        if not isinstance(loaded, dict | None):
            raise ValueError("not a mapping of settings")
    except (ValueError, RecursionError) as error:
        raise AiwgError(f"{path}: {error}", "correct it; OMP cannot read it either") from None
    return loaded or {}


@contextmanager
def settings_left_in_place(files: Sequence[str]) -> Iterator[None]:
    """OMP renames a settings file that its parser rejects, and ours accepts a few of those."""

    def set_aside(file: str) -> set[str]:
        folder = os.path.dirname(file)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        paths = (os.path.join(folder, name) for name in names)
        return {path for path in paths if path.startswith(f"{file}.broken-")}

    before = {file: set_aside(file) for file in map(os.path.realpath, files)}
    try:
        yield
    finally:
        for file, earlier in before.items():
            if not os.path.lexists(file) and (moved := set_aside(file) - earlier):
                os.rename(moved.pop(), file)


def present_context_files(project: str) -> list[str]:
    """The files that `.omp/AGENTS.md` hides, in OMP's order."""
    paths = {name: os.path.join(project, name) for name in CONTEXT_FILES}
    return [name for name, path in paths.items() if inputs.has_content(path)]


def project_settings(project: str) -> Settings:
    """Without the profile's, for what must come out the same for the whole team."""
    return load_settings(_project_files(project))


def context_switch(settings: Settings, path: str) -> Switch | None:
    """The setting that turns off a project's context file."""
    entries = {
        "disabledProviders": CONTEXT_FILES.get(path, "native"),
        "disabledExtensions": f"context-file:project:{path.rpartition('/')[2]}",
    }
    keys = (key for key, entry in entries.items() if entry in settings.listed(key))
    return next((Switch(key, settings.file_of(key)) for key in keys), None)
