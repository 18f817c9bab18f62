"""Merge bases: the bytes that each run wrote, found again by their digest.

A run writes one pack, since a file per base would double its writes. A pack is a series of
`<digest> <length>\\n<bytes>` records.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from aiwg_omp.receipts.ledger import all_ledgers
from aiwg_omp.system.files import digest

SUFFIX = ".bases"


class Pack:
    """Reads one pack, a base at a time."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self.places: dict[str, tuple[int, int]] = {}  # offset and length, by digest
        self.is_torn = False  # a killed run left its last record unfinished
        offset = 0
        while offset < size:
            line = file.readline(200)
            key, _, length = line.decode(errors="replace").strip().partition(" ")
            start = offset + len(line)
            if not length.isdecimal() or start + int(length) > size:
                self.is_torn = True
                break
            self.places[key] = (start, int(length))
            offset = start + int(length)
            file.seek(offset)

    def get(self, key: str) -> bytes:
        offset, length = self.places[key]
        self._file.seek(offset)
        return self._file.read(length)


@contextmanager
def open_pack(path: str) -> Iterator[Pack]:
    with open(path, "rb") as file:
        yield Pack(file, os.path.getsize(path))


def write_pack(ledger: str, bases: Iterable[tuple[str, bytes]]) -> str:
    """Store each digest with its bytes, and return the path of the pack."""
    path = os.path.join(ledger, os.urandom(8).hex() + SUFFIX)
    stored = set()
    try:
        with open(path, "xb") as file:
            for key, content in bases:
                if key not in stored:
                    stored.add(key)
                    file.write(b"%s %d\n" % (key.encode(), len(content)))
                    file.write(content)
    except BaseException:
        with suppress(OSError):
            os.unlink(path)
        raise
    return path


def find_base(wanted: str, ledger: str) -> bytes | None:
    """Other deployments are searched too: the project may have been moved or cloned."""
    with suppress(FileNotFoundError):
        others = sorted(entry.path for entry in os.scandir(all_ledgers()) if entry.is_dir())
        for folder in sorted(others, key=lambda folder: folder != ledger):
            for path in _packs(folder):
                with suppress(OSError), open_pack(path) as pack:
                    if wanted in pack.places and digest(content := pack.get(wanted)) == wanted:
                        return content
    return None


def stored_digests(ledger: str) -> set[str]:
    digests: set[str] = set()
    for path in _packs(ledger):
        with suppress(OSError), open_pack(path) as pack:
            digests.update(pack.places)
    return digests


def keep_only(needed: Collection[str], ledger: str) -> None:
    """Drop all other bases. A pack is deleted only after its needed bases are in a new one."""
    unseen = set(needed)
    for path in _packs(ledger):
        if not unseen:
            os.unlink(path)
            continue
        with open_pack(path) as old:
            staying = [key for key in old.places if key in unseen]
            unseen.difference_update(staying)
            if staying and len(staying) == len(old.places) and not old.is_torn:
                continue
            if staying:
                write_pack(ledger, ((key, old.get(key)) for key in staying))
        os.unlink(path)


def _packs(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(SUFFIX)]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
