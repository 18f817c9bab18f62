"""Add what a command asks for to the choices that the config remembers."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from aiwg_omp.config.model import LOCAL, Config, SourceChoice
from aiwg_omp.deploy.wanted.bundles import bundles_with, find_bundles, is_exact, select_bundles
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.model import Bundle, Source
from aiwg_omp.sources.opening import (
    choose_source,
    default_source,
    is_git,
    is_same_source,
    read_source,
    source_root,
)
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import is_within

Opened = list[tuple[SourceChoice, Source]]


class Request(NamedTuple):
    """None and () leave a recorded choice as it is. The default is a plain refresh."""

    may_start: bool = False  # a first deploy is in order
    sources: Sequence[str] = ()
    bundles: Sequence[str] = ()
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    prefer: Sequence[str] = ()
    copy_all: bool | None = None
    utils: bool | None = None
    on_collision: str | None = None
    models: Mapping[str, str] = {}
    policy: str | None = None
    allow_extensions: bool | None = None
    update: bool = False
    remove: Sequence[str] = ()


class Chosen(NamedTuple):
    config: Config
    opened: Opened  # with the project's own bundles, recorded or not
    notes: list[str]


def choose(stored: Config | None, request: Request, scope: Scope, cache: Cache) -> Chosen:
    config = stored or Config()
    choices, given = _with_sources(config.sources, request.sources, scope, first=stored is None)
    # By recorded name first, so that a source that is gone can still be let go.
    leaving = [c for c in choices if c.bundles and set(c.bundles) <= set(request.remove)]
    notes: list[str] = []
    opened = [_open(c, scope, cache, request.update, notes) for c in choices if c not in leaving]
    gone = {word for choice in leaving for word in choice.bundles}
    opened = _remove_bundles(opened, [w for w in request.remove if w not in gone], config.utils)

    before = opened
    new = [key for key in given if key not in {choice.source for choice in config.sources}]
    opened, aimed = _add_bundles(opened, request.bundles, given, new)
    opened = _narrow(before, opened, request, aimed, config.utils, notes)
    if (allow := request.allow_extensions) is not None:
        opened = _changed(opened, aimed, lambda choice, _: choice._replace(allow_extensions=allow))

    config = config._replace(
        sources=tuple(c for c, _ in opened if c.source != LOCAL or c.bundles or c.without),
        prefer=_preferred(opened, request, config.prefer),
        exclude=_unique([*(p for p in config.exclude if p not in request.only), *request.exclude]),
        copy_all=config.copy_all if request.copy_all is None else request.copy_all,
        utils=config.utils if request.utils is None else request.utils,
        on_collision=request.on_collision or config.on_collision,
        models_config=_with_models(config.models_config, request.models),
        policy={**config.policy, "mode": request.policy} if request.policy else config.policy,
    )
    return Chosen(config, opened, notes)


def _preferred(opened: Opened, request: Request, recorded: Sequence[str]) -> tuple[str, ...]:
    """The latest choice comes first. A name goes only when its bundle is removed."""
    typed = [_holders(opened, word)[0][1][0].name for word in request.prefer]
    chosen = {name for choice, _ in opened for name in choice.bundles}
    kept = [w for w in recorded if w in chosen or any(find_bundles(s, w) for _, s in opened)]
    if (word := next((w for w in recorded if w not in kept), None)) and not request.remove:
        names = [bundle.name for _, source in opened for bundle in source.bundles]
        raise AiwgError(f"aiwg.yml prefers `{word}`, which no source has", near_names(word, names))
    return _unique([*typed, *kept])


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _with_sources(
    recorded: Sequence[SourceChoice], typed: Sequence[str], scope: Scope, first: bool
) -> tuple[list[SourceChoice], list[str]]:
    """All sources, and those that this command gives, by their recorded location."""
    choices = {choice.source: choice for choice in recorded}
    if len(choices) < len(recorded):
        raise AiwgError("aiwg.yml lists one source twice", "join the two entries")
    project = scope.base if scope.is_project else None
    given = []
    for choice in [choose_source(text, project) for text in typed] or [default_source()] * first:
        same = (key for key, old in choices.items() if is_same_source(old, choice, scope.base))
        old = choices.setdefault(next(same, choice.source), choice)
        if choice.ref and choice.ref != old.ref:
            choices[old.source] = old._replace(ref=choice.ref, commit="")
        given.append(old.source)
    if scope.is_project:
        choices.setdefault(LOCAL, SourceChoice(LOCAL))
    return list(choices.values()), given


def _open(
    choice: SourceChoice, scope: Scope, cache: Cache, update: bool, notes: list[str]
) -> tuple[SourceChoice, Source]:
    if not is_git(choice):
        _refuse_overlap(choice, scope)
    elif update or not choice.commit:
        from aiwg_omp.sources.git import pin

        old, choice = choice.commit, pin(choice)
        if old != choice.commit:
            moved = f"moved from {old[:10]} to" if old else "pinned at"
            notes.append(f"{choice.source} {moved} {choice.commit[:10]}")
    return choice, read_source(choice, scope.base, cache)


def _refuse_overlap(choice: SourceChoice, scope: Scope) -> None:
    root = source_root(choice, scope.base)
    for folder in scope.folders.values():
        destination = os.path.realpath(scope.locate(folder))
        if is_within(root, destination) or is_within(destination, root):
            raise AiwgError(
                f"the source {choice.source} overlaps {scope.show(folder)}, where aiwg deploys",
                "keep the resources in a folder of their own, and name that with --source",
            )


def _holders(opened: Opened, word: str) -> list[tuple[SourceChoice, list[Bundle]]]:
    holders = [(c, found) for c, source in opened if (found := find_bundles(source, word))]
    if not holders:
        names = [name for _, s in opened for b in s.bundles for name in b.names]
        places = ", ".join(source.location for _, source in opened if source.bundles)
        hint = f"{near_names(word, names)}\n" if names else ""
        raise AiwgError(
            f"no bundle `{word}` in {places or 'this deployment'}",
            f"{hint}--source PATH adds a source; `aiwg list bundles` shows what there is",
        )
    return holders


def _changed(
    opened: Opened, keys: Sequence[str], change: Callable[[SourceChoice, Source], SourceChoice]
) -> Opened:
    """No keys stand for every source."""
    return [(change(c, s) if not keys or c.source in keys else c, s) for c, s in opened]


def _add_bundles(
    opened: Opened, words: Sequence[str], given: Sequence[str], new: Sequence[str]
) -> tuple[Opened, list[str]]:
    """Also returns the sources that the command is about."""
    added: dict[str, list[str]] = {}
    for word in words:
        holders = _holders(opened, word)
        holders = [each for each in holders if each[0].source in given] or holders
        if len(holders) > 1 and word not in ("all", "*"):
            places = " and ".join(choice.source for choice, _ in holders)
            raise AmbiguousError(f"`{word}` is a bundle of {places}", "say which with --source")
        for choice, found in holders:
            added.setdefault(choice.source, []).extend(bundle.name for bundle in found)

    def add(choice: SourceChoice, source: Source) -> SourceChoice:
        names = added.get(choice.source, [])
        if not names and choice.source in new:
            names = [bundle.name for bundle in find_bundles(source, "*")]
        without = tuple(name for name in choice.without if name not in names)
        return choice._replace(bundles=_unique([*choice.bundles, *names]), without=without)

    return _changed(opened, (), add), [*given, *added]


def _narrow(
    before: Opened,
    opened: Opened,
    request: Request,
    aimed: Sequence[str],
    utils: bool,
    notes: list[str],
) -> Opened:
    """Apply `--only`. Naming a new bundle or a skill takes nothing else away."""
    if not request.only and not request.bundles:
        return opened
    earlier = select_bundles(before, utils).bundles

    def narrow(choice: SourceChoice, source: Source) -> SourceChoice:
        had = [each.bundle.name for each in earlier if each.source is source]
        named = [bundle.name for word in request.bundles for bundle in find_bundles(source, word)]
        fresh = [name for name in named if name not in had]
        whole = []
        if not request.only:
            whole = [f"{name}/*/*" for name in fresh if choice.only]
        elif had and not choice.only:
            if named and named == fresh:
                whole = [f"{name}/*/*" for name in had]
            elif not request.sources and all(_is_skill(p, source) for p in request.only):
                whole = ["*"]
            elif "*" not in request.only:
                notes.append(f"--only has narrowed {source.location}; `--only '*'` undoes that")
        return choice._replace(only=_unique([*choice.only, *whole, *request.only]))

    if not aimed:  # no source was given, so those that the patterns are about
        aimed = [source.location for _, source in opened if bundles_with(request.only, source)]
    return _changed(opened, aimed, narrow)


def _is_skill(pattern: str, source: Source) -> bool:
    by_kind = pattern.startswith(("skill/", "skills/"))
    return is_exact(pattern) and (by_kind or bool(bundles_with([pattern], source, "skill")))


def _remove_bundles(opened: Opened, words: Sequence[str], utils: bool) -> Opened:
    for word in words:
        deployed = {each.bundle.name for each in select_bundles(opened, utils).bundles}
        recorded = {name for choice, _ in opened for name in choice.bundles}
        names = {b.name for _, s in opened for b in find_bundles(s, word)} & deployed
        if not names and word not in recorded:
            hint = near_names(word, [*deployed, *recorded]) if deployed else "run `aiwg remove omp`"
            if any(bundles_with([word], source) for _, source in opened):
                hint = f"for one resource, run `aiwg deploy omp --exclude {word}`"
            for choice in (choice for choice, _ in opened if choice.source == word):
                hint = f"a source goes with its bundles: {' '.join(choice.bundles)}"
            raise AiwgError(f"the bundle `{word}` is not deployed", hint)
        had_bundles = {choice.source for choice, _ in opened if choice.bundles}
        opened = [(_without(choice, source, names | {word}), source) for choice, source in opened]
        # It must stay out even where another bundle would bring it along.
        brought = select_bundles(opened, utils).bundles
        for each in (each for each in brought if each.bundle.name in names):
            opened = [
                (c._replace(without=(*c.without, each.bundle.name)) if s is each.source else c, s)
                for c, s in opened
            ]
        opened = [
            (c, s)
            for c, s in opened
            if c.bundles or c.source == LOCAL or c.source not in had_bundles
        ]
    return opened


def _without(choice: SourceChoice, source: Source, names: set[str]) -> SourceChoice:
    """Aliases and `*` that someone typed are spelled out first."""
    spelled = [
        name
        for word in choice.bundles
        for name in [bundle.name for bundle in find_bundles(source, word)] or [word]
    ]
    if names.isdisjoint(spelled):
        return choice
    return choice._replace(bundles=_unique(name for name in spelled if name not in names))


def _with_models(models_config: Mapping[str, Any], models: Mapping[str, str]) -> Mapping[str, Any]:
    if not models:
        return models_config
    old = models_config.get("omp")
    return {**models_config, "omp": {**(old if isinstance(old, dict) else {}), **models}}
