"""From the chosen bundles to the resources that are to be deployed."""

from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.bridge import BRIDGE_FILE, GUARD_FILES
from aiwg_omp.config.model import STARTER, Config, SourceChoice
from aiwg_omp.deploy.wanted.bundles import Selected, is_exact, matching
from aiwg_omp.deploy.wanted.names import Candidate
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.render.cached import Renderer
from aiwg_omp.sources.opening import read_source
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.progress import tracked

OUR_EXTENSIONS = frozenset(
    name.removesuffix(".ts") for name in (BRIDGE_FILE, *GUARD_FILES.values())
)


class Picked(NamedTuple):
    candidates: list[Candidate]
    broken: list[Candidate]
    unnamed: list[Candidate]  # broken too, so a filter may have missed the name in its header
    undeployed_skills: set[str]
    matched: set[str]  # the patterns that fit something
    names: list[str]  # of everything that a pattern could have named
    diagnostics: list[Diagnostic]


def pick_resources(
    bundles: Sequence[Selected], config: Config, renderer: Renderer, cache: Cache
) -> Picked:
    picked = Picked([], [], [], set(), set(), [], [])
    built_in: list[Candidate] = []
    if not any(each.source.location == STARTER for each in bundles):
        choice = SourceChoice(STARTER)
        starter = read_source(choice, "", cache)
        bundles = [*bundles, Selected(starter, choice, starter.bundles[0], asked=False)]

    pairs = [(each, resource) for each in bundles for resource in each.bundle.resources]
    renderer.render_ahead([resource for _, resource in pairs])
    for selected, resource in tracked(pairs, "reading"):
        candidate = Candidate(selected, resource, renderer.rendered(resource))
        from_starter = selected.source.location == STARTER
        always = from_starter and candidate.rendered.kernel
        if (always or selected.asked or not from_starter) and _is_wanted(
            candidate, config, picked, always
        ):
            into = picked.broken if candidate.rendered.fault else picked.candidates
            (built_in if always else into).append(candidate)

    taken = {candidate.label for candidate in picked.candidates}
    picked.candidates.extend(candidate for candidate in built_in if candidate.label not in taken)
    picked.undeployed_skills.difference_update(taken)
    return picked


def _is_wanted(candidate: Candidate, config: Config, picked: Picked, always: bool) -> bool:
    selected, resource, rendered, _ = candidate
    only = selected.choice.only
    picked.names.append(rendered.name)
    named: list[str] = []
    if only or config.exclude:
        place = (resource.bundle, resource.kind)
        names = (rendered.name, resource.stem)
        named = matching(only, *place, names)
        # A prefixed name counts only in full: `sdlc*` is not meant for all of that bundle.
        prefixed = [f"{resource.bundle}-{rendered.name}"]
        excluded = matching(config.exclude, *place, names)
        excluded += filter(is_exact, matching(config.exclude, *place, prefixed))
        picked.matched.update(named + excluded)
        if excluded and (pattern := next(filter(is_exact, named), None)):
            detail = f"exclude: {excluded[0]} wins"
            picked.diagnostics.append(Diagnostic("choice-unused", f"only: {pattern}", detail))
        if excluded:
            return False
        if only and not named and not always:
            if rendered.fault:
                picked.unnamed.append(candidate)
            return False
    if rendered.fault:
        return True
    if resource.kind == "extension":
        if resource.stem.lower() in OUR_EXTENSIONS:  # the source was itself deployed by aiwg
            return False
        if not selected.choice.allow_extensions:
            picked.diagnostics.append(Diagnostic("extension-skipped", candidate.label))
            return False
    if resource.kind == "skill" and not (
        rendered.kernel or config.copy_all or any(map(is_exact, named))
    ):
        picked.undeployed_skills.add(candidate.label)
        return False
    return True
