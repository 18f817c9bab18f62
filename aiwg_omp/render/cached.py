"""Render each file once. The cache keeps digests; the bytes are made again when they are needed."""

from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.diagnostics import Note
from aiwg_omp.errors import AiwgError, Unreadable
from aiwg_omp.render.job import Job
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import digest, read_bytes
from aiwg_omp.system.spool import Spool

MEMORY_BYTES = 12 * 2**20

_just_rendered = Spool(MEMORY_BYTES)  # by digest


class Rendered(NamedTuple):
    digest: str = ""
    source_digest: str = ""
    notes: tuple[Note, ...] = ()
    tokens: int = 0  # what it adds to every request
    size: int = 0
    fault: str = ""  # why there is no result
    fault_line: int = 0


def rendered(file: SourceFile, job: Job | None, cache: Cache) -> Rendered:
    """Without a job, a file is copied as it is."""

    def compute() -> Rendered:
        result, content = render_content(job, read_bytes(file.location))
        if job:  # a copy is as quick to read again as to keep
            _just_rendered.put(result.digest, content)
        return result

    try:
        return cache.get(file.version and (file.version, job), compute)
    except Unreadable as fault:
        return Rendered(fault=str(fault), fault_line=fault.line)
    except OSError as error:
        return Rendered(fault=error.strerror or "cannot be read")


def content_of(location: str, job: Job | None, expected: str) -> bytes:
    """`expected` is the digest that the build was made with."""
    if (content := _just_rendered.get(expected)) is not None:
        return content
    with suppress(Unreadable, FileNotFoundError):
        content = read_bytes(location)
        content = render_content(job, content)[1] if job else content
        if digest(content) == expected:
            return content
    raise AiwgError(f"{location} changed during this run", "run the command again")


def render_content(job: Job | None, source: bytes) -> tuple[Rendered, bytes]:
    """Raises Unreadable."""
    from aiwg_omp.render.resource import copy, render  # a warm run needs no YAML parser

    content, notes, tokens = render(job, source) if job else copy(source)
    # A checkout with other line endings must give the same receipt.
    original = source.replace(b"\r\n", b"\n") if job and b"\r" in source else source
    source_digest = digest(original)
    content_digest = source_digest if content == original else digest(content)
    return Rendered(content_digest, source_digest, tuple(notes), tokens, len(content)), content
