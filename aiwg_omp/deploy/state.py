"""What a survey knows. `survey.py` fills it, and nothing changes it afterwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from aiwg_omp.deploy.entries.server import is_injected
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.folders import ABOUT, is_mark_name, mark_name, record_folder
from aiwg_omp.receipts.journal import journal_path
from aiwg_omp.receipts.manifest import Json, Receipt, owner_of
from aiwg_omp.system.files import TEMPORARY

FILE, FOLDER, OTHER = "file", "folder", "other"  # a link is OTHER, and is never followed


@dataclass
class Survey:
    scope: Scope
    # The type of every path in the managed folders.
    disk: dict[str, str] = field(default_factory=dict)
    # The receipts that this deployment wrote, as the receipt files have them.
    receipts: dict[str, Receipt] = field(default_factory=dict)
    # Receipts that were written at another path or in another deployment. They prove nothing.
    copied: dict[str, Receipt] = field(default_factory=dict)
    # Paths that another provider has a receipt for.
    foreign: set[str] = field(default_factory=set)
    # The receipt files themselves, and those of them that hold a git conflict.
    documents: dict[str, Json] = field(default_factory=dict)
    conflicted: set[str] = field(default_factory=set)
    # Receipts that may be true: from an interrupted run, or from both sides of a conflict.
    claims: dict[str, list[Receipt]] = field(default_factory=dict)
    # The deployment was made without a record of its folders: by 0.1.0, or by AIWG's provider.
    predates_record: bool = False
    # In such a deployment, the files of skills that seem to come from another one.
    doubtful: set[str] = field(default_factory=set)
    _marks: dict[tuple[str, str], str | None] = field(default_factory=dict)

    @property
    def paths(self) -> set[str]:
        """Every path that is recorded or claimed."""
        return self.receipts.keys() | self.claims.keys()

    @cached_property
    def injected(self) -> set[str]:
        """The paths that `aiwg mcp` decides about."""
        latest = {path: claims[-1] for path, claims in self.claims.items() if claims}
        known = latest | self.receipts
        return {
            path for path in known if "#" in path and is_injected(self.scope, path, known[path])
        }

    @property
    def deployed(self) -> set[str]:
        """The paths that a refresh decides about."""
        return self.paths - self.injected

    @property
    def interrupted(self) -> bool:
        return journal_path(self.scope) in self.disk

    @property
    def debris(self) -> list[str]:
        suffix = f"/{TEMPORARY}"
        return [path for path in self.disk if path.endswith(suffix) or path == TEMPORARY]

    @property
    def has_record(self) -> bool:
        return f"{record_folder(self.scope)}/{ABOUT}" in self.disk

    @cached_property
    def marks(self) -> set[str]:
        """The names in the record of folders."""
        prefix = f"{record_folder(self.scope)}/"
        files = (path for path in self.disk if path.startswith(prefix) and self.disk[path] == FILE)
        return set(filter(is_mark_name, (path.removeprefix(prefix) for path in files)))

    def mark_of(self, path: str, receipt: Receipt) -> str | None:
        """The name in the record that vouches for `receipt`, if it needs one."""
        pair = (path.rpartition("/")[0], owner_of(receipt))
        if pair not in self._marks:
            self._marks[pair] = mark_name(self.scope, *pair)
        return self._marks[pair]

    def marks_for(self, receipts: Iterable[tuple[str, Receipt]]) -> set[str]:
        return {mark for path, receipt in receipts if (mark := self.mark_of(path, receipt))}
