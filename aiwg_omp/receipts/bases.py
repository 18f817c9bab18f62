"""Merge bases: the bytes that each run wrote, found again by their digest.

A run appends to one pack, since a file per base would double its writes. A pack is a series of
`<digest> <length>\\n<bytes>` records.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from aiwg_omp.receipts.ledger import all_ledgers
from aiwg_omp.system.files import digest

SUFFIX = ".bases"


@contextmanager
def keeping_bases(ledger: str) -> Iterator[Callable[[str, bytes], object]]:
    path = os.path.join(ledger, os.urandom(8).hex() + SUFFIX)
    # Unbuffered, so that a base is stored before the file that needs it is written.
    with open(path, "xb", buffering=0) as pack:
        yield lambda key, content: pack.write(b"%s %d\n%s" % (key.encode(), len(content), content))
        is_empty = pack.tell() == 0
    if is_empty:
        os.unlink(path)


def find_base(wanted: str, ledger: str) -> bytes | None:
    """Other deployments are searched too: the project may have been moved or cloned."""
    with suppress(FileNotFoundError):
        others = sorted(entry.path for entry in os.scandir(all_ledgers()) if entry.is_dir())
        for folder in sorted(others, key=lambda folder: folder != ledger):
            for pack in _packs(folder):
                if (content := _search(pack, wanted)) is not None:
                    return content
    return None


def forget_bases(ledger: str) -> None:
    for pack in _packs(ledger):
        os.unlink(pack)


def _packs(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(SUFFIX)]


def _search(path: str, wanted: str) -> bytes | None:
    with suppress(OSError, ValueError), open(path, "rb") as pack:  # a killed run leaves a torn end
        while line := pack.readline(200):
            key, length = line.decode().split()
            if key != wanted:
                pack.seek(abs(int(length)), os.SEEK_CUR)
            elif digest(content := pack.read(int(length))) == wanted:
                return content
    return None
