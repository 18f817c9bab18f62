"""What comes along from a plugin: the documents that its texts refer to, or the whole of it."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from aiwg_omp.build.model import Build, Output, combined
from aiwg_omp.build.names import Names
from aiwg_omp.build.places import TRANSFORMATION, deployed_path
from aiwg_omp.build.references import Resolved, Resolver, Text, dead_references
from aiwg_omp.diagnostics import CODES, Diagnostic, shortened
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import PROVIDER, Receipt
from aiwg_omp.render.cached import Rendered, rendered
from aiwg_omp.render.job import Job
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.conventions import PROJECT_FILES, tool_folder_of
from aiwg_omp.sources.files import SourceFile, is_below_any, is_script
from aiwg_omp.sources.model import Owner
from aiwg_omp.sources.plugin_contents import (
    Gathered,
    gathered_at,
    module_type,
    packages_in,
    whole_plugin,
)
from aiwg_omp.system.files import digest

PACKAGE = "package.json"
PACKAGE_LISTS = (PACKAGE, "requirements.txt", "pyproject.toml")
PACKAGES_LISTED = 6


class Referred(NamedTuple):
    """What texts refer to, and what their Markdown refers to in turn. By path in the source."""

    files: dict[str, Gathered]
    texts: dict[str, Resolved]  # for those with references


def referred_files(brought: Iterable[tuple[Card, str]], resolver: Resolver) -> Build:
    by_owner: dict[str, tuple[Card, set[str]]] = {}
    for card, path in brought:
        by_owner.setdefault(card.owner.name, (card, set()))[1].add(path)
    return combined(*(_referred_by(card, paths, resolver) for card, paths in by_owner.values()))


def _referred_by(card: Card, paths: set[str], resolver: Resolver) -> Build:
    scope = resolver.scope
    named = named_files(card, paths - {card.owner.bundle.root}, resolver)
    used = [*named.files, *paths, *(path for text in named.texts.values() for path in text.brings)]
    jobs = {path: text.job for path, text in named.texts.items()}
    dead = [
        diagnostic
        for path, text in named.texts.items()
        for diagnostic in dead_references(
            scope.show(deployed_path(scope, card.owner, path)), path, [text]
        )
    ]
    return combined(plugin_files(card.owner, used, resolver.catalog, scope, jobs), Build({}, dead))


def named_files(card: Card, paths: Iterable[str], resolver: Resolver) -> Referred:
    """`card` speaks for its bundle."""
    catalog, named = resolver.catalog, Referred(files={}, texts={})
    asked = {card.owner.bundle.root}  # that stands for the whole plugin, whose texts stay
    while new := set(paths) - asked:
        asked |= new
        paths = []
        for file, fault in gathered_at(catalog.tree(card.owner.source), new):
            # The links of a README or a changelog would bring the library's whole manual.
            is_about_plugin = posixpath.basename(file.path).partition(".")[0] in PROJECT_FILES
            is_read = not (fault or is_about_plugin or file.path in named.files)
            named.files[file.path] = Gathered(file, fault)
            if is_read and (mentions := catalog.mentions_in(card, file)):
                text = resolver.resolve(Text(card, file.path, is_brought=True), mentions)
                named.texts[file.path] = text
                paths += text.brings
    return named


def referred_digests(card: Card, resolver: Resolver) -> object:
    """Equal for namesakes that refer to files with the same bytes."""
    names = Names({card.id: card.id.name}, {}, {}, [])
    alone = Resolver(resolver.catalog, resolver.directory, resolver.scope, names)
    paths = [path for each in alone.resolve_resource(card).values() for path in each.brings]
    digests = (
        (
            posixpath.basename(file.path),
            fault or rendered(file, None, resolver.catalog.cache).digest,
        )
        for file, fault in named_files(card, paths, alone).files.values()
    )
    return tuple(sorted(digests))


def plugin_files(
    owner: Owner,
    used: Sequence[str],
    catalog: Catalog,
    scope: Scope,
    jobs: Mapping[str, Job | None] = {},
    *,
    is_code: bool = False,
) -> Build:
    """The files at the `used` paths, and the whole plugin if one is code or the plugin's folder.

    `jobs` has the files whose references change, by their paths in the source. `is_code` says that
    a hook or a server uses the paths, whatever they are called.
    """
    tree, root = catalog.tree(owner.source), owner.bundle.root
    named = gathered_at(tree, (path for path in used if path != root))
    # A skill's script needs only that skill. One that climbs out of it has asked for the root.
    skills = {
        posixpath.dirname(each.file.path)
        for each in owner.bundle.resources
        if each.kind == SKILL.name
    } - {root}
    scripts = [file.path for file, _ in named if is_script(file)]
    code = [path for path in scripts if not is_below_any(path, skills)]
    named += gathered_at(
        tree, (skill for skill in skills if any(path.startswith(f"{skill}/") for path in scripts))
    )
    code += [path for path in used if is_code or path == root]
    homes = filter(
        tree.is_folder, dict.fromkeys(home for path in code for home in _homes_of(path, owner))
    )
    files = {
        each.file.path: each for home in homes for each in whole_plugin(tree, home, owner.source)
    }
    files |= {each.file.path: each for each in named}
    copies = _copies(owner, files.values(), jobs, catalog, scope)
    if not (code or scripts):
        return copies
    present = [file for file, fault in files.values() if not fault]
    receipt = {"bundle": owner.name, "source": root, "transformation": TRANSFORMATION}
    boundary = module_boundary(
        owner, root, present, deployed_path(scope, owner, root), receipt, catalog
    )
    # A manifest counts if it lies beside the code that is used, or above it.
    above = (file for file in present if _is_above(file.path, [root, *code]))
    needed = list(packages_needed(f"bundle {owner.name}", owner, above, catalog))
    return combined(copies, Build(boundary, needed))


def _homes_of(script: str, owner: Owner) -> list[str]:
    """A project that only has files in `.claude/` and the like is no plugin. Its folders are."""
    root, paths = owner.bundle.root, (each.file.path for each in owner.bundle.resources)
    declared = (path for path, *_ in (*owner.bundle.hooks, *owner.bundle.servers))
    places = [path.removeprefix(root) for path in (*paths, *declared) if ".mcp.json" not in path]
    if root or not places or not all(map(tool_folder_of, places)) or script == root:
        # A hidden folder does not come with its plugin, but it does with its own code.
        top = script.removeprefix(root).lstrip("/").partition("/")[0]
        return [root, posixpath.join(root, top)] if top.startswith(".") else [root]
    return [script.partition("/")[0]]


def _is_above(file: str, paths: Iterable[str]) -> bool:
    folder = posixpath.dirname(file)
    return any(not folder or f"{path}/".startswith(f"{folder}/") for path in paths)


def module_boundary(
    owner: Owner,
    folder: str,
    files: Sequence[SourceFile],
    place: str,
    receipt: Receipt,
    catalog: Catalog,
) -> dict[str, Output]:
    """Node reads a script as the nearest `package.json` says, which must not be the project's.

    `files` lie in `folder` of the source, and are deployed in `place`. `receipt` has their origin.
    """
    names = [file.path for file in files]
    has_scripts = any(
        file.path.endswith((".js", ".ts")) or ("." not in file.path[1:] and file.executable)
        for file in files
    )
    if not has_scripts or posixpath.join(folder, PACKAGE) in names:
        return {}
    kind = module_type(catalog.tree(owner.source), owner.bundle.root, folder)
    content = json.dumps({"private": True, **({"type": kind} if kind else {})}).encode() + b"\n"
    origin = {key: receipt[key] for key in ("bundle", "source", "transformation")}
    receipt = {**origin, "hash": digest(content), "provider": PROVIDER}
    return {f"{place}/{PACKAGE}": Output(receipt, content, len(content))}


def packages_needed(
    subject: str, owner: Owner, files: Iterable[SourceFile], catalog: Catalog
) -> Iterator[Diagnostic]:
    for file in files:
        name = posixpath.basename(file.path)
        if name in PACKAGE_LISTS and (
            packages := packages_in(catalog.tree(owner.source), file.path)
        ):
            detail = f"{name}: {shortened(packages, PACKAGES_LISTED)}"
            yield Diagnostic("packages-needed", subject, detail, tuple(packages), file.path)


def _copies(
    owner: Owner,
    gathered: Iterable[Gathered],
    jobs: Mapping[str, Job | None],
    catalog: Catalog,
    scope: Scope,
) -> Build:
    outputs, diagnostics, held = {}, [], set()
    spellings: dict[str, str] = {}
    for file, fault in gathered:
        path, job = deployed_path(scope, owner, file.path), jobs.get(file.path)
        if (twin := spellings.setdefault(path.casefold(), file.path)) != file.path:
            fault = f"its name differs only in case from {twin}"
        result = Rendered(fault=fault) if fault else rendered(file, job, catalog.cache)
        if result.fault:
            detail, line = f"{file.path}: {result.fault}", result.fault_line
            diagnostics.append(
                Diagnostic("dead-reference", f"bundle {owner.name}", detail, (), file.path, line)
            )
            held.add(path)
            continue
        outputs[path] = output_of(owner, file, job, result, TRANSFORMATION)
        diagnostics += [
            Diagnostic(note.code, scope.show(path), note.detail, note.items, file.path)
            for note in result.notes
        ]
    return Build(outputs, diagnostics, frozenset(held))


def output_of(
    owner: Owner, file: SourceFile, job: Job | None, result: Rendered, transformation: str
) -> Output:
    """For any file of a source."""
    receipt: dict[str, Any] = {
        "bundle": owner.name,
        "hash": result.digest,
        "provider": PROVIDER,
        "source": file.path,
        "sourceHash": result.source_digest,
        "transformation": transformation,
    }
    if result.notes:
        receipt["diagnostics"] = [
            f"{code}: {detail}" if detail else code for code, detail, _ in result.notes
        ]
        is_resource = transformation != TRANSFORMATION
        if is_resource and any(CODES[note.code].severity != "note" for note in result.notes):
            receipt["degraded"] = True
    if file.executable and (job is None or job.is_support):
        receipt["executable"] = True
    return Output(receipt, None, result.size, file.location, job)
