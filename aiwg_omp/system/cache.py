"""Results that need not be worked out again. A missing or damaged cache is simply empty."""

import marshal
import os
import sys
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any, TypeVar

from aiwg_omp.system.files import cache_folder, read_bytes, replace_user_file, short_key
from aiwg_omp.system.templates import TEMPLATES

T = TypeVar("T")
Stamp = tuple[int, int, int, int]

SECOND = 1_000_000_000
FINE_TICK = SECOND // 20
COARSE_TICK = 2 * SECOND


def file_stamp(status: os.stat_result, *, is_at_rest: bool = False) -> Stamp | None:
    """What changes whenever the file does; None while an edit in the same tick could hide.

    Nobody is editing a file that `is_at_rest`, so only a clock with whole seconds is too slow.
    """
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    fine_tick = 0 if is_at_rest else FINE_TICK
    if abs(time.time_ns() - changed) < (fine_tick if changed % SECOND else COARSE_TICK):
        return None
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def are_unchanged(stamps: Mapping[str, Stamp | None]) -> bool:
    """Whether the files and folders at these locations still have these stamps."""
    try:
        for location, stamp in stamps.items():
            now = os.stat(location)
            if (now.st_size, now.st_mtime_ns, now.st_ctime_ns, now.st_ino) != stamp:
                return False
    except OSError:
        return False
    return True


@cache
def program_stamp() -> str:
    """Changes with the code whose results are cached, even if the version number stays."""
    package = os.path.dirname(os.path.dirname(__file__))
    stamps = [*_modification_times(package), *_modification_times(TEMPLATES)]
    return short_key(repr((sys.version, sorted(stamps))))


def _modification_times(folder: str) -> Iterator[tuple[str, int]]:
    for entry in os.scandir(folder):
        if entry.is_file():
            yield entry.name, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _modification_times(entry.path)


class Cache:
    """Plain data by key. Saving keeps only what this run asked for, so it cannot grow."""

    def __init__(self, name: str, *, fresh: bool = False) -> None:
        self._path = os.path.join(cache_folder(), "results", short_key(name))
        self._stored = {} if fresh else _load(self._path)
        self._used: dict[Hashable, object] = {}
        self._changed = False

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`key` must cover every input of `compute`; None means that no key can."""
        if key is None:
            return compute()
        if key not in self._used:
            if key in self._stored:
                self._used[key] = self._stored[key]
            else:
                self.put(key, compute())
        return self._used[key]  # type: ignore[return-value]

    def missing(self, by_key: Mapping[Hashable, T]) -> dict[Hashable, T]:
        """Those for which `get` would work out a result, and keep it."""
        return {
            key: value
            for key, value in by_key.items()
            if key is not None and key not in self._stored and key not in self._used
        }

    def put(self, key: Hashable, result: object) -> None:
        self._used[key] = result
        self._changed = True

    def get_if(self, key: Hashable, holds: Callable[[T], bool], compute: Callable[[], T]) -> T:
        """For a result that carries the proof of its own freshness."""
        known: Any = self._used.get(key, self._stored.get(key))
        value: T = known if known is not None and holds(known) else compute()
        self._changed |= value is not known and value != known
        self._used[key] = value
        return value

    def note_change(self) -> None:
        """A result that this cache gave out has been added to."""
        self._changed = True

    def save(self) -> None:
        if self._changed:
            payload = marshal.dumps(self._used)
            with suppress(OSError):
                replace_user_file(self._path, _checksum(payload), payload)
            self._changed = False


def _checksum(payload: bytes | memoryview) -> bytes:
    return sha256(program_stamp().encode() + sha256(payload).digest()).digest()


def _load(path: str) -> dict[Hashable, object]:
    with suppress(OSError):
        content = memoryview(read_bytes(path))
        if content[:32] == _checksum(content[32:]):
            stored: dict[Hashable, object] = marshal.loads(content[32:])
            return stored
    return {}
