"""Sources, receipts and disk in; a plan out. Nothing here writes to the deployment."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import Config
from aiwg_omp.config.model_roles import model_roles
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.found.namesakes import shadowed_paths
from aiwg_omp.deploy.found.observe import Observer, fold
from aiwg_omp.deploy.found.survey import Survey, survey_scope
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import Edit, Plan, git_conflicts, server_paths, steps_for
from aiwg_omp.deploy.wanted.bundles import Selection, bundles_with, select_bundles
from aiwg_omp.deploy.wanted.choices import Opened, Request, choose
from aiwg_omp.deploy.wanted.files import deployed_paths, files_of, fingerprint, parts_of
from aiwg_omp.deploy.wanted.generated import context_files, extension_files, root_context
from aiwg_omp.deploy.wanted.names import Candidate, settle_names
from aiwg_omp.deploy.wanted.resources import Picked, pick_resources
from aiwg_omp.deploy.wanted.unreadable import unreadable, vanished
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import Receipt
from aiwg_omp.render.cached import Renderer
from aiwg_omp.system.cache import Cache


class NotDeployed(AiwgError):
    pass


class Resources(NamedTuple):
    wanted: dict[str, Wanted]
    held: set[str]  # deployed from something that cannot be read now
    counts: Counter[str]
    plain_names: dict[str, str]
    diagnostics: list[Diagnostic]


def plan_deployment(
    scope: Scope, request: Request, cache: Cache, *, join_conflicts: bool = False
) -> Plan:
    survey = survey_scope(scope, join_conflicts=join_conflicts)
    observer = Observer(survey)
    stored, text = read_config(scope, cache)
    if stored is None:
        _require_start(survey, request)
    config, opened, notes = choose(stored, request, scope, cache)
    selection = select_bundles(opened, config.utils)
    renderer = Renderer(cache, model_roles(scope, config))
    picked = pick_resources(selection.bundles, config, renderer, cache)
    unused = _check_patterns(config, request, picked, opened)
    resources = _resources(picked, selection, config, renderer, survey)

    config = config._replace(plain_names=resources.plain_names)
    bundles = {s.bundle.name: s.bundle.names for s in selection.bundles}
    wanted = resources.wanted | extension_files(scope, config, cache)
    diagnostics = [*resources.diagnostics, *unused]
    if scope.is_project:
        config = config._replace(root_context=root_context(observer, config.root_context))
        context, hidden = context_files(observer, config.root_context)
        wanted |= context
        diagnostics += hidden

    edit = None
    if config != stored:
        from aiwg_omp.config.writing import config_bytes

        new_text = config_bytes(scope, text, stored, config, cache)
        edit = Edit(config_path(scope), text, new_text)
    among = survey.paths - server_paths(survey)  # `aiwg mcp` decides about those
    shadows = shadowed_paths(survey, wanted, cache)
    steps = steps_for(observer, wanted, among, held=resources.held, shadows=shadows)
    diagnostics += git_conflicts(observer, steps)
    return Plan(
        observer,
        steps,
        edit,
        tuple(diagnostics),
        tuple(notes),
        resources.counts,
        len(picked.undeployed_skills),
        bundles,
    )


def _require_start(survey: Survey, request: Request) -> None:
    scope = survey.scope
    deploy = f"aiwg deploy omp{'' if scope.is_project else ' --scope user'}"
    if survey.receipts.keys() - server_paths(survey) and not request.sources:
        raise AiwgError(
            f"{scope.show(config_path(scope))} is missing, so the sources of the deployed files "
            "are unknown",
            f"name them with `{deploy} --source PATH`, or run `aiwg remove omp`",
        )
    if not request.may_start:
        where = scope.base if scope.is_project else scope.show(scope.home)
        other = "; --scope user means your OMP profile instead" * scope.is_project
        raise NotDeployed(f"nothing is deployed in {where}", f"run `{deploy}`{other}")


def _check_patterns(
    config: Config, request: Request, picked: Picked, opened: Opened
) -> list[Diagnostic]:
    """A pattern typed now must match. One that was recorded may have outlived its resource."""
    for option, patterns in (("--only", request.only), ("--exclude", request.exclude)):
        for pattern in patterns:
            if pattern not in picked.matched:
                hint = near_names(pattern.rpartition("/")[2], picked.names)
                if holders := [b.name for _, s in opened for b in bundles_with([pattern], s)]:
                    hint = f"the bundle {holders[0]} has it: name that bundle too"
                raise AiwgError(f"{option} {pattern} matches nothing in the chosen bundles", hint)
    only = [pattern for choice in config.sources for pattern in choice.only]
    unused = [pattern for pattern in dict.fromkeys(only) if pattern not in picked.matched]
    return [Diagnostic("choice-unused", f"only: {pattern}") for pattern in unused]


def _resources(
    picked: Picked, selection: Selection, config: Config, renderer: Renderer, survey: Survey
) -> Resources:
    receipts: Mapping[str, Receipt] = {
        **{path: claims[-1] for path, claims in survey.claims.items() if claims},
        **survey.receipts,
    }

    def keeps_plain_name(candidate: Candidate) -> bool:
        place = f"{survey.scope.folders[candidate.resource.kind]}/{candidate.rendered.name}"
        plain = {
            path: receipts[path]
            for path in (f"{place}.md", f"{place}/SKILL.md")
            if path in receipts
        }
        return bool(deployed_paths(candidate, plain))

    # A broken resource keeps its place in a settled clash, so that no name moves meanwhile.
    waiting = [each for each in picked.broken if fold(each.label) in config.plain_names]
    settled = settle_names(
        [*picked.candidates, *waiting], config, lambda c: fingerprint(c, renderer), keeps_plain_name
    )
    resources = Resources({}, set(), Counter(), settled.plain_names, [])
    broken = [(each, each.rendered.fault) for each in picked.broken]
    for candidate in (each for each in settled.candidates if not each.rendered.fault):
        parts = parts_of(candidate, renderer)
        if faults := [f"{file.path}: {r.fault}" for _, file, r in parts if r.fault]:
            broken.append((candidate, faults[0]))
            continue
        files, diagnostics = files_of(candidate, parts, renderer, survey.scope)
        resources.wanted.update(files)
        resources.diagnostics.extend(diagnostics)
        resources.counts[candidate.resource.kind] += 1

    broken += [(c, c.rendered.fault) for c in picked.unnamed if deployed_paths(c, receipts)]
    unwanted = {path: receipts[path] for path in receipts.keys() - resources.wanted.keys()}
    for problem, paths in (*unreadable(broken, receipts), *vanished(selection, unwanted, survey)):
        resources.diagnostics.append(problem)
        resources.held.update(paths)
    resources.diagnostics.extend(
        [*settled.diagnostics, *picked.diagnostics, *selection.diagnostics]
    )
    resources.diagnostics.extend(d for each in selection.bundles for d in each.bundle.diagnostics)
    return resources
