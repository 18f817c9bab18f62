"""The hooks of pre-commit that rewrite the files which they are given."""

from collections.abc import Iterator, Sequence
from typing import Any

from aiwg_omp.doctor.formatters.folder import JSON, MARKDOWN, PYTHON, WEB, YAML, Folder, Formatter
from aiwg_omp.doctor.formatters.tools import PRETTIER_FILES, any_root, fits

CONFIG = ".pre-commit-config.yaml"
_ANY_FILE = ("",)
# By a word in the hook's id or command.
REWRITING_HOOKS = {
    "trailing-whitespace": _ANY_FILE,
    "end-of-file-fixer": _ANY_FILE,
    "fix-smartquotes": _ANY_FILE,
    "typos": _ANY_FILE,
    "prettier": PRETTIER_FILES,
    "dprint": PRETTIER_FILES,
    "biome": (*WEB, *MARKDOWN),
    "mdformat": MARKDOWN,
    "markdownlint": MARKDOWN,
    "rumdl": MARKDOWN,
    "pretty-format-json": JSON,
    "yamlfmt": YAML,
    "black": PYTHON,
    "isort": PYTHON,
    "ruff": PYTHON,
    "shfmt": (".sh",),
}
IGNORE_FILES = {"prettier": ".prettierignore", "markdownlint": ".markdownlintignore"}


def pre_commit(folder: Folder) -> Formatter | None:
    config = folder.setting(CONFIG)
    if not isinstance(config, dict):
        return None
    candidates = _selected(config, folder.not_ignored(folder.files, ".gitignore"))
    reached: set[str] = set()
    for repository in _mappings(config.get("repos")):
        for hook in _mappings(repository.get("hooks")):
            reached.update(_rewritten(folder, hook, _selected(hook, candidates)))
    instruction = "at the top, add this, or join it to the key's pattern with `|`"
    line = f"exclude: '^({any_root(folder)})'"
    return Formatter("pre-commit", sorted(reached), CONFIG, instruction, [line])


def _rewritten(folder: Folder, hook: dict[str, Any], files: Sequence[str]) -> Iterator[str]:
    words = f"{hook.get('id')} {hook.get('entry', '')}"
    for word, suffixes in REWRITING_HOOKS.items():
        if word in words:
            taken = [path for path in files if path.endswith(suffixes)]
            ignore_file = IGNORE_FILES.get(word)
            yield from folder.not_ignored(taken, ignore_file) if ignore_file else taken


def _selected(settings: dict[str, Any], files: Sequence[str]) -> list[str]:
    wanted, excluded = str(settings.get("files") or ""), str(settings.get("exclude") or "^$")
    return [path for path in files if fits(wanted, path) and not fits(excluded, path)]


def _mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
