"""Find the resources below one folder, by the conventions that agent tools share."""

import os
from collections.abc import Callable, Iterator

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.conventions import (
    ANY_SUFFIX,
    FOLDER_DIALECTS,
    INSTALLER_FILES,
    KIND_FOLDERS,
    LOOSE,
    PROJECT_FOLDERS,
    SAMPLE_FOLDERS,
    SUFFIXES,
    TOOL_FOLDERS,
    header_keys,
    is_about_resources,
)
from aiwg_omp.sources.model import Resource, SourceFile
from aiwg_omp.sources.tree import (
    MAX_DOCUMENT_BYTES,
    MAX_FILE_BYTES,
    MAX_SUPPORT_FILES,
    Tree,
    join,
    name_fault,
)

COPILOT_PLUGIN = ".github/plugin/plugin.json"


class Walk:
    """Collects one bundle's resources. `nested` claims folders that are bundles of their own."""

    def __init__(
        self, tree: Tree, bundle: str, nested: Callable[[str], bool] = lambda _: False
    ) -> None:
        self.tree = tree
        self.bundle = bundle
        self.nested = nested
        self.diagnostics: list[Diagnostic] = []
        self._found: dict[str, Resource] = {}
        self._links: list[tuple[str, str, str, bool]] = []
        self._following = False
        self._homes: set[str] = set()  # folders whose every Markdown file is a resource

    def resources(self) -> tuple[Resource, ...]:
        """Links are followed last, so that a mirror never stands in for its original."""
        self._following, followed = True, set()
        seen = {os.path.realpath(r.file.location) for r in self._found.values() if self._links}
        seen -= {r.file.location for r in self._found.values() if r.kind == LOOSE}
        self._links.sort(key=lambda link: link[1] == "skill")  # some tools mirror agents as skills
        while self._links:
            path, kind, dialect, deep = self._links.pop(0)
            target = os.path.realpath(f"{self.tree.root}/{path}")
            if target in followed:
                continue
            followed.add(target)
            before = set(self._found)
            self.visit(path, kind, dialect, deep)
            for new in sorted(self._found.keys() - before):
                original = os.path.realpath(self._found[new].file.location)
                if original in seen:
                    del self._found[new]
                seen.add(original)
        return tuple(self._found[path] for path in sorted(self._found))

    def visit(self, path: str, kind: str = "", dialect: str = "claude", deep: bool = True) -> None:
        """Take what is at `path`. `kind` is what the folders above say that it holds."""
        is_folder = self.tree.is_folder(path)
        self._homes.add(path if is_folder else path.rpartition("/")[0])
        if is_folder:
            self._folder(path, kind, dialect, deep)
        elif entry := self.tree.entry(path):
            if fault := self.tree.link_fault(entry):
                self._refuse(path, entry, kind or "agent", fault)
            else:
                self._file(path, entry, kind, dialect)

    def _folder(self, folder: str, kind: str, dialect: str, deep: bool) -> None:
        listing = self.tree.list(folder)
        if main := self._skill_file(folder, kind):
            if listing[main].is_symlink() and not self._following:
                self._links.append((folder, kind, dialect, deep))
            else:
                self._package("skill", folder, main, dialect)
            return
        if ".github" in listing and folder and self.tree.entry(f"{folder}/{COPILOT_PLUGIN}"):
            dialect = "copilot"
        above = folder.rpartition("/")[0].rpartition("/")[2]
        if kind and (not above or above in TOOL_FOLDERS):
            self._homes.add(folder)
        among_skills = kind == "skill" and folder.rpartition("/")[2] == "skills"
        for name, entry in listing.items():
            path = join(folder, name)
            if name.startswith(".") and not (among_skills or name in TOOL_FOLDERS):
                continue
            inner_kind = kind if kind and name != "skills" else KIND_FOLDERS.get(name, "")
            inner_dialect = FOLDER_DIALECTS.get(name, dialect)
            if entry.is_symlink():
                if fault := self.tree.link_fault(entry):
                    self._bad_link(path, entry, inner_kind, fault)
                elif inner_kind and (deep or not entry.is_dir()):
                    self._links.append((path, inner_kind, inner_dialect, deep))
            elif not entry.is_dir():
                # Markdown beside skill folders is a skill; further down it is their reading.
                flat = kind != "skill" or among_skills
                self._file(path, entry, kind if flat else "none", dialect)
            elif name == "extensions" and dialect == "omp" and not kind:
                self._extensions(path)
            elif deep and not self._skipped(path, name, kind) and not self.nested(path):
                self._folder(path, inner_kind, inner_dialect, deep)

    def _skill_file(self, folder: str, kind: str) -> str:
        listing = self.tree.list(folder)
        if "SKILL.md" in listing:
            return "SKILL.md"
        # Without a header or among commands, `skill.md` is about skills.
        for name in listing.keys() & {"skill.md", "Skill.md", "SKILL.MD"}:
            file, fault = self.tree.file(join(folder, name), listing[name], MAX_DOCUMENT_BYTES)
            if kind == "skill" or not (kind or fault or b"name" not in header_keys(file.location)):
                return name
        return ""

    def _skipped(self, path: str, name: str, kind: str) -> bool:
        if name in SAMPLE_FOLDERS:
            return not (kind == "skill" and "SKILL.md" in self.tree.list(path))
        if name in PROJECT_FOLDERS and not kind:
            return "SKILL.md" not in self.tree.list(path)
        return f"/{path}".endswith("/.github/workflows")

    def _file(self, path: str, entry: "os.DirEntry[str]", kind: str, dialect: str) -> None:
        name = entry.name
        lower = name.lower()
        folder = path.rpartition("/")[0]
        needs_header = False
        if lower.endswith(ANY_SUFFIX):
            suffix = next(filter(lower.endswith, SUFFIXES))
            stem, (kind, its_dialect) = name[: -len(suffix)], SUFFIXES[suffix]
            dialect = its_dialect or dialect
            if stem == "README":
                return
        elif not lower.endswith(".md") or kind == "none" or is_about_resources(name[:-3], kind):
            return
        elif name == "RULES.md" and dialect == "omp" and not kind:
            stem, kind = f"{self.bundle}-rules", "rule"
        else:
            stem = name[:-3]
            # Notes lie among agents too, and each would become one with every tool.
            needs_header = kind in ("agent", "skill") and (
                stem.isupper() or folder not in self._homes
            )
        if stem == "RULE":  # Cursor's `<name>/RULE.md`
            stem = folder.rpartition("/")[2] or stem
        file, fault = self.tree.file(path, entry, MAX_DOCUMENT_BYTES)
        if fault or not needs_header or header_keys(file.location):
            self._found[path] = Resource(kind or LOOSE, stem, self.bundle, dialect, file, (), fault)

    def _extensions(self, folder: str) -> None:
        for name, entry in self.tree.list(folder).items():
            path = join(folder, name)
            if self.tree.is_folder(path):
                self._package("extension", path, "", "omp")
            elif name.endswith((".ts", ".js")) and not name.startswith("."):
                file, fault = self.tree.file(path, entry, MAX_FILE_BYTES)
                self._found[path] = Resource(
                    "extension", name[:-3], self.bundle, "omp", file, (), fault
                )

    def _package(self, kind: str, folder: str, main: str, dialect: str) -> None:
        """A folder that deploys whole: a skill with its `main` file, or an extension."""
        files: dict[str, SourceFile] = {}
        refusal = ""
        for inner, entry in self._below(folder, ""):
            limit = MAX_DOCUMENT_BYTES if inner == main else MAX_FILE_BYTES
            files[inner], fault = self.tree.file(join(folder, inner), entry, limit)
            if len(files) > MAX_SUPPORT_FILES:
                refusal = f"has more than {MAX_SUPPORT_FILES:,} files"
                break
            if fault and not refusal:
                refusal = fault if inner == main else f"{join(folder, inner)}: {fault}"
        if len(files) > 1 and len({inner.casefold() for inner in files}) < len(files):
            refusal = "two of its files have names that differ only in case"
        if files:
            file = files.pop(main) if main in files else next(iter(files.values()))
            stem = folder.rpartition("/")[2] or self.bundle
            self._found[file.path] = Resource(
                kind, stem, self.bundle, dialect, file, tuple(files.items()), refusal
            )

    def _below(self, folder: str, prefix: str) -> Iterator[tuple[str, "os.DirEntry[str]"]]:
        for name, entry in self.tree.list(folder).items():
            if entry.is_dir() and not self.tree.link_fault(entry) and not name_fault(name):
                yield from self._below(join(folder, name), f"{prefix}{name}/")
            elif name.lower() not in INSTALLER_FILES:
                yield prefix + name, entry

    def _bad_link(self, path: str, entry: "os.DirEntry[str]", kind: str, fault: str) -> None:
        if kind or entry.name.endswith(ANY_SUFFIX):
            self._refuse(path, entry, kind or "agent", fault)
        else:
            self.diagnostics.append(Diagnostic("link-skipped", path, fault))

    def _refuse(self, path: str, entry: "os.DirEntry[str]", kind: str, fault: str) -> None:
        file = SourceFile(path, entry.path, None, False)
        stem = entry.name.partition(".")[0]
        self._found[path] = Resource(kind, stem, self.bundle, "claude", file, (), fault)
