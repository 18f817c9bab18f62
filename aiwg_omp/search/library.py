"""The sources that `list`, `discover` and `show` cover, and what of them is deployed."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from aiwg_omp.config.model import LOCAL, STARTER, Config, SourceChoice
from aiwg_omp.config.reading import read_config
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.receipts.manifest import MANIFEST, parse_receipt_file, read_entries
from aiwg_omp.search.catalog import SEARCHED_KINDS, Catalog, Entry
from aiwg_omp.search.lookup import Claims, distinct, look_up
from aiwg_omp.sources.model import Source
from aiwg_omp.sources.opening import (
    choose_source,
    default_source,
    is_git,
    is_same_source,
    read_source,
)
from aiwg_omp.system.cache import Cache, file_stamp
from aiwg_omp.system.files import read_bytes

Row = dict[str, Any]


class Library(NamedTuple):
    sources: list[Source]
    catalog: Catalog
    claims: Claims
    problems: list[AiwgError]  # sources that had to be left out

    def find(self, name: str, kind: str = "", *, first: bool = False) -> Entry:
        entries = self.catalog.entries
        found = look_up(entries, self.claims, name, kind)
        if not found:
            names = [self.claims.name(e) for e in entries if kind in ("", e.resource.kind)]
            others = [f"there is {entry.id}" for entry in look_up(entries, self.claims, name)]
            hints = others or ([near_names(name, names)] if names else [])
            raise AiwgError(
                f"no {kind or 'resource'} is called `{name}`",
                "\n".join([*hints, "`aiwg discover PHRASE` searches by what a resource does"]),
            )
        if len(found) > 1 and not first:
            raise AmbiguousError(
                "\n  ".join([f"`{name}` fits {len(found)} resources", *(e.id for e in found)]),
                "pass one of these ids, or --first",
                ambiguous=True,
                name=name,
                matches=[self.facts(entry) for entry in found],
            )
        return found[0]

    def handle(self, entry_id: str) -> str:
        """The plainest words that make `show` print this very resource."""
        entry = self.find(entry_id)
        kind, name = entry.resource.kind, self.claims.name(entry)
        found = look_up(self.catalog.entries, self.claims, name, kind)
        return f"{kind} {name}" if found == [entry] else entry.id

    def is_reference(self, name: str) -> bool:
        """Whether `name` means a file of a source, rather than a resource."""
        if os.path.isabs(path := name.removeprefix("@")):
            return not look_up(self.catalog.entries, self.claims, name)
        return path.startswith(("$AIWG_ROOT", "${AIWG_ROOT}"))

    def discover(self, phrase: str, kinds: Sequence[str], limit: int) -> tuple[list[Row], str]:
        """The best results, and a hint if none of them fits."""
        from aiwg_omp.search.ranking import FITS, rank

        best = distinct(rank(self.catalog, phrase, kinds), self.claims)[:limit]
        rows = [
            self.facts(entry)
            | {"score": score, "capability": entry.card.description, "ranking": {"matched": words}}
            for entry, score, words in best
        ]
        fits = best and best[0].score >= FITS
        return rows, "" if fits else "Nothing fits. Try other words, or see `aiwg list`."

    def resources(self, kind: str) -> list[Row]:
        rows = [self.facts(e) for e in self.catalog.entries if kind in ("", e.resource.kind)]
        return sorted(rows, key=lambda row: (row["type"], row["name"].lower()))

    def bundles(self) -> list[Row]:
        """A bundle counts as deployed if any of its resources is."""
        in_use = {id(e.bundle) for e in self.catalog.entries if e.id in self.claims.deployed}
        return [
            {
                "name": bundle.name,
                "source": source.location,
                "role": bundle.role,
                "description": bundle.description,
                "aliases": sorted(set(bundle.aliases) - {bundle.name}),
                "counts": Counter(sorted(resource.kind for resource in bundle.resources)),
                "installed": id(bundle) in in_use,
            }
            for source in self.sources
            for bundle in source.bundles
        ]

    def facts(self, entry: Entry) -> Row:
        """Under the names that AIWG's JSON has for them."""
        card = entry.card
        return {
            "id": entry.id,
            "type": entry.resource.kind,
            "name": self.claims.name(entry),
            "title": card.title,
            "description": card.description,
            "triggers": card.triggers,
            "kernel": card.kernel,
            "installed": entry.id in self.claims.deployed,
            "path": entry.resource.file.location,
            "provenance": {"source": entry.source.location, "bundle": entry.bundle.name},
        } | ({"problem": card.fault} if card.fault else {})


def open_library(scope: Scope, typed: Sequence[str], *, fetch: bool = True) -> Library:
    """`typed` sources replace the recorded ones. Nothing is written but the cache."""
    cache = Cache(f"library of {scope.locate(scope.home)}")
    home, config = _deployment(scope, cache)
    if typed:
        wanted = [(_as_recorded(choose_source(text, None), home, config), home) for text in typed]
    else:
        wanted = [(choice, home) for choice in config.sources if choice.source != LOCAL]
        wanted += [(SourceChoice(LOCAL), scope)] * scope.is_project
    sources: list[Source] = []
    problems = []
    for choice, its_scope in wanted:
        try:
            sources.append(_read(choice, its_scope, cache, fetch))
        except AiwgError as problem:
            problems.append(problem)
    if problems and (typed or not any(source.bundles for source in sources)):
        raise problems[0]
    if not typed and all(source.location != STARTER for source in sources):
        sources.append(_starter_kernel(cache))

    roots = [source.root for source in sources]
    sources = [source for n, source in enumerate(sources) if source.root not in roots[:n]]
    catalog = Catalog(sources)
    names = dict(_deployed_names(home, cache))
    places = ((e.id, (e.bundle.name, e.resource.file.path)) for e in catalog.entries)
    deployed = {entry_id: names[place] for entry_id, place in places if place in names}
    cache.save()
    return Library(sources, catalog, Claims(deployed, config.plain_names, config.prefer), problems)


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


def _read(choice: SourceChoice, scope: Scope, cache: Cache, fetch: bool) -> Source:
    if fetch and is_git(choice) and not choice.commit:
        from aiwg_omp.sources.git import pin

        choice = pin(choice)  # for this run alone
    return read_source(choice, scope.base, cache, fetch=fetch)


def _starter_kernel(cache: Cache) -> Source:
    """The part of the starter that every deployment gets."""
    starter = read_source(SourceChoice(STARTER), "", cache)
    kernel = tuple(entry.resource for entry in Catalog([starter]).entries if entry.card.kernel)
    return starter._replace(bundles=(starter.bundles[0]._replace(role="kernel", resources=kernel),))


def _deployed_names(scope: Scope, cache: Cache) -> Iterator[tuple[tuple[str, str], str]]:
    """By bundle and path in the source. A whole survey would cost more than the search."""
    for kind in SEARCHED_KINDS:
        folder = scope.locate(scope.folders[kind])
        if kind != "skill":
            origins = _origins(folder, scope.tag if kind == "agent" else "", cache)
            yield from ((origin, file.removesuffix(".md")) for file, origin in origins.items())
        elif os.path.isdir(folder):
            for name in sorted(os.listdir(folder)):
                if origin := _origins(f"{folder}/{name}", "", cache).get("SKILL.md"):
                    yield origin, name


def _origins(folder: str, tag: str, cache: Cache) -> dict[str, tuple[str, str]]:
    """A damaged receipt is for `status` to report; it must not stop a search."""
    try:
        # Receipts are replaced by renaming, which changes their folder's stamp.
        stamp = file_stamp(os.stat(folder))
        return cache.get(stamp and (folder, stamp, tag), partial(_read_origins, folder, tag))
    except (OSError, AiwgError):
        return {}


def _read_origins(folder: str, tag: str) -> dict[str, tuple[str, str]]:
    path = f"{folder}/{MANIFEST}"
    if not stat.S_ISREG(os.lstat(path).st_mode):
        return {}
    receipts = read_entries(parse_receipt_file(read_bytes(path), path), path, tag)
    present = {name: receipts.get(name) for name in os.listdir(folder)}
    return {name: (r.get("bundle", ""), r.get("source", "")) for name, r in present.items() if r}
