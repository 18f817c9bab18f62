"""A Claude Code marketplace. Each entry is a bundle, whether it is here or hosted elsewhere."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from aiwg_omp.config.model import SourceChoice, folder_of
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.addresses import GITHUB, SERVER_URL, checked, without_credentials
from aiwg_omp.sources.conventions import COMPONENTS
from aiwg_omp.sources.layouts.manifests import (
    bundle_name,
    first_string,
    path_from,
    read_manifest,
    section,
    source_manifest,
)
from aiwg_omp.sources.layouts.plugins import PLUGIN, read_plugin
from aiwg_omp.sources.model import Bundle
from aiwg_omp.sources.tree import Tree, join

MARKETPLACE = ".claude-plugin/marketplace.json"
# What an entry says about its plugin that is still needed once the plugin is a source of its own.
_ENTRY_KEYS = ("name", "strict", "dependencies", "hooks", "mcpServers", *COMPONENTS)


def read_marketplace(tree: Tree, name: str) -> list[Bundle]:
    """The plugins that are in the source."""
    here = [(entry, folder) for entry, folder in _entries(tree) if folder is not None]
    users = Counter(folder for _, folder in here)
    bundles = [
        read_plugin(tree, folder, name, entry, shares_folder=users[folder] > 1)
        for entry, folder in here
    ]
    return [] if all(bundle.is_empty for bundle in bundles) else _each_once(bundles, tree)


def _each_once(bundles: Sequence[Bundle], tree: Tree) -> list[Bundle]:
    """Entries that give the same files and code are one plugin, with several names."""
    groups: dict[object, list[Bundle]] = {}
    for bundle in bundles:
        paths = tuple(resource.file.path for resource in bundle.resources)
        contents = (bundle.root, paths, bundle.hooks, bundle.servers)
        groups.setdefault(bundle.name if bundle.is_empty else contents, []).append(bundle)
    plugins = []
    for first, *others in groups.values():
        if others:
            own_name = read_manifest(tree, join(first.root, PLUGIN))[0].get("name")
            first, *others = sorted([first, *others], key=lambda each: each.name != own_name)
        plugins.append(first._replace(aliases=tuple(each.name for each in others)))
    return plugins


def remote_bundles(tree: Tree, present: Sequence[Bundle]) -> list[Bundle]:
    """The other entries. They have no resources until they are fetched."""
    if tree.entry(MARKETPLACE) is None or any(bundle.role != "plugin" for bundle in present):
        return []
    names = {bundle.name for bundle in present}
    bundles = [_remote_bundle(entry) for entry, folder in _entries(tree) if folder is None]
    return [bundle for bundle in bundles if bundle.name not in names]


def _entries(tree: Tree) -> list[tuple[dict[str, Any], str | None]]:
    """Each with its folder, if that is in the source."""
    marketplace = source_manifest(tree, MARKETPLACE)
    entries = marketplace.get("plugins")
    if not isinstance(entries, list):
        return []
    plugin_root = path_from("", first_string(section(marketplace, "metadata").get("pluginRoot")))
    own_name = source_manifest(tree, PLUGIN).get("name")

    def folder_for(entry: dict[str, Any]) -> str | None:
        place = entry.get("source", ".")
        if isinstance(place, str):
            folders = (path_from(plugin_root, place), path_from("", place))
            return next(filter(tree.is_folder, folders), None)
        # A repository that is one plugin often lists itself by its own URL.
        return "" if own_name and entry.get("name") == own_name else None

    return [(entry, folder_for(entry)) for entry in entries if isinstance(entry, dict)]


def _remote_bundle(entry: dict[str, Any]) -> Bundle:
    name = bundle_name(first_string(entry.get("name")))
    place = section(entry, "source") or {"url": entry.get("source")}
    address = first_string(place.get("url"), place.get("repo"), place.get("package"))
    choice = _choice_for(place) if section(entry, "source") or ":" in address else None
    if choice:
        kept = {key: entry[key] for key in _ENTRY_KEYS if key in entry}
        choice = choice._replace(entry=kept | {"name": name})
    return Bundle(
        name,
        "plugin",
        (),
        description=first_string(entry.get("description")),
        diagnostics=(
            Diagnostic("plugin-elsewhere", name, without_credentials(address), (name,), "."),
        ),
        remote=choice,
    )


def _choice_for(place: dict[str, Any]) -> SourceChoice | None:
    """Only a server will do: a stranger's marketplace must not reach the files of this machine."""
    url = first_string(place.get("url"), place.get("repo")).strip()
    if re.fullmatch(r"[A-Za-z0-9][\w-]*/\w[\w.-]*", url):
        url = f"{GITHUB}/{url}"
    if not re.fullmatch(SERVER_URL, url):
        return None
    ref, commit, path = (first_string(place.get(key)).strip() for key in ("ref", "sha", "path"))
    try:
        choice = checked(SourceChoice(url, ref=ref, commit=commit.lower(), path=path))
    except AiwgError:
        return None
    return choice._replace(path=folder_of(choice))
