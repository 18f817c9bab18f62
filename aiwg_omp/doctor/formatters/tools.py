"""Each formatter: how to tell that it is used, which files it takes, and how to exclude ours."""

import json
import re
from collections.abc import Sequence

from aiwg_omp.doctor.formatters.folder import (
    JSON,
    MARKDOWN,
    PYTHON,
    SCRIPTS,
    WEB,
    YAML,
    Folder,
    Formatter,
)

PRETTIER_FILES = (*MARKDOWN, *WEB, *YAML, ".html")
DPRINT_PLUGINS = {
    "markdown": MARKDOWN,
    "typescript": SCRIPTS,
    "json-": JSON,
    "yaml": YAML,
    "biome": WEB,
    "prettier": PRETTIER_FILES,
    "ruff": PYTHON,
}
_ADD_LINES = "add these lines"
_ADD_ITEMS = "add this, or its items if the key is there"


def prettier(folder: Folder) -> Formatter | None:
    if not (
        folder.first(r"\.prettier(rc.*|ignore)|prettier\.config\..+") or _uses(folder, "prettier")
    ):
        return None
    files = folder.not_ignored(folder.ending_in(PRETTIER_FILES), ".gitignore")
    return _with_ignore_file("prettier", folder, files, ".prettierignore")


def biome(folder: Folder) -> Formatter | None:
    name = folder.first(r"\.?biome\.jsonc?")
    if not name or folder.setting(name, "formatter", "enabled") is False:
        return None
    files = folder.ending_in((*WEB, *MARKDOWN))
    if folder.setting(name, "vcs", "useIgnoreFile"):
        files = folder.not_ignored(files, ".gitignore")
    for group in ("files", "formatter"):
        files = folder.not_excluded(files, folder.listed(name, group, "ignore"))
        globs = folder.listed(name, group, "includes") or folder.listed(name, group, "include")
        files = _included(folder, files, [glob for glob in globs if not glob.startswith("!")])
        files = folder.not_excluded(files, [g.lstrip("!") for g in globs if g.startswith("!")])
    roots = _bare_roots(folder)
    if "/schemas/1." in folder.text(name) or folder.listed(name, "files", "ignore"):
        setting = {"ignore": roots}
    else:
        everything = [] if folder.listed(name, "files", "includes") else ["**"]
        setting = {"includes": [*everything, *(f"!{root}" for root in roots)]}
    return Formatter("biome", files, name, _ADD_ITEMS, [f'"files": {json.dumps(setting)}'])


def dprint(folder: Folder) -> Formatter | None:
    if not (name := folder.first(r"\.?dprint\.jsonc?")):
        return None
    plugins = " ".join(folder.listed(name, "plugins"))
    suffixes = [end for word, ends in DPRINT_PLUGINS.items() if word in plugins for end in ends]
    # Without plugins of its own, it extends a file that we cannot see.
    files = folder.ending_in(tuple(suffixes) if plugins else PRETTIER_FILES)
    files = _included(
        folder, folder.not_ignored(files, ".gitignore"), folder.listed(name, "includes")
    )
    files = folder.not_excluded(files, folder.listed(name, "excludes"))
    line = f'"excludes": {json.dumps(_bare_roots(folder))}'
    return Formatter("dprint", files, name, _ADD_ITEMS, [line])


def markdownlint(folder: Folder) -> Formatter | None:
    """It rewrites with `--fix`. Its two command lines do not read each other's settings."""
    files = folder.ending_in(MARKDOWN)
    name = folder.first(r"\.markdownlint-cli2\..+")
    if name or _uses(folder, "markdownlint-cli2"):
        name = name or ".markdownlint-cli2.yaml"
        files = folder.not_excluded(files, folder.listed(name, "ignores"))
        line = f'"ignores": {json.dumps(_bare_roots(folder))}'
        return Formatter("markdownlint-cli2", files, name, _ADD_ITEMS, [line])
    if folder.first(r"\.markdownlint(rc|ignore|\..+)") or _uses(folder, "markdownlint-cli"):
        return _with_ignore_file("markdownlint", folder, files, ".markdownlintignore")
    return None


def ruff(folder: Folder) -> Formatter | None:
    own_file = folder.first(r"\.?ruff\.toml")
    name, table = (own_file, ()) if own_file else ("pyproject.toml", ("tool", "ruff"))
    if folder.setting(name, *table) is None:
        return None
    files = folder.not_ignored(folder.ending_in(PYTHON), ".gitignore")
    for keys in (["exclude"], ["extend-exclude"], ["format", "exclude"]):
        files = folder.not_excluded(files, folder.listed(name, *table, *keys))
    where = "at the top" if own_file else "under [tool.ruff]"
    line = f"extend-exclude = {json.dumps(_bare_roots(folder))}"
    return Formatter("ruff", files, name, f"{where}, {_ADD_ITEMS}", [line])


def black(folder: Folder) -> Formatter | None:
    settings = folder.setting("pyproject.toml", "tool", "black")
    if not isinstance(settings, dict):
        return None
    files = folder.not_ignored(folder.ending_in(PYTHON), ".gitignore")
    for key in ("exclude", "extend-exclude", "force-exclude"):
        pattern = str(settings.get(key) or "")
        pattern = f"(?x){pattern}" if "\n" in pattern else pattern
        files = [path for path in files if not (pattern and fits(pattern, f"/{path}"))]
    line = f"force-exclude = '^/({any_root(folder)})'"
    instruction = "under [tool.black], add this, or join it to the key's pattern with `|`"
    return Formatter("black", files, "pyproject.toml", instruction, [line])


def fits(pattern: str, path: str) -> bool:
    try:
        return re.search(pattern, path) is not None
    except re.error:
        return False


def any_root(folder: Folder) -> str:
    return "|".join(map(re.escape, folder.roots))


def _uses(folder: Folder, package: str) -> bool:
    manifest = folder.setting("package.json")
    if not isinstance(manifest, dict):
        return False
    groups = [manifest, manifest.get("dependencies"), manifest.get("devDependencies")]
    if any(isinstance(group, dict) and package in group for group in groups):
        return True
    commands = json.dumps([manifest.get("scripts"), manifest.get("lint-staged")])
    return re.search(rf'[" ]{package}[" @]', commands) is not None


def _included(folder: Folder, files: Sequence[str], globs: Sequence[str]) -> list[str]:
    outside = set(folder.not_excluded(files, globs)) if globs else set()
    return [path for path in files if path not in outside]


def _bare_roots(folder: Folder) -> list[str]:
    return [root.rstrip("/") for root in folder.roots]


def _with_ignore_file(name: str, folder: Folder, files: Sequence[str], file: str) -> Formatter:
    lines = [f"/{root}" for root in folder.roots]
    return Formatter(name, folder.not_ignored(files, file), file, _ADD_LINES, lines)
