"""Recognise a source's layout. Each reader returns its bundles, or None if it is not that kind."""

from aiwg_omp.sources.layouts.aiwg import read_aiwg_bundle, read_aiwg_root
from aiwg_omp.sources.layouts.folders import read_folders
from aiwg_omp.sources.layouts.plugins import read_marketplace
from aiwg_omp.sources.model import Bundle
from aiwg_omp.sources.tree import Tree

READERS = (read_aiwg_root, read_marketplace, read_aiwg_bundle, read_folders)
LOOKED_FOR = (
    "an AIWG root, a Claude Code plugin or marketplace, SKILL.md files, agents/, commands/, "
    "prompts/ and rules/ folders, Copilot *.agent.md, *.instructions.md and *.prompt.md files, "
    "Cursor *.mdc rules, and Markdown agents with a name and a description"
)


def read_bundles(tree: Tree, name: str) -> list[Bundle]:
    """`name` is for a bundle that does not name itself."""
    for reader in READERS:
        if bundles := reader(tree, name):
            return bundles
    return []
