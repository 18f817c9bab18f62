"""Render each file once. The cache keeps digests; the bytes are made again when they are needed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.render.job import Job
from aiwg_omp.sources.model import SourceFile, Unreadable
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.cores import can_fork, with_help
from aiwg_omp.system.files import digest, read_bytes
from aiwg_omp.system.progress import tracked
from aiwg_omp.system.spool import Spool

MEMORY_BYTES = 12 * 2**20
WORTH_SHARING = 200  # files; for fewer, a second process costs more than it saves

Made = tuple[tuple[Any, ...], bytes]  # a Rendered as plain data, and the bytes


class Rendered(NamedTuple):
    digest: str = ""
    source_digest: str = ""
    notes: Sequence[tuple[str, str]] = ()  # diagnostic code and detail
    tokens: int = 0  # what it adds to every request
    fault: str = ""  # why there is no result


class Renderer:
    """Without a job, a file is copied as it is."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._spool = Spool(MEMORY_BYTES)

    def rendered(self, file: SourceFile, job: Job | None) -> Rendered:
        return self._cached(_key(file, job), partial(_make, file, job))

    def content(self, file: SourceFile, job: Job | None, expected: str) -> bytes:
        """`expected` is the digest that the plan was made with."""
        if (content := self._spool.get(expected)) is not None:
            return content
        with suppress(Unreadable, FileNotFoundError):
            rendered, content = _make(file, job)
            if Rendered._make(rendered).digest == expected:
                return content
        raise AiwgError(f"{file.location} changed during this run", "run the command again")

    def render_ahead(self, jobs: Sequence[tuple[SourceFile, Job | None]]) -> None:
        """Fill the cache on two cores, if there is enough to render."""
        new = [
            (file, job) for file, job in jobs if file.stamp and _key(file, job) not in self._cache
        ]
        if len(new) < WORTH_SHARING or not can_fork():
            return

        def attempt(work: tuple[SourceFile, Job | None]) -> Made | None:
            with suppress(Unreadable, OSError):  # it fails again, with its cause, when asked for
                return _make(*work)
            return None

        def own_half() -> None:
            for work in tracked(new[::2], "rendering"):
                self.rendered(*work)

        for work, made in with_help(attempt, new[1::2], own_half):
            if made:
                self._cached(_key(*work), partial(tuple, made))

    def _cached(self, key: object, make: Callable[[], Made]) -> Rendered:
        def compute() -> tuple[Any, ...]:
            rendered, content = make()
            self._spool.put(Rendered._make(rendered).digest, content)
            return rendered

        try:
            return Rendered._make(self._cache.get(key, compute))
        except Unreadable as fault:
            return Rendered(fault=str(fault))
        except OSError as error:
            return Rendered(fault=error.strerror or "cannot be read")


def render_content(job: Job | None, source: bytes) -> tuple[Rendered, bytes]:
    """Raises Unreadable."""
    from aiwg_omp.render.resource import copy, render  # a warm run needs no YAML parser

    content, notes, tokens = render(job, source) if job else copy(source)
    # A checkout with other line endings must give the same receipt.
    original = source.replace(b"\r\n", b"\n") if job and b"\r" in source else source
    source_digest = digest(original)
    content_digest = source_digest if content == original else digest(content)
    return Rendered(content_digest, source_digest, notes, tokens), content


def _make(file: SourceFile, job: Job | None) -> Made:
    rendered, content = render_content(job, read_bytes(file.location))
    return tuple(rendered), content


def _key(file: SourceFile, job: Job | None) -> object:
    """The whole input of the render, with the file's stamp in place of its bytes."""
    return file.stamp and (file.location, file.stamp, job and tuple(job))
