"""Add what a command asks for to the choices that the config remembers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from aiwg_omp.config.model import LOCAL, Config
from aiwg_omp.deploy.wanted.bundles import find_bundles, sources_with
from aiwg_omp.deploy.wanted.only import apply_only
from aiwg_omp.deploy.wanted.removing import remove_bundles
from aiwg_omp.deploy.wanted.request import Request as Request
from aiwg_omp.deploy.wanted.sources import Choices, Opened
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.sources.catalog import Catalog


class Chosen(NamedTuple):
    config: Config
    choices: Choices  # the config's sources, and the project's own bundles
    catalog: Catalog
    notes: Sequence[str]


def choose(stored: Config | None, request: Request, opened: Opened) -> Chosen:
    config = stored or Config()
    utils = config.utils if request.utils is None else request.utils
    words = [word for word in request.remove if word not in opened.removed]
    before, catalog = remove_bundles(opened.choices, opened.catalog, words, utils)
    choices, named = _add_bundles(before, catalog, request.bundles, opened)
    aimed = [*opened.given, *named]  # the sources that the command is about
    choices, notes = apply_only(before, choices, catalog, request, aimed, utils)
    if request.allow_extensions is not None:
        choices = _changed(choices, aimed, allow_extensions=request.allow_extensions)

    policy = {**config.policy, "mode": request.policy} if request.policy else config.policy
    still_excluded = [pattern for pattern in config.exclude if pattern not in request.only]
    config = config._replace(
        sources=tuple(c for c in choices.values() if c.source != LOCAL or c.bundles or c.without),
        prefer=_preferred(choices, catalog, request, config.prefer),
        exclude=_unique([*still_excluded, *request.exclude]),
        copy_all=config.copy_all if request.copy_all is None else request.copy_all,
        utils=utils,
        on_collision=request.on_collision or config.on_collision,
        models_config=_with_models(config.models_config, request.models),
        policy=policy,
    )
    return Chosen(config, choices, catalog, [*opened.notes, *notes])


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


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
            added.setdefault(location, []).extend(owner.bundle.name for owner in owners)

    result = {}
    for location, choice in choices.items():
        names = added.get(location, [])
        if not names and location in opened.new:
            names = [owner.bundle.name for owner in find_bundles(catalog.owners_in(location), "*")]
        result[location] = choice._replace(
            bundles=_unique([*choice.bundles, *names]),
            without=tuple(name for name in choice.without if name not in names),
        )
    return result, list(added)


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
