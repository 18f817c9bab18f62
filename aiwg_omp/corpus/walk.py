"""Find the resources below one folder, by the conventions that agent tools share."""

import os
from collections.abc import Callable, Iterator

from aiwg_omp.corpus.model import Resource, SourceFile
from aiwg_omp.corpus.tree import (
    MAX_DOCUMENT_BYTES,
    MAX_FILE_BYTES,
    MAX_SUPPORT_FILES,
    Tree,
    join,
    name_fault,
)
from aiwg_omp.diagnostics import Diagnostic

KIND_FOLDERS = {
    "agents": "agent",
    "subagents": "agent",
    "commands": "prompt",
    "prompts": "prompt",
    "rules": "rule",
    "skills": "skill",
}
# Wherever they are, these name their kind, and maybe their dialect.
SUFFIXES = {
    ".agent.md": ("agent", "copilot"),
    ".chatmode.md": ("agent", "copilot"),
    ".instructions.md": ("rule", "copilot"),
    ".prompt.md": ("prompt", "copilot"),
    ".mdc": ("rule", ""),
}
_SUFFIXES = tuple(SUFFIXES)
TOOL_FOLDERS = frozenset(
    {".agent", ".agents", ".claude", ".codex", ".copilot", ".cursor", ".github", ".omp"}
)
FOLDER_DIALECTS = {".omp": "omp", ".github": "copilot"}
SAMPLE_FOLDERS = frozenset({"templates", "template", "_templates", "fixtures", "__fixtures__"})
# Beside the resources these hold prose and samples; among them they are categories.
PROJECT_FOLDERS = frozenset(
    {"docs", "doc", "examples", "example", "tests", "test", "__tests__", "testdata", "vendor"}
    | {"dist", "build", "venv", "ISSUE_TEMPLATE", "workflows"}
)
NOT_RESOURCES = frozenset(
    {"readme", "manifest", "changelog", "license", "contributing", "code_of_conduct"}
    | {"agent-template", "openai-compat", "factory-compat", "windsurf-compat"}
    | {"development_guide", "template", "_template"}
)
# Only in capitals: `security.md` and `index.md` are fair names for a rule or a command.
PROJECT_FILES = frozenset({"AGENTS", "CLAUDE", "GEMINI", "INDEX", "SECURITY", "SUPPORT"})
LOOSE = "loose"  # Markdown outside every known folder; only its header can make it an agent
# Another installer's receipts would pass for ours at the destination.
INSTALLER_FILES = frozenset({".aiwg-manifest.json", ".aiwg-managed", ".aiwg-tmp", ".git"})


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

    def resources(self) -> tuple[Resource, ...]:
        """Links are followed last, so that a mirror never stands in for its original."""
        followed = set()
        seen = {os.path.realpath(r.file.location) for r in self._found.values() if self._links}
        seen -= {r.file.location for r in self._found.values() if r.kind == LOOSE}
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
        if self.tree.is_folder(path):
            self._folder(path, kind, dialect, deep)
        elif entry := self.tree.entry(path):
            if fault := self.tree.link_fault(entry):
                self._refuse(path, entry, kind or "agent", fault)
            else:
                self._file(path, entry, kind, dialect)

    def _folder(self, folder: str, kind: str, dialect: str, deep: bool) -> None:
        listing = self.tree.list(folder)
        if main := _skill_file(listing, kind):
            self._package("skill", folder, main, dialect)
            return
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

    def _skipped(self, path: str, name: str, kind: str) -> bool:
        if name in SAMPLE_FOLDERS:
            return not (kind == "skill" and "SKILL.md" in self.tree.list(path))
        return not kind and name in PROJECT_FOLDERS

    def _file(self, path: str, entry: "os.DirEntry[str]", kind: str, dialect: str) -> None:
        name = entry.name
        lower = name.lower()
        if lower.endswith(_SUFFIXES):
            suffix = next(filter(lower.endswith, SUFFIXES))
            stem, (kind, its_dialect) = name[: -len(suffix)], SUFFIXES[suffix]
            dialect = its_dialect or dialect
        elif not lower.endswith(".md") or kind == "none":
            return
        elif lower.endswith((".soul.md", ".core.md")) or lower.startswith("rules-index"):
            return
        else:
            stem = name[:-3]
        if stem.partition(".")[0].lower() in NOT_RESOURCES or stem in PROJECT_FILES:
            return
        file, fault = self.tree.file(path, entry, MAX_DOCUMENT_BYTES)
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
        if kind or entry.name.endswith(_SUFFIXES):
            self._refuse(path, entry, kind or "agent", fault)
        else:
            self.diagnostics.append(Diagnostic("link-skipped", path, fault))

    def _refuse(self, path: str, entry: "os.DirEntry[str]", kind: str, fault: str) -> None:
        file = SourceFile(path, entry.path, None, False)
        stem = entry.name.partition(".")[0]
        self._found[path] = Resource(kind, stem, self.bundle, "claude", file, (), fault)


def _skill_file(listing: dict[str, "os.DirEntry[str]"], kind: str) -> str:
    if "SKILL.md" in listing:
        return "SKILL.md"
    # Elsewhere, `skill.md` may be a command or a page about skills.
    return next((name for name in listing if kind == "skill" and name.lower() == "skill.md"), "")
