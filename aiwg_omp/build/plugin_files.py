"""What comes along from a plugin: the documents that its texts refer to, or the whole of it."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from aiwg_omp.build.jobs import Work, job_for
from aiwg_omp.build.names import Names
from aiwg_omp.build.places import TRANSFORMATION, deployed_path
from aiwg_omp.build.references import Resolved, Resolver, Text, dead_references
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.wanted.contribution import Contribution, combined
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import PROVIDER, Receipt
from aiwg_omp.render.cached import Renderer
from aiwg_omp.render.job import Job
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.conventions import PROJECT_FILES, tool_folder_of
from aiwg_omp.sources.model import Owner, SourceFile, is_script
from aiwg_omp.sources.other_files import Gathered
from aiwg_omp.system.files import digest

PACKAGE = "package.json"
PACKAGE_LISTS = (PACKAGE, "requirements.txt", "pyproject.toml")
PACKAGES_LISTED = 6


class Named(NamedTuple):
    """What texts refer to, and what their Markdown refers to in turn. By path in the source."""

    files: dict[str, Gathered]
    texts: dict[str, Resolved]  # for those with references


def referred_files(work: Sequence[Work], resolver: Resolver, renderer: Renderer) -> Contribution:
    by_owner: dict[str, list[Work]] = {}
    for each in work:
        if each.brings:
            by_owner.setdefault(each.card.owner.name, []).append(each)
    return combined(*(_referred_by(group, resolver, renderer) for group in by_owner.values()))


def _referred_by(work: Sequence[Work], resolver: Resolver, renderer: Renderer) -> Contribution:
    card, scope = work[0].card, resolver.scope
    paths = {path for each in work for path in each.brings}
    named = named_files(card, paths - {card.owner.bundle.root}, resolver)
    support = job_for(card, "", ())._replace(is_support=True)
    jobs = {
        path: support._replace(path=path, references=text.references)
        for path, text in named.texts.items()
        if text.references
    }
    paths |= {path for text in named.texts.values() for path in text.brings}
    used = [*named.files, *paths]
    files = plugin_files(card.owner, used, resolver.catalog, renderer, scope, jobs)
    for path, text in named.texts.items():
        subject = scope.show(deployed_path(scope, card.owner, path))
        files.diagnostics.extend(dead_references(subject, [text]))
    return files


def named_files(card: Card, paths: Iterable[str], resolver: Resolver) -> Named:
    """`card` speaks for its bundle."""
    catalog, named = resolver.catalog, Named(files={}, texts={})
    asked = {card.owner.bundle.root}  # that stands for the whole plugin, whose texts stay
    while new := set(paths) - asked:
        asked |= new
        paths = []
        for file, fault in catalog.other_files(card.owner.source).at(new):
            # The links of a README or a changelog would bring the library's whole manual.
            is_about_plugin = posixpath.basename(file.path).partition(".")[0] in PROJECT_FILES
            is_read = not (fault or is_about_plugin or file.path in named.files)
            named.files[file.path] = Gathered(file, fault)
            if is_read and (mentions := catalog.mentions_in(card, file)):
                text = resolver.resolve(Text(card, file.path, is_brought=True), mentions)
                named.texts[file.path] = text
                paths += text.brings
    return named


def referred_digests(card: Card, resolver: Resolver, renderer: Renderer) -> object:
    """Equal for namesakes that refer to files with the same bytes."""
    names = Names({card.id: card.id.name}, {}, {}, [])
    alone = Resolver(resolver.catalog, resolver.directory, resolver.scope, names)
    paths = [path for each in alone.resolve_resource(card).values() for path in each.brings]
    digests = (
        (posixpath.basename(file.path), fault or renderer.rendered(file, None).digest)
        for file, fault in named_files(card, paths, alone).files.values()
    )
    return tuple(sorted(digests))


def plugin_files(
    owner: Owner,
    used: Sequence[str],
    catalog: Catalog,
    renderer: Renderer,
    scope: Scope,
    jobs: Mapping[str, Job] = {},
    *,
    is_code: bool = False,
) -> Contribution:
    """The files at the `used` paths, and the whole plugin if one is code or the plugin's folder.

    `jobs` has the files whose references change, by their paths in the source. `is_code` says that
    a hook or a server uses the paths, whatever they are called.
    """
    source, root = catalog.other_files(owner.source), owner.bundle.root
    named = source.at(path for path in used if path != root)
    code = [file.path for file, _ in named if is_script(file)]
    code += [path for path in used if is_code or path == root]
    homes = filter(source.is_folder, dict.fromkeys(_home_of(path, owner) for path in code))
    files = {each.file.path: each for home in homes for each in source.whole(home)}
    files |= {each.file.path: each for each in named}
    result = _copies(owner, files.values(), jobs, renderer, scope)
    if code:
        present = [file for file, fault in files.values() if not fault]
        place = deployed_path(scope, owner, root)
        receipt = {"bundle": owner.name, "source": root, "transformation": TRANSFORMATION}
        result.wanted.update(module_boundary(owner, root, present, place, receipt, catalog))
        # A manifest counts if it lies beside the code that is used, or above it.
        above = (file for file in present if _is_above(file.path, [root, *code]))
        result.diagnostics.extend(packages_needed(f"bundle {owner.name}", owner, above, catalog))
    return result


def _home_of(script: str, owner: Owner) -> str:
    """A project that only has files in `.claude/` and the like is no plugin. Its folders are."""
    root, paths = owner.bundle.root, (each.file.path for each in owner.bundle.resources)
    declared = (path for path, *_ in (*owner.bundle.hooks, *owner.bundle.servers))
    places = [path.removeprefix(root) for path in (*paths, *declared) if ".mcp.json" not in path]
    if root or not places or not all(map(tool_folder_of, places)) or script == root:
        return root
    return script.partition("/")[0]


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
) -> dict[str, Wanted]:
    """Node reads a script as the nearest `package.json` says, which must not be the project's.

    `files` lie in `folder` of the source, and are deployed in `place`.
    """
    names = [file.path for file in files]
    has_scripts = any(
        file.path.endswith((".js", ".ts")) or ("." not in file.path[1:] and file.executable)
        for file in files
    )
    if not has_scripts or posixpath.join(folder, PACKAGE) in names:
        return {}
    kind = catalog.other_files(owner.source).module_type(owner.bundle.root, folder)
    content = json.dumps({"private": True, **({"type": kind} if kind else {})}).encode() + b"\n"
    receipt = {**receipt, "hash": digest(content), "provider": PROVIDER}
    return {f"{place}/{PACKAGE}": Wanted(receipt, lambda: content, size=len(content))}


def packages_needed(
    subject: str, owner: Owner, files: Iterable[SourceFile], catalog: Catalog
) -> Iterator[Diagnostic]:
    for file in files:
        name = posixpath.basename(file.path)
        if name in PACKAGE_LISTS and (
            packages := catalog.other_files(owner.source).packages_in(file.path)
        ):
            more = len(packages) - PACKAGES_LISTED
            listed = ", ".join(packages[:PACKAGES_LISTED]) + f", and {more} more" * (more > 0)
            yield Diagnostic("packages-needed", subject, f"{name}: {listed}")


def _copies(
    owner: Owner,
    gathered: Iterable[Gathered],
    jobs: Mapping[str, Job],
    renderer: Renderer,
    scope: Scope,
) -> Contribution:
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
        result.wanted[path] = Wanted(
            receipt, partial(renderer.content, file, job, rendered.digest), size=rendered.size
        )
        result.diagnostics.extend(
            Diagnostic(code, scope.show(path), text) for code, text in rendered.notes
        )
    return result
