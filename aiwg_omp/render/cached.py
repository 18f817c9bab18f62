"""Render each file once. The cache keeps digests; the bytes are made again when they are needed."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from aiwg_omp.errors import AiwgError, Unreadable
from aiwg_omp.render.job import Job
from aiwg_omp.sources.model import SourceFile
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.cores import done_ahead
from aiwg_omp.system.files import digest, read_bytes
from aiwg_omp.system.spool import Spool

MEMORY_BYTES = 12 * 2**20


class Rendered(NamedTuple):
    digest: str = ""
    source_digest: str = ""
    notes: Sequence[tuple[str, str]] = ()  # diagnostic code and detail
    tokens: int = 0  # what it adds to every request
    size: int = 0
    fault: str = ""  # why there is no result


class Renderer:
    """Without a job, a file is copied as it is."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._spool = Spool(MEMORY_BYTES)

    def rendered(self, file: SourceFile, job: Job | None) -> Rendered:
        def compute() -> tuple[Any, ...]:
            rendered, content = _render_file(file, job)
            # A copy is as quick to read again as to keep.
            return self._keep(rendered, content) if job else rendered

        try:
            return Rendered._make(self._cache.get(_key(file, job), compute))
        except Unreadable as fault:
            return Rendered(fault=str(fault))
        except OSError as error:
            return Rendered(fault=error.strerror or "cannot be read")

    def render_ahead(self, files: Iterable[tuple[SourceFile, Job]]) -> None:
        """Makes `rendered` quicker for these."""
        tasks = {_key(file, job): partial(_render_file, file, job) for file, job in files}
        for key, result in done_ahead(self._cache.missing(tasks), "rendering"):
            self._cache.put(key, self._keep(*result))

    def _keep(self, rendered: tuple[Any, ...], content: bytes) -> tuple[Any, ...]:
        self._spool.put(Rendered._make(rendered).digest, content)
        return rendered

    def content(self, file: SourceFile, job: Job | None, expected: str) -> bytes:
        """`expected` is the digest that the plan was made with."""
        if (content := self._spool.get(expected)) is not None:
            return content
        with suppress(Unreadable, FileNotFoundError):
            content = read_bytes(file.location)
            content = render_content(job, content)[1] if job else content
            if digest(content) == expected:
                return content
        raise AiwgError(f"{file.location} changed during this run", "run the command again")


def render_content(job: Job | None, source: bytes) -> tuple[Rendered, bytes]:
    """Raises Unreadable."""
    from aiwg_omp.render.resource import copy, render  # a warm run needs no YAML parser

    content, notes, tokens = render(job, source) if job else copy(source)
    # A checkout with other line endings must give the same receipt.
    original = source.replace(b"\r\n", b"\n") if job and b"\r" in source else source
    source_digest = digest(original)
    content_digest = source_digest if content == original else digest(content)
    return Rendered(content_digest, source_digest, notes, tokens, len(content)), content


def _render_file(file: SourceFile, job: Job | None) -> tuple[tuple[Any, ...], bytes]:
    rendered, content = render_content(job, read_bytes(file.location))
    return tuple(rendered), content


def _key(file: SourceFile, job: Job | None) -> Hashable:
    """The whole input of the render, with the file's stamp in place of its bytes."""
    return file.stamp and (file.location, file.stamp, job and tuple(job))
