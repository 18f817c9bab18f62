"""The files that one resource becomes, each with the receipt that it would get."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.wanted.names import Candidate
from aiwg_omp.diagnostics import CODES, Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import PROVIDER, Receipt
from aiwg_omp.render.cached import Rendered, Renderer
from aiwg_omp.sources.model import SourceFile, Unreadable

TRANSFORMATIONS = {
    "agent": "omp-agents",
    "prompt": "omp-prompts",
    "rule": "omp-rules",
    "skill": "omp-skill",
    "extension": "omp-extension",
}

Part = tuple[str, SourceFile, Rendered]  # what follows the resource's name in its path


def parts_of(candidate: Candidate, renderer: Renderer) -> list[Part]:
    _, resource, rendered, new_name = candidate
    parts = [(f"/{inner}", file, renderer.copied(file)) for inner, file in resource.support]
    if resource.kind == "extension" and parts:
        return parts
    tail = {"skill": "/SKILL.md", "extension": resource.file.path[-3:]}.get(resource.kind, ".md")
    main = renderer.rendered(resource, new_name) if new_name else rendered
    return [(tail, resource.file, main), *parts]


def fingerprint(candidate: Candidate, renderer: Renderer) -> object:
    if candidate.rendered.fault:
        return candidate.origin
    return tuple((tail, r.digest, f.executable) for tail, f, r in parts_of(candidate, renderer))


def files_of(
    candidate: Candidate, parts: Iterable[Part], renderer: Renderer, scope: Scope
) -> tuple[dict[str, Wanted], list[Diagnostic]]:
    resource = candidate.resource
    kind, name = resource.kind, candidate.new_name or candidate.rendered.name
    files, diagnostics = {}, []
    for tail, file, rendered in parts:
        receipt: dict[str, Any] = {
            "bundle": resource.bundle,
            "hash": rendered.digest,
            "provider": PROVIDER,
            "source": file.path,
            "sourceHash": rendered.source_digest,
            "transformation": TRANSFORMATIONS[kind],
        }
        if notes := rendered.notes:
            subject = f"{kind}/{name}{'' if file is resource.file else tail}"
            diagnostics += [Diagnostic(code, subject, detail) for code, detail in notes]
            receipt["diagnostics"] = [f"{c}: {detail}" if detail else c for c, detail in notes]
            if any(CODES[code].severity != "note" for code, _ in notes):
                receipt["degraded"] = True
        if file.executable and (kind == "extension" or file is not resource.file):
            receipt["executable"] = True
        if scope.tag and kind == "agent":
            receipt["profile"] = scope.tag
        content = partial(renderer.content, resource, candidate.new_name, file, rendered.digest)
        history = partial(_past_renders, candidate, file, renderer)
        files[f"{scope.folders[kind]}/{name}{tail}"] = Wanted(receipt, content, history)
    return files, diagnostics


def _past_renders(candidate: Candidate, file: SourceFile, renderer: Renderer) -> Iterator[bytes]:
    from aiwg_omp.render.cached import render_now
    from aiwg_omp.sources.git import past_versions

    selected, resource, _, new_name = candidate
    for content in past_versions(selected.choice, selected.source.root, file.path):
        if file is not resource.file or resource.kind == "extension":
            yield content
            continue
        # The model roles may have been set since, too.
        for models in (renderer.models, {}):
            with suppress(Unreadable):
                yield render_now(resource, content, models, new_name)[1]


def deployed_paths(candidate: Candidate, receipts: Mapping[str, Receipt]) -> list[str]:
    """What was deployed from this resource, or from below it if it is a refused link."""
    resource = candidate.resource
    source = resource.file.path
    if resource.kind == "skill" and source.lower().endswith("skill.md"):
        source = source.rpartition("/")[0]
    # AIWG's own receipts have an absolute source and no bundle.
    return [
        path
        for path, receipt in receipts.items()
        if receipt.get("bundle", resource.bundle) == resource.bundle
        and (not source or f"/{source}/" in f"/{receipt.get('source')}/")
    ]
