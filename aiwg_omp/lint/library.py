"""Lint: the build that would deploy a whole library into an empty project, seen by its author."""

import os
from typing import NamedTuple

from aiwg_omp.build.compile import compile_build, link
from aiwg_omp.build.model import Project
from aiwg_omp.choices.choose import choose
from aiwg_omp.choices.opening import Earlier, open_sources
from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import SourceChoice
from aiwg_omp.errors import AiwgError
from aiwg_omp.lint.checks import (
    dead_references,
    invalid_conditions,
    missing_programs,
    misspelled_models,
)
from aiwg_omp.lint.findings import Finding
from aiwg_omp.lint.placing import findings_in
from aiwg_omp.omp.scope import project_scope
from aiwg_omp.sources.layouts.manifests import InvalidManifest
from aiwg_omp.sources.layouts.marketplace import MARKETPLACE
from aiwg_omp.sources.opening import read_source
from aiwg_omp.system.cache import Cache


class Linted(NamedTuple):
    root: str
    resources: int
    findings: list[Finding]  # by path and line


def lint_library(folder: str) -> Linted:
    """It writes nothing and fetches nothing."""
    root = os.path.realpath(os.path.expanduser(folder))
    if not os.path.isdir(root):
        raise AiwgError(f"{folder} is not a folder", "name the library's folder on this machine")
    # A build only reads its project, so an empty one need not exist.
    nowhere = project_scope(os.path.join(os.sep, f"aiwg-lint-{os.urandom(8).hex()}"))
    cache = Cache(root, fresh=True)  # it is never saved
    try:
        source = read_source(SourceChoice(root), nowhere.base, cache)
    except InvalidManifest as error:
        code = "marketplace-invalid" if error.path == MARKETPLACE else "manifest-invalid"
        line = getattr(error.fault, "lineno", 1)
        return Linted(root, 0, [Finding(error.path, line, code, str(error.fault))])
    # A marketplace's entry may point to another repository, or to nothing.
    pointers = {
        bundle.name: each
        for bundle in source.bundles
        for each in bundle.diagnostics
        if each.code == "plugin-elsewhere"
    }
    broken = [pointers[b.name] for b in source.bundles if b.name in pointers and not b.remote]
    bundles = [bundle.name for bundle in source.bundles if bundle.name not in pointers]
    if not bundles:
        return Linted(root, 0, sorted(findings_in([*broken, *source.diagnostics], source)))
    request = Request(
        may_start=True,
        sources=[root],
        bundles=bundles,
        skills="listed",
        on_collision="prefix",
        allow_extensions=True,
        allow_hooks=True,
        allow_mcp=True,
        fetch_plugins=False,
    )
    chosen = choose(None, request, open_sources(None, request, Earlier(), nowhere, cache))
    linked = link(chosen, Project(nowhere))
    build = compile_build(linked, chosen, Project(nowhere))
    deployed = {each.label for each in build.resources}
    resources = [
        each.card
        for each in linked.named
        if each.card.id.source == source.location and each.label in deployed
    ]
    own = [
        *dead_references(resources, linked.resolver),
        *misspelled_models(resources),
        *invalid_conditions(resources),
        *(each for o in chosen.catalog.owners_in(source.location) for each in missing_programs(o)),
    ]
    findings = set(findings_in([*broken, *build.diagnostics], source))
    reported = {(each.path, each.detail) for each in findings}
    findings.update(each for each in own if (each.path, each.detail) not in reported)
    return Linted(root, len(resources), sorted(findings))
