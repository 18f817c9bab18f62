"""Bytes that are needed again soon: in memory, and past a limit in a temporary file."""

import os
import weakref
from contextlib import suppress
from typing import IO


class Spool:
    def __init__(self, memory_bytes: int) -> None:
        self._kept: dict[str, bytes | tuple[int, int]] = {}  # or offset and length in the file
        self._room = memory_bytes
        self._file: IO[bytes] | None = None

    def put(self, key: str, content: bytes) -> None:
        if key in self._kept:
            return
        self._room -= len(content)
        if self._room > 0:
            self._kept[key] = content
            return
        with suppress(OSError):  # what is not kept is made again
            file = self._overflow()
            offset = file.seek(0, os.SEEK_END)
            if file.write(content) == len(content):
                self._kept[key] = (offset, len(content))

    def get(self, key: str) -> bytes | None:
        kept = self._kept.get(key)
        if not isinstance(kept, tuple):
            return kept
        file = self._overflow()
        file.seek(kept[0])
        return file.read(kept[1])

    def _overflow(self) -> IO[bytes]:
        if self._file is None:
            import tempfile  # few runs get here

            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        return self._file
