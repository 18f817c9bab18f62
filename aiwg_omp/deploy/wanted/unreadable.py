"""What could not be read is not "no longer wanted": its deployed files stay as they are."""

import os
from collections.abc import Iterator, Mapping, Sequence

from aiwg_omp.deploy.found.survey import Survey
from aiwg_omp.deploy.wanted.bundles import Selection
from aiwg_omp.deploy.wanted.files import deployed_paths
from aiwg_omp.deploy.wanted.names import Candidate
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.receipts.manifest import Receipt

Held = Iterator[tuple[Diagnostic, list[str]]]


def unreadable(broken: Sequence[tuple[Candidate, str]], receipts: Mapping[str, Receipt]) -> Held:
    for candidate, fault in broken:
        code = "refused" if candidate.resource.refusal else "unreadable"
        yield Diagnostic(code, candidate.origin, fault), deployed_paths(candidate, receipts)


def vanished(selection: Selection, unwanted: Mapping[str, Receipt], survey: Survey) -> Held:
    """Whole bundles that are gone, and files that a broken header or manifest has hidden."""
    by_bundle: dict[str, list[str]] = {}
    for path in sorted(unwanted):
        by_bundle.setdefault(unwanted[path].get("bundle", ""), []).append(path)
    for name in selection.missing:
        yield Diagnostic("bundle-missing", name), by_bundle.get(name, [])

    for source, _, bundle, _ in selection.bundles:
        paths = [path for path in by_bundle.get(bundle.name, ()) if path in survey.disk]
        if paths and not bundle.resources:
            yield Diagnostic("bundle-missing", bundle.name), paths
        elif paths:
            known = {
                file.path
                for each in source.bundles
                for resource in each.resources
                for file in resource.files
            }
            for path in paths:
                origin = unwanted[path].get("source", "")
                # The support files of a skill that is gone go with it.
                is_main = origin.endswith(".md") and _is_main_file(path, survey)
                if is_main and origin not in known and os.path.lexists(f"{source.root}/{origin}"):
                    folder = path.removesuffix("SKILL.md")
                    held = [each for each in paths if each.startswith(folder)]
                    yield Diagnostic("unrecognised", f"{source.location}/{origin}"), held


def _is_main_file(path: str, survey: Survey) -> bool:
    folder = path.removesuffix("/SKILL.md").rpartition("/")[0]
    return folder in survey.scope.folders.values()
