"""A whole file: a resource, a part of one, or a file in the project's root."""

from aiwg_omp.deploy.entries.entry import Entry
from aiwg_omp.omp.kinds import KINDS, RULE
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import MANIFEST
from aiwg_omp.receipts.paths import GUIDE, WORKSPACE, home_manifest
from aiwg_omp.system.files import TEMPORARY

# By their names in the manifest of `.omp/`. AIWG's own provider writes the last.
PROJECT_FILES = {
    f"../{GUIDE}": GUIDE,
    f"../{WORKSPACE}": WORKSPACE,
    "RULES-BOUND.md": ".omp/RULES-BOUND.md",
}
_NAMES = {path: name for name, path in PROJECT_FILES.items()}
_NEVER_MANAGED = frozenset({"", ".", "..", ".git", MANIFEST, TEMPORARY})
_SEPARATORS = frozenset("/\\:\0")


class FileEntry(Entry):
    @staticmethod
    def can_be_at(scope: Scope, path: str) -> bool:
        for folder, kind in scope.managed_folders.items():
            if path.startswith(f"{folder}/"):
                parts = path[len(folder) + 1 :].split("/")
                fits = len(parts) == 1 or kind not in KINDS or KINDS[kind].has_subfolders
                fits = fits or kind == RULE.name
                return fits and all(map(is_plain_name, parts))
        return scope.is_project and path in _NAMES

    @staticmethod
    def recorded_as(scope: Scope, receipt_file: str, name: str) -> str | None:
        if receipt_file == home_manifest(scope):
            # OMP's settings live in that folder too, and no receipt makes them ours.
            return PROJECT_FILES.get(name) if scope.is_project else None
        folder = receipt_file.rpartition("/")[0]
        # AIWG's provider records a rule in a subfolder as `behaviors/quiet.md`.
        parts = name.split("/") if folder == scope.folders[RULE.name] else [name]
        return f"{folder}/{name}" if all(map(is_plain_name, parts)) else None

    @property
    def receipt_place(self) -> tuple[str, str]:
        if self.path in _NAMES:
            return home_manifest(self.scope), _NAMES[self.path]
        rules = self.scope.folders[RULE.name]
        folder = rules if self.path.startswith(f"{rules}/") else self.path.rpartition("/")[0]
        name = self.path.removeprefix(f"{folder}/")
        return f"{folder}/{MANIFEST}", name

    @property
    def is_starter(self) -> bool:
        return self.path == WORKSPACE


def is_plain_name(name: str) -> bool:
    is_text = name.isascii() or name.encode(errors="ignore").decode() == name
    return is_text and name.lower() not in _NEVER_MANAGED and _SEPARATORS.isdisjoint(name)
