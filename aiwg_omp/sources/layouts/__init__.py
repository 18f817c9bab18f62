"""Recognise a source's layout. To add one, write its reader and give it a row in LAYOUTS."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from aiwg_omp.config.model import LOCAL, OWN
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.layouts.aiwg import read_aiwg_bundle, read_aiwg_root, read_local_bundles
from aiwg_omp.sources.layouts.folders import read_folders
from aiwg_omp.sources.layouts.marketplace import read_marketplace, remote_bundles
from aiwg_omp.sources.layouts.offering import finished, strays
from aiwg_omp.sources.layouts.own import read_own
from aiwg_omp.sources.layouts.plugins import read_plugin, read_root_plugin
from aiwg_omp.sources.model import Bundle, Source
from aiwg_omp.sources.tree import Tree


class Layout(NamedTuple):
    looks_for: str  # as the error for an empty source says it
    # Gets a name for a bundle that has none. Returns nothing if the source has another layout.
    read: Callable[[Tree, str], list[Bundle]]
    reports_strays: bool = False  # a manifest decides, so the rest of the tree may hold more


# The first that fits is used.
LAYOUTS = (
    Layout("an AIWG root", read_aiwg_root),
    Layout("a Claude Code marketplace", read_marketplace, reports_strays=True),
    Layout("an AIWG bundle", read_aiwg_bundle),
    Layout("a Claude Code plugin", read_root_plugin, reports_strays=True),
    Layout(
        "a pi package, SKILL.md files, agents/, commands/, prompts/ and rules/ folders, "
        "the files of Copilot, Cursor, Gemini and OpenCode, "
        "and Markdown agents with a name and a description",
        read_folders,
    ),
)


def read_layout(tree: Tree, location: str, name: str, entry: Mapping[str, Any]) -> Source:
    """`entry` is what a marketplace says of this source, if one led to it."""
    if location == OWN:  # it may hold only instructions or settings, and has its own mirrors
        bundle = read_own(tree)
        return Source(location, tree.root, (bundle,), (), frozenset(tree.left_out))
    diagnostics: list[Diagnostic] = []
    if location == LOCAL:
        bundles = read_local_bundles(tree)
    elif entry:
        bundles = [read_plugin(tree, "", name, entry)]
    else:
        bundles, diagnostics = _first_fit(tree, name)
    if location != LOCAL and not any(not b.is_empty or b.remote or entry for b in bundles):
        looked_for = ", ".join(layout.looks_for for layout in LAYOUTS)
        raise AiwgError(
            f"{location}: no resources found; looked for {looked_for}",
            "name a folder that holds one of these",
        )
    bundles = finished(tree, bundles)
    return Source(location, tree.root, tuple(bundles), tuple(diagnostics), frozenset(tree.left_out))


def _first_fit(tree: Tree, name: str) -> tuple[list[Bundle], list[Diagnostic]]:
    for layout in LAYOUTS:
        if bundles := layout.read(tree, name):
            diagnostics = strays(tree, bundles) if layout.reports_strays else []
            return [*bundles, *remote_bundles(tree, bundles)], diagnostics
    return remote_bundles(tree, []), []
