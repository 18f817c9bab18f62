"""The files of a plugin that come along because a text or a command refers to them.

They keep their places within the plugin, so that its scripts find each other.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.wanted.contribution import Contribution
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import PROVIDER
from aiwg_omp.render.cached import Renderer
from aiwg_omp.render.job import Job
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.other_files import Gathered
from aiwg_omp.sources.owners import Owner
from aiwg_omp.system.files import short_key

TRANSFORMATION = "omp-plugin-file"
OUTSIDE = "_source"  # holds what lies in the source, but outside the plugin's folder


def plugin_folder(scope: Scope, owner: Owner) -> str:
    """It ends in the bundle's name, because a script may import the plugin by that name."""
    source = owner.name.rpartition("/")[0]
    if not source:
        return f"{scope.plugin_files}/{owner.name}"
    plain = source if re.fullmatch(r"[a-z0-9-]+", source) else short_key(source)[:8]
    return f"{scope.plugin_files}/_{plain}/{owner.bundle.name}"


def deployed_path(scope: Scope, owner: Owner, path: str) -> str:
    """Where the file or folder at `path` in the source is deployed."""
    root = owner.bundle.root
    is_inside = not root or f"{path}/".startswith(f"{root}/")
    inner = path.removeprefix(root).lstrip("/") if is_inside else f"{OUTSIDE}/{path}"
    return f"{plugin_folder(scope, owner)}/{inner}".rstrip("/")


def plugin_files(
    owner: Owner, paths: Iterable[str], catalog: Catalog, renderer: Renderer, scope: Scope
) -> Contribution:
    """Exact copies of `paths`, and of what their scripts need.

    Each is a file or folder within the plugin, and "" is all of it. An absent one gives nothing.
    """
    root = owner.bundle.root
    in_source = (posixpath.normpath(f"/{root}/{path}").lstrip("/") for path in paths)
    gathered = catalog.other_files(owner.source).gather(root, in_source)
    return wanted_files(owner, gathered, {}, renderer, scope)


def wanted_files(
    owner: Owner,
    gathered: Iterable[Gathered],
    jobs: Mapping[str, Job],
    renderer: Renderer,
    scope: Scope,
) -> Contribution:
    """`jobs` has the files whose references change, by their paths in the source."""
    result = Contribution(wanted={}, diagnostics=[], held=set())
    spellings: dict[str, str] = {}
    for file, fault in gathered:
        path, job = deployed_path(scope, owner, file.path), jobs.get(file.path)
        if (twin := spellings.setdefault(path.casefold(), file.path)) != file.path:
            fault = f"its name differs only in case from {twin}"
        rendered = None if fault else renderer.rendered(file, job)
        if rendered is None or rendered.fault:
            detail = f"{file.path}: {rendered.fault if rendered else fault}"
            result.diagnostics.append(Diagnostic("dead-reference", f"bundle {owner.name}", detail))
            result.held.add(path)
            continue
        receipt: dict[str, Any] = {
            "bundle": owner.name,
            "hash": rendered.digest,
            "provider": PROVIDER,
            "source": file.path,
            "sourceHash": rendered.source_digest,
            "transformation": TRANSFORMATION,
        }
        if rendered.notes:
            receipt["diagnostics"] = [f"{code}: {text}" for code, text in rendered.notes]
        if file.executable:
            receipt["executable"] = True
        result.wanted[path] = Wanted(receipt, partial(renderer.content, file, job, rendered.digest))
        result.diagnostics.extend(
            Diagnostic(code, scope.show(path), text) for code, text in rendered.notes
        )
    return result
