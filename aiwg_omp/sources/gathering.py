"""Which files must come along for some paths in a plugin to be of use. It reads the source."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.conventions import INSTALLER_FILES, KIND_FOLDERS, PROJECT_FILES
from aiwg_omp.sources.model import SCRIPT_ENDINGS, SourceFile, is_script
from aiwg_omp.sources.other_files import PACKAGE_FILES
from aiwg_omp.sources.script_words import installed_paths, script_words
from aiwg_omp.sources.tree import MAX_FILE_BYTES, MAX_SUPPORT_FILES, Tree, join, name_fault
from aiwg_omp.system.files import read_bytes

# These come along only if they are named, and never as a part of a folder.
_NOT_NEEDED_FOLDERS = frozenset(
    {"test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "e2e", "evals"}
    | {"doc", "docs", "dist", "build", "target", "coverage", "venv"}
)
_TEST_FILE = re.compile(r"test_.*\.py|conftest\.py|.*(?:[._]test|\.spec)\.\w+|.*\.(?:bats|pyc)")
_IMPORT_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", ".json")
# A script that names these means the user's. The source's own may hold credentials.
_TOOL_SETTINGS = re.compile(r"(?:\A|/)(?:\.mcp\.json|\.[^/]+/(?:settings|mcp)\.json)\Z")
# Where package.json names what it starts, and pyproject.toml what a build reads.
_PACKAGE_ENTRY = re.compile(
    r"""(?m)(?:"(?:main|bin|start)"\s*:|^(?:readme|license)\s*=)\s*("[^"]*"|'[^']*'|\{[^}]*\})"""
)


class Gatherer:
    """Paths are those in the source. Scripts share most of their needs, so each answer is kept."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._present: dict[str, bool] = {}
        self._contents: dict[tuple[str, str, bool], list[str]] = {}
        self._files: dict[str, tuple[SourceFile, str]] = {}
        self._needs: dict[tuple[str, str], list[str]] = {}

    def has(self, path: str) -> bool:
        if path not in self._present:
            self._present[path] = self._is_present(path)
        return self._present[path]

    def _is_present(self, path: str) -> bool:
        entry = self.tree.entry(path)
        if entry is None:
            return not path
        return entry.name.lower() not in INSTALLER_FILES and not self.tree.holds_secret(entry)

    def gather(self, root: str, paths: Sequence[str]) -> list[tuple[SourceFile, str]]:
        """Each file, and why it must not be read, if there is a reason."""
        queue = [path for path in paths if self.has(path)]
        if root in queue:
            queue += self._package_entries(root)
        seen = set(queue)
        taken: set[str] = set()
        for path in queue:
            for each in self._files_at(root, path):
                taken.add(each)
                file, fault = self._file(each)
                if not fault and is_script(file):
                    queue += [need for need in self._needed_by(root, file) if need not in seen]
                    seen.update(self._needed_by(root, file))
        # A script may also find its neighbours by a name that it works out.
        scripts = (path for path in taken if is_script(self._file(path)[0]))
        for folder in {posixpath.dirname(path) for path in scripts}:
            if os.path.basename(folder or self.tree.root) == ".claude":
                # Claude Code keeps its settings and the user's history there.
                neighbours = self._files_in(root, folder, deep=False)
                taken.update(path for path in neighbours if is_script(self._file(path)[0]))
            else:
                taken.update(self._files_in(root, folder, deep=folder not in (root, "")))
        if len(taken) > MAX_SUPPORT_FILES:
            fault = f"needs more than {MAX_SUPPORT_FILES:,} files"
            return [(SourceFile(path, "", None, False), fault) for path in paths]
        return [self._file(path) for path in sorted(taken)]

    def sought_in_claude(self, script: str) -> list[str]:
        """The source's scripts that this one expects to be installed in a `.claude` folder."""
        paths = installed_paths(self._text(script)) if is_script(self._file(script)[0]) else []
        top = ".claude/" if os.path.basename(self.tree.root) == ".claude" else ""
        return [p for p in paths if p.endswith(SCRIPT_ENDINGS) and self.has(p.removeprefix(top))]

    def _package_entries(self, root: str) -> Iterator[str]:
        """Build output and a README do not come with the plugin's folder, so they are named."""
        for path in filter(self.has, (join(root, "package.json"), join(root, "pyproject.toml"))):
            text = self._text(path)
            words = re.findall(r"[\w./@-]+\.\w+|LICENSE", " ".join(_PACKAGE_ENTRY.findall(text)))
            yield from filter(self.has, (join(root, word.removeprefix("./")) for word in words))

    def _text(self, path: str) -> str:
        file, fault = self._file(path)
        try:
            return "" if fault else read_bytes(file.location).decode()
        except (OSError, UnicodeDecodeError):  # a program, or a fault that its copy will name
            return ""

    def _file(self, path: str) -> tuple[SourceFile, str]:
        if path not in self._files:
            folder, _, name = path.rpartition("/")
            file, fault = self.tree.file(path, self.tree.list(folder)[name], MAX_FILE_BYTES)
            self._files[path] = file, fault or max(map(name_fault, path.split("/")))
        return self._files[path]

    def _files_at(self, root: str, path: str) -> Iterator[str]:
        if f"/{path}".endswith(SKILL.main_file) and posixpath.dirname(path) != root:
            path = posixpath.dirname(path)  # a skill names its own files in too many ways
        if not self.tree.is_folder(path):
            yield path
        elif path != root:
            yield from self._files_in(root, path, deep=True)
        else:
            files = self._files_in(root, root, deep=True)
            yield from (each for each in files if not _is_resource_text(root, each))

    def _files_in(self, root: str, folder: str, *, deep: bool) -> list[str]:
        if (root, folder, deep) not in self._contents:
            self._contents[root, folder, deep] = list(self._list_files(root, folder, deep=deep))
        return self._contents[root, folder, deep]

    def _list_files(self, root: str, folder: str, *, deep: bool) -> Iterator[str]:
        for name in self.tree.list(folder):
            path = join(folder, name)
            is_about_plugin = folder == root and name.partition(".")[0] in PROJECT_FILES
            if name.startswith(".") or is_about_plugin or not self.has(path):
                continue
            if not self.tree.is_folder(path):
                # The extension holds those hooks that may be deployed.
                if not _TEST_FILE.fullmatch(name) and name != "hooks.json":
                    yield path
            elif deep and name not in _NOT_NEEDED_FOLDERS:
                yield from self._files_in(root, path, deep=True)

    def _needed_by(self, root: str, script: SourceFile) -> list[str]:
        if (root, script.path) not in self._needs:
            self._needs[root, script.path] = list(dict.fromkeys(self._read_needs(root, script)))
        return self._needs[root, script.path]

    def _read_needs(self, root: str, script: SourceFile) -> Iterator[str]:
        if not (text := self._text(script.path)):
            return
        words = script_words(text)
        folders = [posixpath.dirname(script.path)]
        while folders[-1] not in (root, ""):
            folders.append(posixpath.dirname(folders[-1]))
        for folder in folders:
            yield from filter(self.has, (join(folder, name) for name in PACKAGE_FILES))
        for path, height in words.paths:
            # TypeScript imports `x.ts` as `x.js`.
            spellings = [*(path + end for end in _IMPORT_ENDINGS), re.sub(r"\.js$", ".ts", path)]
            found = self._nearest(folders[: height + words.height + 1], spellings)
            if not found or _TOOL_SETTINGS.search(f"{self.tree.root}/{found}"):
                continue
            is_own = height or (path in KIND_FOLDERS and path in words.in_plugin)
            if is_own or not self._is_likely_the_users(found):
                yield found
        is_in_package = self.has(join(folders[0], "__init__.py"))
        for module, height in words.modules:
            # The plugin's own folder may be the package.
            inner = module.removeprefix(f"{posixpath.basename(root or self.tree.root)}/")
            spellings = [f"{module}.py", module, f"{inner}.py", inner]
            reach = folders if is_in_package else folders[: height + words.height + 1]
            if (found := self._nearest(reach, spellings)) and not self._is_likely_the_users(found):
                yield found

    def _nearest(self, folders: Sequence[str], spellings: Sequence[str]) -> str:
        paths = (join(folder, spelling) for folder in folders for spelling in spellings)
        return next(filter(self.has, paths), "")

    def _is_likely_the_users(self, path: str) -> bool:
        """A script that names `tests` or `README.md` mostly means those of the project."""
        name = posixpath.basename(path)
        if not self.tree.is_folder(path):
            return name.partition(".")[0] in PROJECT_FILES
        if name in KIND_FOLDERS:  # with no resource in it, it is the script's data
            listing = self.tree.list(path)
            return any(n.endswith(".md") or self.tree.is_folder(join(path, n)) for n in listing)
        return name in _NOT_NEEDED_FOLDERS or name.startswith(".")


def _is_resource_text(root: str, path: str) -> bool:
    top = path.removeprefix(root).lstrip("/").partition("/")[0]
    return top in KIND_FOLDERS and path.endswith(".md")
