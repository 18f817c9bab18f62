"""AIWG's layouts: a whole root, one bundle folder, and a project's own `.aiwg/` bundles."""

from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.sources.aiwg_root import BUILT_IN_ALIASES, CODE, ROLE_FOLDERS
from aiwg_omp.sources.conventions import COMPONENTS, LOCAL_FOLDERS
from aiwg_omp.sources.dialects import AIWG
from aiwg_omp.sources.documents import Place
from aiwg_omp.sources.layouts.manifests import (
    bundle_name,
    first_string,
    path_from,
    read_manifest,
    section,
    strings,
)
from aiwg_omp.sources.model import Bundle, Resource
from aiwg_omp.sources.tree import MAX_DOCUMENT_BYTES, Tree, join
from aiwg_omp.sources.walk import Walk

MANIFEST_KEYS = frozenset({"id", "framework", "type", "entry", "dependencies", "path"})


def read_aiwg_root(tree: Tree, name: str) -> list[Bundle]:
    bundles = [
        _read_bundle(tree, folder, role, name)
        for group, role in ROLE_FOLDERS.items()
        for folder in _subfolders(tree, f"{CODE}/{group}")
    ]
    if bundles and tree.is_folder(f"{CODE}/agents/personas"):
        walk = Walk(tree, "personas")
        walk.visit(f"{CODE}/agents/personas", Place(AGENT.name, AIWG, deep=False))
        bundles.append(Bundle("personas", "personas", walk.resources()))
    return bundles


def read_aiwg_bundle(tree: Tree, name: str) -> list[Bundle]:
    manifest, _ = read_manifest(tree, "manifest.json")
    if MANIFEST_KEYS.isdisjoint(manifest) or "SKILL.md" in tree.list(""):
        return []
    role = "framework" if manifest.get("type") == "framework" else "addon"
    bundle = _read_bundle(tree, "", role, name)._replace(comes_along=False)
    return [bundle] if bundle.resources else []


def read_local_bundles(tree: Tree) -> list[Bundle]:
    """Folders without a manifest are a project's working data."""
    return [
        _read_bundle(tree, folder, "local", "")
        for group in LOCAL_FOLDERS
        for folder in _subfolders(tree, group)
        if not tree.is_folder(folder)
        or "manifest.json" in tree.list(folder)
        or tree.submodule_fault(folder)
    ]


def _subfolders(tree: Tree, folder: str) -> list[str]:
    listing = tree.list(folder) if tree.is_folder(folder) else {}
    return [
        join(folder, name)
        for name, entry in listing.items()
        if not name.startswith(".") and entry.is_dir()
    ]


def _with_digest(tree: Tree, resource: Resource) -> Resource:
    """A rule's digest lies beside it, as `<name>.core.md`."""
    path = f"{resource.file.path.removesuffix(RULE.main_file)}.core.md"
    if resource.kind != RULE.name or not (entry := tree.entry(path)):
        return resource
    file, fault = tree.file(path, entry, MAX_DOCUMENT_BYTES)
    is_usable = not fault and entry.stat().st_size > 0
    return resource._replace(support=((entry.name, file),)) if is_usable else resource


def _read_bundle(tree: Tree, folder: str, role: str, source_name: str) -> Bundle:
    manifest, diagnostics = read_manifest(tree, join(folder, "manifest.json"))
    folder_name = folder.rpartition("/")[2] or source_name
    name = bundle_name(first_string(manifest.get("id"), manifest.get("framework"), folder_name))
    payload = path_from(folder, first_string(section(manifest, "pluginConfig").get("payloadPath")))

    walk = Walk(tree, name)
    if not tree.is_folder(folder):
        walk.visit(folder, Place())  # a link that is not followed is refused by name
    for default, kind in COMPONENTS.items():
        override = path_from(payload, first_string(section(manifest, "entry").get(default)))
        path = override if override != payload and tree.is_folder(override) else None
        deep = kind in (PROMPT.name, SKILL.name)
        walk.visit(path or join(payload, default), Place(kind, AIWG, deep))

    dependencies = manifest.get("dependencies")
    required = dependencies.get("required") if isinstance(dependencies, dict) else dependencies
    aliases = [*strings(manifest.get("modeAliases")), *strings(manifest.get("aliases"))]
    by_name_only = manifest.get("devOnly") or manifest.get("explicitInstall")
    optional = role in ("addon", "local") or (role == "extension" and bool(manifest or diagnostics))
    return Bundle(
        name,
        role,
        tuple(_with_digest(tree, resource) for resource in walk.resources()),
        description=first_string(manifest.get("description")),
        aliases=(*map(str.lower, [*aliases, folder_name]), *BUILT_IN_ALIASES.get(name, ())),
        requires=tuple(strings(required)),
        comes_along=optional and not by_name_only,
        overrides=tuple(strings(manifest.get("overrides"))) if role == "local" else (),
        diagnostics=(*diagnostics, *walk.diagnostics),
        folder=payload,
    )
