"""Open the sources that `list`, `discover` and `show` cover. Only the cache is written."""

from collections.abc import Sequence

from aiwg_omp.config.model import LOCAL, STARTER, Config, SourceChoice
from aiwg_omp.config.reading import read_config
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.search.collection import Collection
from aiwg_omp.search.deployed import deployed_names
from aiwg_omp.search.library import Library
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.git import pin
from aiwg_omp.sources.model import Source
from aiwg_omp.sources.opening import (
    choose_source,
    default_source,
    is_git,
    is_same_source,
    read_source,
)
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.cache import Cache


def open_library(scope: Scope, typed: Sequence[str], *, fetch: bool = True) -> Library:
    """`typed` sources replace the recorded ones."""
    cache = Cache(f"library of {scope.locate(scope.home)}")
    home, config = _deployment(scope, cache)
    if typed:
        wanted = [(_as_recorded(choose_source(text, None), home, config), home) for text in typed]
    else:
        wanted = [(choice, home) for choice in config.sources if choice.source != LOCAL]
        if scope.is_project:
            wanted.append((SourceChoice(LOCAL), scope))

    by_root: dict[str, tuple[SourceChoice, Source]] = {}
    problems = []
    for choice, its_scope in wanted:
        try:
            if fetch and is_git(choice) and not choice.commit:
                choice = pin(choice)  # for this run alone
            source = read_source(choice, its_scope.base, cache, fetch=fetch)
            by_root.setdefault(source.root, (choice, source))
        except AiwgError as problem:
            problems.append(problem)
    sources = [source for _, source in by_root.values()]
    if problems and (typed or not any(source.bundles for source in sources)):
        raise problems[0]
    if not typed and all(source.location != STARTER for source in sources):
        sources.append(_starter_kernel(cache))

    catalog = Catalog(sources, cache)
    collection = Collection(catalog)
    deployed = deployed_names(collection.cards, home, cache)
    cache.save()
    precedence = Precedence(config.prefer, config.plain_names, deployed)
    choices = {source.location: choice for choice, source in by_root.values()}
    return Library(catalog, choices, collection, precedence, problems)


def _deployment(scope: Scope, cache: Cache) -> tuple[Scope, Config]:
    """The agents of a user-scope deployment work in projects that have none."""
    config, _ = read_config(scope, cache)
    if config is None and scope.is_project:
        scope = user_scope()
        config, _ = read_config(scope, cache)
    return scope, config or Config(sources=(default_source(),))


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
