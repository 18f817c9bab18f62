"""Which bundles a choice brings, and which resources a filter names. Pure."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from aiwg_omp.config.model import LOCAL, SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import KIND_WORDS
from aiwg_omp.sources.model import Bundle, Source


class Selected(NamedTuple):
    source: Source
    choice: SourceChoice
    bundle: Bundle
    asked: bool  # by name, rather than brought by another bundle


class Selection(NamedTuple):
    bundles: list[Selected]
    missing: list[str]  # chosen, but no longer in their source
    diagnostics: list[Diagnostic]


def find_bundles(source: Source, word: str) -> list[Bundle]:
    """The bundle with this name or alias. `*` is every bundle, and `all` every framework."""
    word = word.lower()
    named = [bundle for bundle in source.bundles if bundle.name == word]
    if found := named or [bundle for bundle in source.bundles if word in bundle.aliases][:1]:
        return found
    everything = [b for b in source.bundles if b.role != "personas"]
    if word == "all":
        return [bundle for bundle in everything if bundle.role == "framework"] or everything
    if word == "general":
        return [bundle for bundle in everything if bundle.role == "addon" and bundle.comes_along]
    return everything if word == "*" else []


def select_bundles(opened: Sequence[tuple[SourceChoice, Source]], utils: bool) -> Selection:
    selection = Selection([], [], [])
    asked = []
    for choice, source in opened:
        found = {word: find_bundles(source, word) for word in choice.bundles}
        selection.missing.extend(word for word in found if not found[word] and word != "*")
        asked.append({bundle.name: bundle for bundles in found.values() for bundle in bundles})
    has_framework = [any(b.role == "framework" for b in named.values()) for named in asked]

    for (choice, source), named, own_framework in zip(opened, asked, has_framework, strict=True):
        brings = any(has_framework) if source.location == LOCAL else own_framework and utils
        along = [bundle for bundle in source.bundles if brings and bundle.comes_along]
        bundles = _with_requirements([*named.values(), *along], choice, source)
        selection.bundles.extend(Selected(source, choice, b, b.name in named) for b in bundles)

    present = {word for s in selection.bundles for word in s.bundle.names}
    selection.diagnostics.extend(
        Diagnostic("dependency-missing", f"bundle {selected.bundle.name}", word)
        for selected in selection.bundles
        for word in selected.bundle.requires
        if word.lower() not in present
    )
    return selection


def _with_requirements(queue: list[Bundle], choice: SourceChoice, source: Source) -> list[Bundle]:
    bundles: dict[str, Bundle] = {}
    for bundle in queue:
        if bundle.name not in bundles and bundle.name not in choice.without:
            bundles[bundle.name] = bundle
            queue.extend(found for word in bundle.requires for found in find_bundles(source, word))
    return [bundles[name] for name in sorted(bundles)]


def matching(patterns: Iterable[str], bundle: str, kind: str, names: Sequence[str]) -> list[str]:
    """The patterns that fit, as `name`, `kind/name` or `bundle/kind/name`."""
    names = [name.lower() for name in names]
    fitting = []
    for pattern in patterns:
        *place, name_glob = pattern.lower().split("/")
        bundle_glob, kind_glob = ["*", "*", *place][-2:]
        if (
            len(place) <= 2
            and any(fnmatchcase(name, name_glob) for name in names)
            and fnmatchcase(kind, KIND_WORDS.get(kind_glob, kind_glob))
            and fnmatchcase(bundle, bundle_glob)
        ):
            fitting.append(pattern)
    return fitting


def bundles_with(patterns: Sequence[str], source: Source, kind: str = "") -> list[Bundle]:
    """Judged by file names, without reading a header."""
    return [
        bundle
        for bundle in source.bundles
        if any(
            kind in ("", resource.kind)
            and matching(patterns, bundle.name, resource.kind, [resource.stem])
            for resource in bundle.resources
        )
    ]


def is_exact(pattern: str) -> bool:
    return not any(character in pattern.rpartition("/")[2] for character in "*?[")
