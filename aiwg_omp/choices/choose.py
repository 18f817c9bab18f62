"""Add what a command asks for to the choices that the config remembers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from aiwg_omp.choices.bundles import find_bundles, remove_bundles, sources_with
from aiwg_omp.choices.consent import spelled_out, with_consent
from aiwg_omp.choices.only import apply_only
from aiwg_omp.choices.opening import Choices, Opened
from aiwg_omp.choices.request import Request
from aiwg_omp.config.model import LOCAL, Config, SourceChoice
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.conventions import other_tools_in
from aiwg_omp.sources.model import Owner


class Chosen(NamedTuple):
    config: Config
    choices: Choices  # the config's sources, and the project's own bundles
    catalog: Catalog
    notes: Sequence[str]
    earlier_bundles: Sequence[str] = ()  # as the config had them before this command
    just_excluded: Sequence[str] = ()  # the patterns that this command adds


def choose(stored: Config | None, request: Request, opened: Opened) -> Chosen:
    config = stored or Config()
    utils = config.utils if request.utils is None else request.utils
    as_typed, request = request, request._replace(bundles=opened.to_add)
    before, catalog = remove_bundles(opened.choices, opened.catalog, opened.to_remove, utils)
    before = spelled_out(before, catalog, config.utils, opened.deployed)
    choices, named = _add_bundles(before, catalog, request.bundles, opened)
    aimed = [*opened.given, *named]  # the sources that the command is about
    choices, notes = apply_only(before, choices, catalog, request, aimed, utils)
    foreign = [location for location in opened.new if not _is_aiwgs(catalog, location)]
    if foreign:
        choices = _changed(choices, foreign, skills="auto")
    if request.skills is not None:
        choices = _changed(choices, aimed, skills=request.skills)
    choices = with_consent(choices, catalog, as_typed, aimed, utils)

    policy = config.policy._replace(mode=request.policy or config.policy.mode)
    still_excluded = [pattern for pattern in config.exclude if pattern not in request.only]
    config = config._replace(
        sources=_recorded(choices),
        prefer=_preferred(choices, catalog, request, config.prefer),
        exclude=_unique([*still_excluded, *request.exclude]),
        copy_all=config.copy_all if request.copy_all is None else request.copy_all,
        utils=utils,
        on_collision=request.on_collision or config.on_collision,
        models_config=_with_models(config.models_config, request.models),
        policy=policy,
    )
    notes = [*opened.notes, *notes, *_hosted_notes(opened, request)]
    earlier = [name for choice in stored.sources for name in choice.bundles] if stored else []
    return Chosen(config, choices, catalog, notes, earlier, request.exclude)


def with_choices(chosen: Chosen, choices: Choices) -> Chosen:
    config = chosen.config._replace(sources=_recorded(choices))
    return chosen._replace(config=config, choices=choices)


def _recorded(choices: Choices) -> tuple[SourceChoice, ...]:
    """The project's own bundles need no entry until something is chosen among them."""
    return tuple(c for c in choices.values() if c.source != LOCAL or c.bundles or c.without)


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _is_aiwgs(catalog: Catalog, location: str) -> bool:
    """AIWG's hundreds of skills are meant to be found with `discover`, not copied."""
    return any(owner.bundle.role != "plugin" for owner in catalog.owners_in(location))


def _changed(choices: Choices, aimed: Sequence[str], **values: Any) -> Choices:
    """A command that names no source is about all of them."""
    return {
        location: choice._replace(**values) if location in aimed or not aimed else choice
        for location, choice in choices.items()
    }


def _add_bundles(
    choices: Choices, catalog: Catalog, words: Sequence[str], opened: Opened
) -> tuple[Choices, list[str]]:
    """Also returns the sources that hold the named bundles."""
    added: dict[str, list[str]] = {}
    for word in words:
        found = sources_with(choices, catalog, word)
        found = {
            location: found[location] for location in found if location in opened.given
        } or found
        if len(found) > 1 and word not in ("all", "*"):
            places = " and ".join(found)
            raise AmbiguousError(f"`{word}` is a bundle of {places}", "say which with --source")
        for location, owners in found.items():
            _require_resources(word, owners)
            added.setdefault(location, []).extend(owner.bundle.name for owner in owners)

    result = {}
    for location, choice in choices.items():
        names = added.get(location, [])
        if not names and location in opened.new:
            names = [owner.bundle.name for owner in find_bundles(catalog.owners_in(location), "*")]
            _require_bundles(location, names, catalog)
        result[location] = choice._replace(
            bundles=_unique([*choice.bundles, *names]),
            without=tuple(name for name in choice.without if name not in names),
        )
    return result, list(added)


def _require_resources(word: str, owners: Sequence[Owner]) -> None:
    """Some entries of a marketplace name an npm package or a path on its author's machine."""
    diagnostics = [each for owner in owners for each in owner.bundle.diagnostics]
    place = next((each.detail for each in diagnostics if each.code == "plugin-elsewhere"), None)
    if len(owners) == 1 and place is not None:
        raise AiwgError(
            f"the plugin {word} is at {place or 'an unknown place'}, which git cannot fetch",
            "download it, and run `aiwg add` with its folder",
        )


def _require_bundles(location: str, names: Sequence[str], catalog: Catalog) -> None:
    if not names:
        hosted = [owner.name for owner in catalog.owners_in(location)]
        raise AiwgError(
            f"{location} only lists plugins that are hosted elsewhere",
            f"name those that you want after the source; {near_names('?', hosted)}",
        )


def _hosted_notes(opened: Opened, request: Request) -> Iterator[str]:
    for location in () if request.bundles else opened.new:
        if count := sum(bool(o.bundle.remote) for o in opened.catalog.owners_in(location)):
            yield (
                f"{location} lists {count} more, which are fetched when you name them. "
                "`aiwg list bundles` shows them."
            )


def _preferred(
    choices: Choices, catalog: Catalog, request: Request, recorded: Sequence[str]
) -> tuple[str, ...]:
    """The latest choice comes first. A name goes only when its bundle is removed."""
    typed = []
    for word in request.prefer:
        owners = [found[0] for found in sources_with(choices, catalog, word).values()]
        if len(owners) > 1:
            names = " or ".join(owner.name for owner in owners)
            raise AmbiguousError(f"--prefer {word} fits more than one source", f"say {names}")
        typed.append(owners[0].name)

    chosen = {name for choice in choices.values() for name in choice.bundles}
    known = [owner for location in choices for owner in catalog.owners_in(location)]
    kept = [word for word in recorded if word in chosen or find_bundles(known, word)]
    unknown = [word for word in recorded if word not in kept]
    if unknown and not request.remove:
        hint = near_names(unknown[0], [owner.name for owner in known])
        raise AiwgError(f"aiwg.yml prefers `{unknown[0]}`, which no source has", hint)
    return _unique([*typed, *kept])


def _with_models(models_config: Mapping[str, Any], models: Mapping[str, str]) -> Mapping[str, Any]:
    if not models:
        return models_config
    old = models_config.get("omp")
    return {**models_config, "omp": {**(old if isinstance(old, dict) else {}), **models}}


def own_notes(config: Config, request: Request, scope: Scope) -> list[str]:
    is_bare = request.may_start and not (request.sources or request.bundles)
    if not (is_bare and scope.is_project) or config.has_own_source:
        return []
    if not (tools := other_tools_in(scope.base)):
        return []
    return [f"OMP reads only a part of {', '.join(tools)}. `aiwg add .` brings the rest."]
