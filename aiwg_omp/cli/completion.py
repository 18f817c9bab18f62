"""Shell completion of bundle and resource names."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from aiwg_omp.config.location import find_scope
from aiwg_omp.errors import AiwgError
from aiwg_omp.search.types import TYPE_WORDS, TYPES

if TYPE_CHECKING:
    from aiwg_omp.search.library import Library


def complete_bundles(context: click.Context, _: object, typed: str) -> list[str]:
    def names(library: "Library") -> Iterable[str]:
        if context.command.name == "remove":
            deployed = (row for row in library.bundles() if row["installed"])
            # The starter's kernel comes with every deployment, and cannot be removed by name.
            return ["omp", *(row["name"] for row in deployed if row["role"] != "kernel")]
        bundles = (bundle for source in library.catalog.sources for bundle in source.bundles)
        return (name for bundle in bundles for name in bundle.names)

    return _complete(context, typed, names)


def complete_resources(context: click.Context, _: object, typed: str) -> list[str]:
    """For a filter: `name`, and after a slash `kind/name` or `bundle/kind/name`."""

    def names(library: "Library") -> Iterable[str]:
        for card in library.collection.cards:
            yield from (card.label, str(card.id)) if "/" in typed else (card.id.name,)

    return _complete(context, typed, names)


def complete_shown(context: click.Context, _: object, typed: str) -> list[str]:
    before = context.params.get("words") or ()
    kind = TYPE_WORDS.get(before[-1], "") if before else ""

    def names(library: "Library") -> Iterable[str]:
        yield from () if kind else TYPES
        for card in library.collection_of(kind).cards:
            if kind in ("", card.id.kind):
                yield str(card.id) if "/" in typed else library.precedence.name_of(card)

    return _complete(context, typed, names)


def _complete(
    context: click.Context, typed: str, names: Callable[["Library"], Iterable[str]]
) -> list[str]:
    """A failure offers nothing: the command itself will explain it."""
    from aiwg_omp.search.opening import open_library  # only the shell asks for names

    given = context.params
    with suppress(AiwgError, OSError):
        # The shell has not expanded the words yet.
        sources = [os.path.expandvars(source) for source in given.get("sources") or ()]
        target = given.get("target") and os.path.expanduser(os.path.expandvars(given["target"]))
        scope = find_scope(given.get("scope") or "project", target, read_only=True)
        offered = names(open_library(scope, sources, fetch=False))
        # The shell prints these as they are.
        return sorted({n for n in offered if n.startswith(typed) and n.isprintable()})
    return []
