"""Results that need not be worked out again. A missing or damaged cache is simply empty."""

import io
import os
import pickle
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from typing import Any, TypeVar

from aiwg_omp.system.files import cache_folder, read_bytes, replace_user_file, short_key
from aiwg_omp.system.inputs import depend_on, recording, still_hold
from aiwg_omp.system.templates import TEMPLATES

T = TypeVar("T")


class Cache:
    """Records and plain data by key. Saving keeps only what this run used, so it cannot grow."""

    def __init__(self, name: str, *, fresh: bool = False) -> None:
        self.name = name
        self.is_fresh = fresh  # it takes nothing from earlier runs
        self._used: dict[Hashable, Any] = {}
        self._changed = False

    @cached_property
    def _stored(self) -> dict[Hashable, Any]:
        return {} if self.is_fresh else load(self.name) or {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`key` must cover every input of `compute`; None means that no key can."""
        if key is None:
            return compute()
        result: T | None = self._used.get(key)
        if result is None:
            result = self._stored.get(key)
            if result is None:
                result, self._changed = compute(), True
            self._used[key] = result
        return result

    def get_recorded(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For a result that reaches its other inputs through `inputs.py`."""
        known = self._used.get(key) or self._stored.get(key)
        if known and still_hold(known[0]):
            depend_on(known[0])
        else:
            with recording() as inputs:
                known, self._changed = (inputs, compute()), True
        self._used[key] = known
        result: T = known[1]
        return result

    def save(self) -> None:
        if self._changed:
            store(self.name, self._used)
            self._changed = False


def store(name: str, value: object) -> None:
    payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError):
        replace_user_file(_location(name), _checksum(payload), payload)


def load(name: str) -> Any:
    """None unless this very program has stored it."""
    with suppress(OSError, pickle.UnpicklingError):
        content = read_bytes(_location(name))
        if content[:32] == _checksum(memoryview(content)[32:]):
            stream = io.BytesIO(content)
            stream.seek(32)
            return _RecordLoader(stream).load()
    return None


class _RecordLoader(pickle.Unpickler):
    """A cache may name our records, and no function."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("aiwg_omp."):
            found = super().find_class(module, name)
            if issubclass(found if isinstance(found, type) else type(found), tuple):
                return found
        raise pickle.UnpicklingError(name)


def _location(name: str) -> str:
    return os.path.join(cache_folder(), "results", short_key(name))


def _checksum(payload: bytes | memoryview) -> bytes:
    return sha256(_program_stamp().encode() + sha256(payload).digest()).digest()


@cache
def _program_stamp() -> str:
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
