"""The files that the resources become, each with the receipt that it would get."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from aiwg_omp.build.jobs import Part, Work, job_for, parts_of
from aiwg_omp.build.plugin_files import module_boundary, packages_needed, referred_digests
from aiwg_omp.build.references import Resolver
from aiwg_omp.build.select import Resources
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.model import SourceChoice
from aiwg_omp.deploy.contents import Contents, Deployed
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.wanted.contribution import Contribution, combined
from aiwg_omp.diagnostics import CODES, Diagnostic
from aiwg_omp.errors import Unreadable
from aiwg_omp.omp.kinds import AGENT, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import PROVIDER, Receipt
from aiwg_omp.render.cached import Rendered, Renderer, render_content
from aiwg_omp.render.job import Models
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.git.checkout import past_versions
from aiwg_omp.system.progress import tracked

_ORIGIN = ("bundle", "source", "transformation")


class Files(NamedTuple):
    wanted: dict[str, Wanted]  # by path
    resources: list[Deployed]
    broken: list[tuple[Card, str]]  # resources that gave no files, each with the cause
    diagnostics: list[Diagnostic]


def render_files(work: Sequence[Work], chosen: Chosen, renderer: Renderer, scope: Scope) -> Files:
    files = Files(wanted={}, resources=[], broken=[], diagnostics=[])
    renderer.render_ahead((p.file, p.job) for each in work for p in each.parts if p.job)
    for card, name, parts, _ in tracked(work, "rendering"):
        results = [(part, renderer.rendered(part.file, part.job)) for part in parts]
        if faults := [_fault(card, part, result) for part, result in results if result.fault]:
            files.broken.append((card, faults[0]))
            continue
        place = f"{scope.folders[card.id.kind]}/{name}"
        main, tokens = parts[0], sum(result.tokens for _, result in results)
        is_hidden = main.job is not None and main.job.hidden
        files.resources.append(Deployed(card, name, place + main.tail, tokens, is_hidden))
        choice = chosen.choices.get(card.id.source) or SourceChoice(card.id.source)
        for part, result in results:
            files.wanted[place + part.tail] = Wanted(
                _receipt(card, part, result),
                partial(renderer.content, part.file, part.job, result.digest),
                partial(_past_renders, choice, card, part),
                result.size,
            )
            subject = f"{card.id.kind}/{name}{'' if part.file is card.resource.file else part.tail}"
            files.diagnostics.extend(Diagnostic(code, subject, text) for code, text in result.notes)
        if card.kind is SKILL and card.folder is not None and len(parts) > 1:
            owner, own, catalog = card.owner, card.resource.files, chosen.catalog
            receipt = {key: files.wanted[place + main.tail].receipt[key] for key in _ORIGIN}
            files.wanted.update(module_boundary(owner, card.folder, own, place, receipt, catalog))
            near = (
                file
                for inner, file in card.resource.support
                if "/" not in inner.removeprefix("scripts/")
            )
            files.diagnostics.extend(packages_needed(f"{SKILL.name}/{name}", owner, near, catalog))
    return files


def with_shared_agents(files: Contribution, scope: Scope) -> Contribution:
    """Each agent again, in the folder that OMP 18 reads."""
    if not scope.shared_agents:
        return files
    own, tag = f"{scope.folders[AGENT.name]}/", scope.tag_in(scope.shared_agents)
    places = {
        path: f"{scope.shared_agents}/{path.removeprefix(own)}"
        for path in (*files.wanted, *files.held)
        if path.startswith(own)
    }
    wanted = {
        places[path]: each._replace(receipt={**each.receipt, "profile": tag})
        for path, each in files.wanted.items()
        if path in places
    }
    return combined(files, Contribution(wanted, [], {places[p] for p in files.held & set(places)}))


def contents_of(resources: Resources, files: Files, resolver: Resolver) -> Contents:
    bundles = {
        owner.name: (owner.name, *owner.bundle.names) for owner in resources.selection.owners
    }
    return Contents(
        files.resources, bundles, resources.skills_not_copied, resources.in_place, resolver
    )


def fingerprint(renderer: Renderer, models: Models, resolver: Resolver, card: Card) -> object:
    """Two resources with one text still differ if each needs other agents or files."""
    cards = list(resolver.directory.needed_by(card))
    own, *needed = (_digests(renderer, models, each) for each in cards)
    return own and (own, *needed, *(referred_digests(each, resolver, renderer) for each in cards))


def _digests(renderer: Renderer, models: Models, card: Card) -> object:
    """Namesakes are compared as they would deploy: a key that OMP never sees is no difference."""
    if card.facts.fault:
        return None
    parts = parts_of(card, job_for(card, card.id.name, models))
    results = [(part, renderer.rendered(part.file, part.job)) for part in parts]
    if any(result.fault for _, result in results):
        return None
    return tuple((part.tail, result.digest, part.file.executable) for part, result in results)


def _fault(card: Card, part: Part, result: Rendered) -> str:
    return result.fault if part.file is card.resource.file else f"{part.file.path}: {result.fault}"


def _receipt(card: Card, part: Part, result: Rendered) -> Receipt:
    receipt: dict[str, Any] = {
        "bundle": card.owner.name,
        "hash": result.digest,
        "provider": PROVIDER,
        "source": part.file.path,
        "sourceHash": result.source_digest,
        "transformation": card.kind.transformation,
    }
    if result.notes:
        receipt["diagnostics"] = [
            f"{code}: {text}" if text else code for code, text in result.notes
        ]
        if any(CODES[code].severity != "note" for code, _ in result.notes):
            receipt["degraded"] = True
    if part.file.executable and (part.job is None or part.job.is_support):
        receipt["executable"] = True
    return receipt


def _past_renders(choice: SourceChoice, card: Card, part: Part) -> Iterator[bytes]:
    # The model roles may have been set since, too.
    jobs = [part.job, part.job._replace(models=())] if part.job else [None]
    for content in past_versions(choice, card.owner.source.root, part.file.path):
        for job in jobs:
            with suppress(Unreadable):
                yield render_content(job, content)[1]
