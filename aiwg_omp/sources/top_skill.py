"""A SKILL.md at the top of a repository or plugin. Only a part of that folder belongs to it."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator

from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.conventions import KIND_FOLDERS, LOOSE, PROJECT_FILES, PROJECT_FOLDERS
from aiwg_omp.sources.documents import Place
from aiwg_omp.sources.model import Resource, is_below_any
from aiwg_omp.sources.packages import members, read_package
from aiwg_omp.sources.tree import MAX_DOCUMENT_BYTES, Tree, join
from aiwg_omp.system.files import read_bytes

SUPPORT_FOLDERS = frozenset(
    {"scripts", "references", "reference", "assets", "templates", "resources", "examples"}
)
# If the skill names a file in one of these, they are its reading, and hold no rules or prompts.
_READING_FOLDERS = ("rules", "prompts")
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "testdata", "fixtures", "e2e", "evals"})
_CODE_FOLDERS = frozenset(
    {"src", "source", "lib", "app", "apps", "cmd", "pkg", "internal", "crates", "packages"}
    | {"target", "website", "benches"}
)
_CODE_FILE = re.compile(
    r".*\.(?:[cm]?[jt]sx?|py|rb|rs|go|java|kt|swift|cs|c|cc|cpp|h|lock|lockb|sum|mod)"
    r"|Cargo\.toml|Makefile|Dockerfile|tsconfig\.json|.*-lock\.\w+"
)
_SCRIPT = re.compile(r"[^.]+|.*\.(?:py|sh|bash|[cm]?[jt]s|rb|ps1)")
_ALWAYS = re.compile(r"LICEN[CS]E.*|NOTICE.*|requirements\.txt|\.env\..*")
_REPOSITORY_MARKS = frozenset({".github", ".claude-plugin", "src", "skills", "CONTRIBUTING.md"})


def is_one_skill(tree: Tree, main: str) -> bool:
    """Whether the source is the folder of one skill in a library. Then all of it is the skill."""
    *above, name = tree.root.split(os.sep)
    if os.path.lexists(os.path.join(tree.root, ".git")):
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
    names = _with_what_scripts_need(tree, folder, {main_name, *named, *usual}, other_skills)
    files = (each for n in sorted(names) for each in members(tree, join(folder, n), other_skills))
    skill = read_package(tree, folder, main_name, files, place._replace(kind=SKILL.name), bundle)
    return [*others, *filter(None, [skill])]


def _is_support(name: str, is_alone: bool) -> bool:
    if name in SUPPORT_FOLDERS or _ALWAYS.fullmatch(name):
        return True
    return is_alone and not _is_about_project(name) and not _is_source_code(name)


def _is_about_project(name: str) -> bool:
    return name.startswith(".") or name.partition(".")[0] in PROJECT_FILES


def _is_source_code(name: str) -> bool:
    is_code_folder = name in _CODE_FOLDERS or name in _TEST_FOLDERS or name in PROJECT_FOLDERS
    return is_code_folder or _CODE_FILE.fullmatch(name) is not None


def _with_what_scripts_need(
    tree: Tree, folder: str, names: set[str], other_skills: set[str]
) -> set[str]:
    queue = sorted(names)
    for name in queue:
        for path, entry in members(tree, join(folder, name), other_skills):
            if _SCRIPT.fullmatch(entry.name):
                needed = _names_in(tree, folder, _text_of(tree, path)) - _TEST_FOLDERS
                if entry.name.endswith(("js", "ts")):
                    needed |= tree.list(folder).keys() & {"package.json"}
                queue.extend(sorted(needed.difference(queue)))
    return set(queue)


def _names_in(tree: Tree, folder: str, text: str) -> set[str]:
    """The entries of `folder` that the text refers to."""
    listing = tree.list(folder)
    modules = re.findall(r"(?m)(?:^[ \t]*(?:from|import)|python\S* -m) +(\w+)", text)
    named = {name for module in modules for name in (module, f"{module}.py") if name in listing}
    steps = ((name, inner) for name, inner in _path_steps(text) if name in listing)
    return named | {name for name, inner in steps if _is_meant(tree, folder, name, inner)}


def _is_meant(tree: Tree, folder: str, name: str, inner: str | None) -> bool:
    if _is_about_project(name):
        return False
    path = join(folder, name)
    if not tree.is_folder(path):
        return True
    if inner == "":  # a bare `src/` is more often the user's folder than this one
        return not _is_source_code(name) and name not in KIND_FOLDERS
    return any(inner in (each, each.partition(".")[0]) for each in tree.list(path))


def _path_steps(text: str) -> Iterator[tuple[str, str | None]]:
    """Each name in each word that may be a path, with the name after its slash if it has one."""
    words = " ".join(word for word in set(text.split()) if "/" in word or "." in word)
    for word in set(re.findall(r"[\w./-]+", words)):
        names = word.rstrip(".").split("/")
        yield from zip(names, [*names[1:], None], strict=True)


def _text_of(tree: Tree, path: str) -> str:
    entry = tree.entry(path)
    if entry is None:
        return ""
    file, fault = tree.file(path, entry, MAX_DOCUMENT_BYTES)
    return "" if fault else read_bytes(file.location).decode(errors="replace")
