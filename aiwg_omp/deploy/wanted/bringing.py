"""Bring along the files that texts refer to, and those that their Markdown refers to in turn."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from aiwg_omp.deploy.wanted.contribution import Contribution, combined
from aiwg_omp.deploy.wanted.jobs import Work, job_for
from aiwg_omp.deploy.wanted.names import Names
from aiwg_omp.deploy.wanted.plugin_files import deployed_path, wanted_files
from aiwg_omp.deploy.wanted.references import Resolver, dead_references
from aiwg_omp.deploy.wanted.targets import Text
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.render.cached import Renderer
from aiwg_omp.render.job import Job
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.conventions import PROJECT_FILES
from aiwg_omp.sources.other_files import Gathered


class Brought(NamedTuple):
    """By path in the source."""

    files: dict[str, Gathered]
    jobs: dict[str, Job]  # for those whose references change
    diagnostics: list[Diagnostic]


def referred_files(work: Sequence[Work], resolver: Resolver, renderer: Renderer) -> Contribution:
    by_owner: dict[str, list[Work]] = {}
    for each in work:
        if each.brings:
            by_owner.setdefault(each.card.owner.name, []).append(each)
    parts = []
    for group in by_owner.values():
        card = group[0].card
        brought = _bring(card, {path for each in group for path in each.brings}, resolver)
        files = wanted_files(
            card.owner, brought.files.values(), brought.jobs, renderer, resolver.scope
        )
        parts.append(files._replace(diagnostics=[*brought.diagnostics, *files.diagnostics]))
    return combined(*parts)


def referred_digests(card: Card, resolver: Resolver, renderer: Renderer) -> object:
    """Equal for namesakes that refer to files with the same bytes."""
    names = Names({card.id: card.id.name}, {}, {}, [])
    alone = Resolver(resolver.catalog, resolver.directory, resolver.scope, names)
    paths = [path for each in alone.resolve_resource(card).values() for path in each.brings]
    files = _bring(card, paths, alone).files.values()
    digests = (
        (posixpath.basename(file.path), fault or renderer.rendered(file, None).digest)
        for file, fault in files
    )
    return tuple(sorted(digests))


def _bring(card: Card, paths: Iterable[str], resolver: Resolver) -> Brought:
    """`card` speaks for its bundle."""
    owner, scope = card.owner, resolver.scope
    brought = Brought(files={}, jobs={}, diagnostics=[])
    asked: set[str] = set()
    read: set[str] = set()
    while new := set(paths) - asked:
        asked |= new
        paths = []
        for gathered in resolver.catalog.other_files(owner.source).gather(owner.bundle.root, new):
            file = gathered.file
            brought.files[file.path] = gathered
            # The links of a README or a changelog would bring the library's whole manual.
            is_about_plugin = posixpath.basename(file.path).partition(".")[0] in PROJECT_FILES
            if gathered.fault or file.path in read or is_about_plugin:
                continue
            read.add(file.path)
            text = Text(card, file.path, is_brought=True)
            mentions = resolver.catalog.mentions_in(card, file)
            if not mentions:
                continue
            resolved = resolver.resolve([(text, mentions)])[file.path]
            paths += resolved.brings
            subject = scope.show(deployed_path(scope, owner, file.path))
            brought.diagnostics.extend(dead_references(subject, [resolved]))
            if resolved.references:
                job = job_for(card, "", ())._replace(path=file.path, is_support=True)
                brought.jobs[file.path] = job._replace(references=resolved.references)
    return brought
