"""A folder that deploys whole: a skill with its support files, or an extension."""

import os
import posixpath
import re
from collections.abc import Collection, Container, Iterable, Iterator

from aiwg_omp.markdown.scan import after_anchor, scan
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.sources.conventions import (
    INSTALLER_FILES,
    LOOSE,
    PROJECT_FILES,
    PROJECT_FOLDERS,
    stays_behind,
)
from aiwg_omp.sources.dialects import OMP
from aiwg_omp.sources.documents import Place, header_keys
from aiwg_omp.sources.files import SourceFile, is_below_any, is_script
from aiwg_omp.sources.model import Resource
from aiwg_omp.sources.tree import (
    MAX_DOCUMENT_BYTES,
    MAX_FILE_BYTES,
    MAX_SUPPORT_FILES,
    Entry,
    Tree,
    join,
)
from aiwg_omp.system import inputs
from aiwg_omp.system.filenames import name_fault
from aiwg_omp.system.files import read_bytes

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
        place = Place(EXTENSION.name, OMP)
        return read_package(tree, path, "", members(tree, path), place, bundle)
    if not entry.name.endswith(SCRIPT_ENDINGS) or entry.name.startswith("."):
        return None
    file, fault = tree.file(path, entry, MAX_FILE_BYTES)
    fault = fault or tree.token_fault(entry)
    return Resource(EXTENSION.name, entry.name[:-3], bundle, OMP, file, refusal=fault)


SUPPORT_FOLDERS = frozenset(
    {"scripts", "references", "reference", "assets", "templates", "resources", "examples"}
)
# If the skill names a file in one of these, they are its reading, and hold no rules or prompts.
_READING_FOLDERS = ("rules", "prompts")
_CODE_FOLDERS = frozenset(
    {"src", "source", "lib", "app", "apps", "cmd", "pkg", "internal", "crates", "packages"}
    | {"target", "website", "benches"}
)
_CODE_FILE = re.compile(
    r".*\.(?:[cm]?[jt]sx?|py|rb|rs|go|java|kt|swift|cs|c|cc|cpp|h|lock|lockb|sum|mod)"
    r"|Cargo\.toml|Makefile|Dockerfile|tsconfig\.json|.*-lock\.\w+"
)
_ALWAYS = re.compile(r"LICEN[CS]E.*|NOTICE.*|requirements\.txt|\.env\..*")
_REPOSITORY_MARKS = frozenset({".github", ".claude-plugin", "src", "skills", "CONTRIBUTING.md"})


def is_one_skill(tree: Tree, main: str) -> bool:
    """Whether the source is the folder of one skill in a library. Then all of it is the skill."""
    *above, name = tree.root.split(os.sep)
    if inputs.exists(os.path.join(tree.root, ".git")):
        return False
    if "skills" in above[-2:] and "skills" not in tree.list(""):
        return True
    # A skill's own folder has the skill's name. The checkout of a whole repository never has.
    header_name = rf"(?m)^name: *[\"']?{re.escape(name)}[\"']?\s*$"
    has_its_name = re.search(header_name, _text_of(tree, main)) is not None
    return has_its_name and _REPOSITORY_MARKS.isdisjoint(tree.list(""))


def with_top_skill(
    tree: Tree, main: str, place: Place, bundle: str, found: Collection[Resource]
) -> list[Resource]:
    """The skill whose file is `main`, and the `found` resources that are not its reading."""
    folder, main_name = posixpath.split(main)
    named = _names_in(tree, folder, _text_of(tree, main))
    reading = {join(folder, name) for name in _READING_FOLDERS if name in named}
    others = [r for r in found if r.kind != LOOSE and not is_below_any(r.file.path, reading)]
    other_skills = {
        posixpath.dirname(r.file.path) if r.file.path.endswith(f"/{main_name}") else r.file.path
        for r in others
        if r.kind == SKILL.name
    }
    is_alone = all(r.file.path.startswith(".") for r in others)
    usual = {name for name in tree.list(folder) if _is_support(name, is_alone)}

    def skill_of(names: set[str]) -> Resource | None:
        paths = (join(folder, name) for name in sorted(names))
        files = (each for path in paths for each in members(tree, path, other_skills))
        return read_package(tree, folder, main_name, files, place._replace(kind=SKILL.name), bundle)

    names = {main_name, *named, *usual}
    skill = skill_of(names)
    if skill and any(map(is_script, skill.files)):  # they may need any file of the plugin
        whole = (name for name in tree.list(folder) if name[0] != "." and not stays_behind(name))
        skill = skill_of({*names, *whole})
    return [*others, *filter(None, [skill])]


def _is_support(name: str, is_alone: bool) -> bool:
    if name in SUPPORT_FOLDERS or _ALWAYS.fullmatch(name):
        return True
    return is_alone and not _is_about_project(name) and not _is_source_code(name)


def _is_about_project(name: str) -> bool:
    return name.startswith(".") or name.partition(".")[0] in PROJECT_FILES


def _is_source_code(name: str) -> bool:
    is_code_folder = name in _CODE_FOLDERS or stays_behind(name) or name in PROJECT_FOLDERS
    return is_code_folder or _CODE_FILE.fullmatch(name) is not None


def _names_in(tree: Tree, folder: str, text: str) -> set[str]:
    """The entries of `folder` that hold a file which the text names."""
    modules = [f"{name}/__main__.py" for name in re.findall(r"python\S* -m (\w+)", text)]
    paths = {word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./-]+", text)}
    paths |= {after_anchor(each.typed) for each in scan(text, is_main=False)}
    present = (path for path in (*paths, *modules) if tree.entry(join(folder, path)))
    files = (path for path in present if "/" in path or not tree.is_folder(join(folder, path)))
    return {name for path in files if not _is_about_project(name := path.partition("/")[0])}


def _text_of(tree: Tree, path: str) -> str:
    entry = tree.entry(path)
    if entry is None:
        return ""
    file, fault = tree.file(path, entry, MAX_DOCUMENT_BYTES)
    return "" if fault else read_bytes(file.location).decode(errors="replace")
