"""Merge bases: the bytes that each run wrote, found again by their digest.

A run writes one pack, since a file per base would double its writes. A pack is a series of
`<digest> <length>\\n<bytes>` records.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from aiwg_omp.receipts.ledger import all_ledgers
from aiwg_omp.system.files import digest

SUFFIX = ".bases"


class Pack:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = os.fstat(file.fileno()).st_size
        self.places: dict[str, tuple[int, int]] = {}  # offset and length, by digest
        self.is_torn = False  # a killed run left its last record unfinished
        while line := file.readline(200):
            key, _, length = line.decode(errors="replace").strip().partition(" ")
            if not length.isdecimal() or file.tell() + int(length) > self._size:
                self.is_torn = True
                break
            self.places[key] = (file.tell(), int(length))
            file.seek(int(length), os.SEEK_CUR)

    def put(self, key: str, content: bytes) -> None:
        if key not in self.places:
            header = b"%s %d\n" % (key.encode(), len(content))
            self._file.write(header + content)
            self.places[key] = (self._size + len(header), len(content))
            self._size += len(header) + len(content)

    def flush(self) -> None:
        self._file.flush()

    def get(self, key: str) -> bytes:
        """Only after the last `put`."""
        offset, length = self.places[key]
        self._file.seek(offset)
        return self._file.read(length)


@contextmanager
def new_pack(ledger: str) -> Iterator[Pack]:
    path = os.path.join(ledger, os.urandom(8).hex() + SUFFIX)
    with open(path, "x+b") as file:
        pack = Pack(file)
        yield pack
    if not pack.places:
        os.unlink(path)


def find_base(wanted: str, ledger: str) -> bytes | None:
    """Other deployments are searched too: the project may have been moved or cloned."""
    with suppress(FileNotFoundError):
        others = sorted(entry.path for entry in os.scandir(all_ledgers()) if entry.is_dir())
        for folder in sorted(others, key=lambda folder: folder != ledger):
            for path in _packs(folder):
                with suppress(OSError), open(path, "rb") as file:
                    pack = Pack(file)
                    if wanted in pack.places and digest(content := pack.get(wanted)) == wanted:
                        return content
    return None


def stored_digests(ledger: str) -> set[str]:
    digests: set[str] = set()
    for path in _packs(ledger):
        with suppress(OSError), open(path, "rb") as file:
            digests.update(Pack(file).places)
    return digests


def keep_only(needed: Collection[str], ledger: str) -> None:
    """Drop all other bases. A pack is deleted only after its needed bases are in a new one."""
    unseen = set(needed)
    for path in _packs(ledger):
        with open(path, "rb") as file:
            old = Pack(file)
            staying = [key for key in old.places if key in unseen]
            unseen.difference_update(staying)
            if staying and len(staying) == len(old.places) and not old.is_torn:
                continue
            if staying:
                with new_pack(ledger) as new:
                    for key in staying:
                        new.put(key, old.get(key))
        os.unlink(path)


def _packs(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(SUFFIX)]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
