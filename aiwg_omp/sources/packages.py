"""A folder that deploys whole: a skill with its support files, or an extension."""

from collections.abc import Container, Iterable, Iterator

from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.sources.conventions import INSTALLER_FILES
from aiwg_omp.sources.documents import Place
from aiwg_omp.sources.model import Resource, SourceFile
from aiwg_omp.sources.peek import header_keys
from aiwg_omp.sources.tree import (
    MAX_DOCUMENT_BYTES,
    MAX_FILE_BYTES,
    MAX_SUPPORT_FILES,
    Entry,
    Tree,
    join,
    name_fault,
)

Member = tuple[str, Entry]  # by its path in the source
SCRIPT_ENDINGS = (".ts", ".js")


def skill_file(tree: Tree, folder: str, kind: str) -> str:
    """The name of the file that makes `folder` a skill, if there is one."""
    listing = tree.list(folder)
    if "SKILL.md" in listing:
        return "SKILL.md"
    # Without a header or among commands, `skill.md` is about skills.
    for name in sorted(listing.keys() & {"skill.md", "Skill.md", "SKILL.MD"}):
        file, fault = tree.file(join(folder, name), listing[name], MAX_DOCUMENT_BYTES)
        if kind == SKILL.name or (not kind and not fault and b"name" in header_keys(file.location)):
            return name
    return ""


def members(tree: Tree, path: str, without: Container[str] = ()) -> Iterator[Member]:
    """The files at or below `path`. A folder that cannot be entered counts as a file."""
    entry = tree.entry(path)
    if entry is not None:
        yield from _members_at(tree, path, entry, without)
    elif not path:
        yield from _members_in(tree, "", without)


def _members_at(tree: Tree, path: str, entry: Entry, without: Container[str]) -> Iterator[Member]:
    if path in without or entry.name.lower() in INSTALLER_FILES:
        return
    is_folder = not tree.link_fault(entry) and entry.is_dir() and not name_fault(entry.name)
    if is_folder and not tree.submodule_fault(path):
        yield from _members_in(tree, path, without)
    elif entry.name.lower() != "skill.md" and tree.holds_secret(entry):  # that refuses its skill
        tree.skip_private(path)
    else:
        yield path, entry


def _members_in(tree: Tree, folder: str, without: Container[str]) -> Iterator[Member]:
    for name, entry in tree.list(folder).items():
        yield from _members_at(tree, join(folder, name), entry, without)


def read_package(
    tree: Tree, folder: str, main: str, found: Iterable[Member], place: Place, bundle: str
) -> Resource | None:
    """`main` is the name of a skill's own file. An extension has none."""
    files: dict[str, SourceFile] = {}
    refusal = ""
    for path, entry in found:
        inner = path[len(folder) :].lstrip("/")
        limit = MAX_DOCUMENT_BYTES if inner == main else MAX_FILE_BYTES
        files[inner], fault = tree.file(path, entry, limit)
        fault = fault or tree.token_fault(entry)
        if len(files) > MAX_SUPPORT_FILES:
            refusal = f"has more than {MAX_SUPPORT_FILES:,} files"
            break
        if fault and not refusal:
            refusal = fault if inner == main else f"{path}: {fault}"
    if len(files) > 1 and len({inner.casefold() for inner in files}) < len(files):
        refusal = "two of its files have names that differ only in case"
    if not files:
        return None
    file = files.pop(main) if main in files else next(iter(files.values()))
    stem = folder.rpartition("/")[2] or bundle
    support = tuple(files.items())
    return Resource(place.kind, stem, bundle, place.dialect, file, support, refusal, place.aside)


def read_extension(tree: Tree, path: str, entry: Entry, bundle: str) -> Resource | None:
    """One file or folder of an `extensions` folder."""
    if tree.is_folder(path):
        place = Place(EXTENSION.name, "omp")
        return read_package(tree, path, "", members(tree, path), place, bundle)
    if not entry.name.endswith(SCRIPT_ENDINGS) or entry.name.startswith("."):
        return None
    file, fault = tree.file(path, entry, MAX_FILE_BYTES)
    fault = fault or tree.token_fault(entry)
    return Resource(EXTENSION.name, entry.name[:-3], bundle, "omp", file, refusal=fault)
