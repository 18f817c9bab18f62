"""Lint: the plan that would deploy a whole library into an empty project, seen by its author."""

import os
from typing import NamedTuple

from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import SourceChoice
from aiwg_omp.deploy.pipeline import plan_deployment
from aiwg_omp.errors import AiwgError
from aiwg_omp.lint.checks import (
    dead_references,
    invalid_conditions,
    missing_programs,
    misspelled_models,
)
from aiwg_omp.lint.findings import Finding
from aiwg_omp.lint.placing import files_by_subject, findings_in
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
    # A plan only reads its project, so an empty one need not exist.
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
        return Linted(root, 0, sorted(findings_in([*broken, *source.diagnostics], source, {})))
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
    plan = plan_deployment(nowhere, request, cache)
    resources = [each for each in plan.contents.resources if each.card.id.source == source.location]
    resolver = plan.contents.resolver
    assert resolver
    own = [*dead_references(resources, resolver), *misspelled_models(resources)]
    own += [
        each for o in resolver.catalog.owners_in(source.location) for each in missing_programs(o)
    ]
    own += invalid_conditions(resources)
    findings = {*findings_in([*broken, *plan.diagnostics], source, files_by_subject(plan, source))}
    reported = {(each.path, each.detail) for each in findings}
    findings.update(each for each in own if (each.path, each.detail) not in reported)
    return Linted(root, len(resources), sorted(findings))
