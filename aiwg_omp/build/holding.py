"""An entry whose origin cannot be read is not "no longer wanted". It stays as it is."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.build.jobs import Broken, ResourceOutputs
from aiwg_omp.build.model import Build, Origin, Project
from aiwg_omp.build.select import Selected, excluding
from aiwg_omp.choices.bundles import Selection
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.code_kinds import EXTENSIONS, SERVERS
from aiwg_omp.config.model import OWN, Config
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.paths import label_at, server_name
from aiwg_omp.sources.model import Owner
from aiwg_omp.system import inputs

Origins = Mapping[str, Origin]  # by deployed path


class Problem(NamedTuple):
    diagnostic: Diagnostic
    paths: Sequence[str]  # the deployed files that stay because of it


def held_outputs(
    selected: Selected,
    rendered: ResourceOutputs,
    wanted: Collection[str],
    chosen: Chosen,
    project: Project,
) -> Build:
    """The errors, and the deployed paths that stay because of them."""
    origins, scope = project.origins, project.scope
    unwanted = {path: origins[path] for path in sorted(origins) if path not in wanted}
    problems = [
        *_broken(selected, rendered.broken, chosen.config, origins),
        *_vanished(selected.selection, unwanted, scope),
    ]
    held = {path for problem in problems for path in problem.paths}
    held.update(
        path
        for path in selected.failed.paths(project)
        if _has_consent(path, origins[path], chosen, scope)
    )
    # A text that stays still needs the files that it refers to.
    bundles = {origins[path].bundle for path in held}
    held.update(
        path
        for path, origin in unwanted.items()
        if path.startswith(f"{scope.plugin_files}/") and origin.bundle in bundles
    )
    return Build({}, [problem.diagnostic for problem in problems], frozenset(held))


def _has_consent(path: str, origin: Origin, chosen: Chosen, scope: Scope) -> bool:
    """Consent can be taken back while the code cannot be read."""
    if server_name(scope, path) is not None:
        kind = SERVERS
    elif path.startswith(f"{scope.folders[EXTENSION.name]}/"):
        kind = EXTENSIONS
    else:
        return True
    return any(kind.is_allowed(choice, origin.bundle) for choice in chosen.choices.values())


def _broken(
    selected: Selected, not_rendered: Sequence[Broken], config: Config, origins: Origins
) -> Iterator[Problem]:
    wanted = {card.id for card in selected.wanted}
    broken = [
        Broken(card, card.facts.fault, card.resource.file.path, card.facts.fault_line)
        for card in selected.offered
        if card.facts.fault and not excluding(config, card)
    ]
    broken += not_rendered
    by_name = _by_name_in_source(origins) if broken else {}
    for card, fault, file, line in broken:
        near = {path for own in card.paths for path in by_name.get(own.rpartition("/")[2], ())}
        paths = [p for p in sorted(near) if card.is_origin_of(origins[p].bundle, origins[p].source)]
        # An `only` pattern may have matched the name in the header that is now broken.
        if paths or card.id in wanted:
            code = "refused" if card.resource.refusal else "unreadable"
            yield Problem(Diagnostic(code, card.origin, fault, (), file, line), paths)


def _by_name_in_source(origins: Origins) -> dict[str, list[str]]:
    """The deployed paths, under each name on the way to their origin. The source's top is ""."""
    by_name: dict[str, list[str]] = {}
    for path, origin in origins.items():
        for name in ("", *origin.source.split("/")):
            by_name.setdefault(name, []).append(path)
    return by_name


def _vanished(selection: Selection, unwanted: Origins, scope: Scope) -> Iterator[Problem]:
    for name, siblings in selection.missing.items():
        paths = [path for path, each in unwanted.items() if each.bundle.rpartition("/")[2] == name]
        if not paths:  # then it may be a misspelling of a bundle that is deployed
            paths = [p for p, each in unwanted.items() if any(_is_from(o, each) for o in siblings)]
        yield Problem(Diagnostic("bundle-missing", name), paths)
    for owner in selection.owners:
        its_own = {
            path: origin
            for path, origin in unwanted.items()
            if origin.is_on_disk
            and _is_from(owner, origin)
            and not owner.source.leaves_out(origin.source)
        }
        # The project's own folders may well become empty.
        if its_own and owner.bundle.is_empty and owner.source.location != OWN:
            yield Problem(Diagnostic("bundle-missing", owner.name), list(its_own))
        elif its_own:
            yield from _unrecognised(owner, its_own, scope)


def _is_from(owner: Owner, origin: Origin) -> bool:
    return origin.bundle.rpartition("/")[2] == owner.bundle.name and owner.answers_to(origin.bundle)


def _unrecognised(owner: Owner, unwanted: Origins, scope: Scope) -> Iterator[Problem]:
    """Files that are still in the source, where a broken header or manifest now hides them."""
    source = owner.source
    known = {
        file.path
        for bundle in source.bundles
        for resource in bundle.resources
        for file in resource.files
    }
    for path, origin in unwanted.items():
        is_main = path.startswith(f"{scope.folders[EXTENSION.name]}/") or label_at(path, scope)
        is_unknown = is_main and origin.source not in known
        if is_unknown and inputs.exists(f"{source.root}/{origin.source}"):
            folder = path.removesuffix(SKILL.main_file)  # a skill's support files stay with it
            paths = [each for each in unwanted if each == path or each.startswith(f"{folder}/")]
            yield Problem(Diagnostic("unrecognised", f"{source.location}/{origin.source}"), paths)
