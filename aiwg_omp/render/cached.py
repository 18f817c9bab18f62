"""Render each source file once. The cache keeps digests; bytes are made again when needed."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.model import Resource, SourceFile, Unreadable
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import digest, read_bytes
from aiwg_omp.system.progress import tracked
from aiwg_omp.system.spool import Spool

MEMORY_BYTES = 12 * 2**20
WORTH_SHARING = 200  # resources; for fewer, a second process costs more than it saves


class Rendered(NamedTuple):
    name: str
    kernel: bool
    digest: str
    source_digest: str
    notes: list[tuple[str, str]]
    fault: str = ""


def _as_made(rendered: tuple[object, ...], content: bytes) -> tuple[Rendered, bytes]:
    return Rendered._make(rendered), content


def render_now(
    resource: Resource, source: bytes, models: Mapping[str, list[str]], name: str
) -> tuple[Rendered, bytes]:
    from aiwg_omp.render.job import Job
    from aiwg_omp.render.resource import render
    from aiwg_omp.sources.markdown.document import parse_document, resource_name
    from aiwg_omp.sources.tree import name_fault

    path = resource.file.path
    document = parse_document(source, resource.kind, path)
    own_name = resource_name(resource, document)
    name = name or own_name
    if fault := name_fault(name):
        raise Unreadable(fault)
    roles = tuple((word, tuple(ids)) for word, ids in models.items())
    job = Job(resource.kind, resource.dialect, path, resource.stem, name, name != own_name)
    content, notes = render(job._replace(models=roles), source)
    source_digest = digest(source.replace(b"\r\n", b"\n"))
    kernel = bool(document.flag("kernel"))
    return Rendered(name, kernel, digest(content), source_digest, notes), content


class Renderer:
    def __init__(self, cache: Cache, models: Mapping[str, list[str]]) -> None:
        self._cache = cache
        self.models = models
        self._models_key = repr(sorted(models.items()))
        self._spool = Spool(MEMORY_BYTES)

    def rendered(self, resource: Resource, name: str = "") -> Rendered:
        """What the main file becomes, under `name` if it is not to have its own."""
        kind, file = resource.kind, resource.file
        if resource.refusal:
            return Rendered(resource.stem, False, "", "", [], resource.refusal)
        if kind == "extension":
            return self.copied(file)._replace(name=name or resource.stem)
        key = self._key(resource, name)
        return self._cached(key, resource.stem, lambda: self._render(resource, name))

    def render_ahead(self, resources: Sequence[Resource]) -> None:
        """Fill the cache on two cores, if there is enough to render."""
        new = [
            r
            for r in resources
            if r.kind != "extension" and r.file.stamp and self._key(r) not in self._cache
        ]
        if len(new) < WORTH_SHARING:
            return
        import aiwg_omp.render.resource  # noqa: F401 (once, for both processes)
        from aiwg_omp.system.cores import can_fork, with_help

        def attempt(resource: Resource) -> tuple[tuple[object, ...], bytes] | None:
            with suppress(Unreadable, OSError):  # it fails again, with its cause, when asked for
                rendered, content = self._render(resource, "")
                return tuple(rendered), content
            return None

        def own_half() -> None:
            for resource in tracked(new[::2], "rendering"):
                self.rendered(resource)

        for resource, made in with_help(attempt, new[1::2], own_half) if can_fork() else ():
            if made:
                self._cached(self._key(resource), resource.stem, partial(_as_made, *made))

    def _key(self, resource: Resource, name: str = "") -> object:
        kind, file = resource.kind, resource.file
        options = self._models_key if kind == "agent" else ""
        return file.stamp and (file.location, file.stamp, kind, resource.stem, name, options)

    def copied(self, file: SourceFile) -> Rendered:
        key = file.stamp and (file.location, file.stamp)
        return self._cached(key, "", lambda: self._copy(file))

    def content(self, resource: Resource, name: str, file: SourceFile, expected: str) -> bytes:
        if (content := self._spool.get(expected)) is not None:
            return content
        is_main = file is resource.file and resource.kind != "extension"
        try:
            rendered, content = self._render(resource, name) if is_main else self._copy(file)
            if rendered.digest == expected:
                return content
        except (Unreadable, FileNotFoundError):
            pass
        raise AiwgError(f"{file.location} changed during this run", "run the command again")

    def _cached(
        self, key: object, stem: str, make: Callable[[], tuple[Rendered, bytes]]
    ) -> Rendered:
        def compute() -> tuple[object, ...]:
            rendered, content = make()
            self._spool.put(rendered.digest, content)
            return tuple(rendered)

        try:
            return Rendered._make(self._cache.get(key, compute))
        except Unreadable as fault:
            return Rendered(stem, False, "", "", [], str(fault))
        except OSError as error:
            return Rendered(stem, False, "", "", [], error.strerror or "cannot be read")

    def _render(self, resource: Resource, name: str) -> tuple[Rendered, bytes]:
        return render_now(resource, read_bytes(resource.file.location), self.models, name)

    def _copy(self, file: SourceFile) -> tuple[Rendered, bytes]:
        from aiwg_omp.render.checks import hidden_characters

        content = read_bytes(file.location)
        key = digest(content)
        return Rendered("", False, key, key, hidden_characters(content)), content
