"""The types of entry, and which of them a path or a receipt is."""

from aiwg_omp.deploy.entries.block import BlockEntry
from aiwg_omp.deploy.entries.entry import Entry
from aiwg_omp.deploy.entries.file import FileEntry
from aiwg_omp.deploy.entries.server import ServerEntry
from aiwg_omp.omp.scope import Scope

# The first that fits counts. Whatever fits no other type is a file, so that one comes last.
ENTRY_TYPES: tuple[type[Entry], ...] = (BlockEntry, ServerEntry, FileEntry)


def entry_at(scope: Scope, path: str) -> Entry:
    for entry_type in ENTRY_TYPES[:-1]:
        if entry_type.can_be_at(scope, path):
            return entry_type(scope, path)
    return FileEntry(scope, path)


def is_managed(scope: Scope, path: str) -> bool:
    """Whether we could ever have written `path`. A cloned journal may claim anything."""
    return any(entry_type.can_be_at(scope, path) for entry_type in ENTRY_TYPES)


def recorded_path(scope: Scope, receipt_file: str, name: str) -> str | None:
    for entry_type in ENTRY_TYPES:
        if path := entry_type.recorded_as(scope, receipt_file, name):
            return path
    return None
