"""Open the sources that `list`, `discover` and `show` cover. Only the cache is written."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.config.model import LOCAL, STARTER, Config, SourceChoice, location_of
from aiwg_omp.config.reading import read_config
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.search.collection import Collection
from aiwg_omp.search.deployed import copies_of, deployed_origins
from aiwg_omp.search.library import Library
from aiwg_omp.sources.addresses import is_git
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.extras import with_extras
from aiwg_omp.sources.model import Source
from aiwg_omp.sources.opening import choose_source, default_source, is_same_source, read_source
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.cache import Cache


class Deployment(NamedTuple):
    scope: Scope
    config: Config


def open_library(scope: Scope, typed: Sequence[str], *, fetch: bool = True) -> Library:
    """`typed` sources replace the recorded ones."""
    cache = _cache_of(scope)
    notices: list[AiwgError] = []
    deployments = _deployments(scope, cache, notices)
    origins = deployed_origins([each.scope for each in deployments], cache)
    by_root: dict[str, tuple[SourceChoice, Source]] = {}
    problems = []
    for choice, its_scope in _covered(scope, deployments, typed):
        try:
            if fetch and is_git(choice) and not choice.commit:
                from aiwg_omp.sources.git.checkout import pin  # a folder needs no git

                choice = pin(choice)  # for this run alone
            source = read_source(choice, its_scope.base, cache, fetch=fetch)
            by_root.setdefault(source.root, (choice, with_extras(source, origins)))
        except AiwgError as problem:
            problems.append(problem)
    sources = [source for _, source in by_root.values()]
    if problems and (typed or not any(source.bundles for source in sources)):
        raise problems[0]
    if not typed and all(source.location != STARTER for source in sources):
        sources.append(_starter_kernel(cache))

    catalog = Catalog(sources, cache)
    roots = "\n".join(source.root for source in sources if source.bundles)
    cards = [card for card in catalog.cards(catalog.owners) if not card.kind.is_code]
    collection = Collection(roots, cards, cache)
    cache.save()
    config = deployments[0].config
    copies = copies_of(cards, origins)
    names = {key: copy.name for key, copy in copies.items()}
    precedence = Precedence(config.prefer, config.plain_names, names)
    choices = {source.location: choice for choice, source in by_root.values()}
    return Library(
        catalog, choices, collection, precedence, copies, problems, [] if typed else notices
    )


def covered_sources(scope: Scope) -> list[Source]:
    """The recorded sources that can be read, without their catalog."""
    cache = _cache_of(scope)
    sources = []
    for choice, its_scope in _covered(scope, _deployments(scope, cache, []), ()):
        with suppress(AiwgError):
            sources.append(read_source(choice, its_scope.base, cache))
    return sources


def _cache_of(scope: Scope) -> Cache:
    return Cache(f"library of {scope.locate(scope.home)}")


def _deployments(scope: Scope, cache: Cache, notices: list[AiwgError]) -> list[Deployment]:
    """The project's, then the profile's: OMP loads both. With neither, the default source."""
    scopes = [scope, user_scope()] if scope.is_project else [scope]
    found = [
        Deployment(each, config)
        for each in scopes
        if (config := read_config(each, cache) or inherited_config(each, cache, notices))
    ]
    return found or [Deployment(scope, Config(sources=(default_source(),)))]


def _covered(
    scope: Scope, deployments: Sequence[Deployment], typed: Sequence[str]
) -> list[tuple[SourceChoice, Scope]]:
    """Each source, with the scope that its relative path starts from."""
    if typed:
        nearest, config = deployments[0]
        return [(_as_recorded(choose_source(t, None), nearest, config), nearest) for t in typed]
    by_location: dict[str, tuple[SourceChoice, Scope]] = {}
    for its_scope, config in deployments:
        for choice in config.sources:
            by_location.setdefault(location_of(choice), (choice, its_scope))
    if scope.is_project:
        by_location.setdefault(LOCAL, (SourceChoice(LOCAL), scope))
    return list(by_location.values())


def _as_recorded(choice: SourceChoice, scope: Scope, config: Config) -> SourceChoice:
    """A recorded git source keeps its pin, unless another ref is asked for."""
    for recorded in filter(is_git, config.sources):
        if is_same_source(recorded, choice, scope.base) and choice.ref in ("", recorded.ref):
            return recorded
    return choice


def _starter_kernel(cache: Cache) -> Source:
    """The part of the starter that every deployment gets."""
    starter = read_source(SourceChoice(STARTER), "", cache)
    catalog = Catalog([starter], cache)
    kernel = tuple(card.resource for card in catalog.cards(catalog.owners) if card.facts.kernel)
    return starter._replace(bundles=(starter.bundles[0]._replace(role="kernel", resources=kernel),))


def inherited_config(scope: Scope, cache: Cache, notices: list[AiwgError]) -> Config | None:
    """The sources that its receipts name and this machine has. Adds how to take it over."""
    if not (deployed := deployed_origins([scope], cache)):
        return None
    from aiwg_omp.deploy.migrate.aiwg_sources import not_taken_over, origins_of, sources_here

    origins = origins_of(deployed)
    if not origins:
        return None
    notices.append(not_taken_over(scope, origins))
    found = tuple(map(SourceChoice, filter(None, sources_here(origins).values())))
    return Config(sources=found) if found else None
