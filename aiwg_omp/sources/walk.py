"""Find the resources below one folder, by the conventions that agent tools share."""

import os
from collections.abc import Callable

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, EXTENSION, SKILL
from aiwg_omp.sources.conventions import (
    KIND_FOLDERS,
    LOOSE,
    OPENCODE_SETTINGS,
    PROJECT_FOLDERS,
    SAMPLE_FOLDERS,
    SINGULAR_FOLDERS,
    is_draft_folder,
)
from aiwg_omp.sources.dialects import (
    AIWG,
    ANY_SUFFIX,
    CLAUDE,
    COPILOT,
    OPENCODE,
    PROJECT_RULES,
    TOOL_FOLDERS,
)
from aiwg_omp.sources.documents import Place, read_document
from aiwg_omp.sources.extras import REASONS
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.model import Resource
from aiwg_omp.sources.packages import (
    SUPPORT_FOLDERS,
    is_one_skill,
    members,
    read_extension,
    read_package,
    skill_file,
    with_top_skill,
)
from aiwg_omp.sources.stand_ins import TEXT_LINK, text_link_target
from aiwg_omp.sources.tree import MAX_DOCUMENT_BYTES, Entry, Tree, join
from aiwg_omp.system.files import is_within, read_bytes

COPILOT_PLUGIN = ".github/plugin/plugin.json"


class Walk:
    """Collects one bundle's resources. `taken` claims the folders that are read elsewhere."""

    def __init__(
        self, tree: Tree, bundle: str, taken: Callable[[str], bool] = lambda _: False
    ) -> None:
        self.tree = tree
        self.bundle = bundle
        self.taken = taken
        self.diagnostics: list[Diagnostic] = []
        self.top_skill: tuple[str, Place] | None = None  # its file; see top_skill.py
        self._found: dict[str, Resource] = {}
        self._links: list[tuple[str, Place]] = []
        self._following_links = False

    def visit(self, path: str, place: Place) -> None:
        """Take the file or folder at `path`. What an earlier visit found stays as it was."""
        if self.tree.is_folder(path):
            self._folder(path, place._replace(is_home=True))
        elif entry := self.tree.entry(path):
            if fault := self.tree.link_fault(entry):
                self._refuse(path, place, fault)
            else:
                self._file(path, entry, place._replace(is_home=True))
        else:
            while not self.tree.is_folder(path):
                path = path.rpartition("/")[0]
            if path and (fault := self.tree.submodule_fault(path)):
                self._refuse(path, place, fault)

    def add(self, found: Resource | Diagnostic | None) -> None:
        if isinstance(found, Resource):
            self._found.setdefault(found.file.path, found)
        elif found and found not in self.diagnostics:
            self.diagnostics.append(found)

    def resources(self) -> tuple[Resource, ...]:
        self._follow_links()
        found = [r for r in self._found.values() if not self._is_mirror_as_text(r)]
        if self.top_skill:
            found = with_top_skill(self.tree, *self.top_skill, self.bundle, found)
        return tuple(sorted(found, key=lambda resource: resource.file.path))

    def _follow_links(self) -> None:
        """Links come last, so that a mirror never stands in for its original."""
        if not self._links:
            return
        self._following_links = True
        followed = set()
        seen = {os.path.realpath(r.file.location) for r in self._found.values()}
        seen -= {r.file.location for r in self._found.values() if r.kind == LOOSE}
        # Some tools mirror agents as skills.
        self._links.sort(key=lambda link: link[1].kind == SKILL.name)
        while self._links:
            path, place = self._links.pop(0)
            target = os.path.realpath(f"{self.tree.root}/{path}")
            if target in followed:
                continue
            followed.add(target)
            before = set(self._found)
            self.visit(path, place)
            for new in sorted(self._found.keys() - before):
                original = os.path.realpath(self._found[new].file.location)
                if original in seen:
                    del self._found[new]
                seen.add(original)
        self._following_links = False

    def _is_mirror_as_text(self, resource: Resource) -> bool:
        """Nothing is missing if a link that became text leads to what the bundle already has."""
        if resource.refusal != TEXT_LINK:
            return False
        target = text_link_target(resource.file.location, read_bytes(resource.file.location))
        placed = (r for r in self._found.values() if r.kind != LOOSE and not r.refusal)
        return bool(target) and any(
            is_within(os.path.normpath(r.file.location), target) for r in placed
        )

    def _folder(self, folder: str, place: Place) -> None:
        listing = self.tree.list(folder)
        if not listing and folder and (fault := self.tree.submodule_fault(folder)):
            # Outside the resource folders, a submodule is more often a theme or a library.
            self._refuse(folder, place if place.kind else Place(aside="submodule"), fault)
            return
        if main := skill_file(self.tree, folder, place.kind):
            if folder or is_one_skill(self.tree, main):
                self._skill(folder, main, place)
                return
            self.top_skill = self.top_skill or (main, place)
        if ".github" in listing and folder and self.tree.entry(f"{folder}/{COPILOT_PLUGIN}"):
            place = place._replace(dialect=COPILOT)
        # Beside skill folders, Markdown is a skill. Further down it is their reading.
        is_reading = place.kind == SKILL.name and not _holds_flat_skills(folder)
        for name, entry in listing.items():
            path = join(folder, name)
            if name == main or (main and name in SUPPORT_FOLDERS):
                continue
            if name.startswith(".") and not self._reads_hidden(folder, entry, place):
                continue
            if entry.is_symlink():
                self._link(path, entry, self._place_of(folder, name, place))
            elif entry.is_dir():
                self._subfolder(path, name, place, self._place_of(folder, name, place))
            elif "." not in name[1:] and name not in PROJECT_RULES:
                self._link_as_text(path, entry, self._place_of(folder, name, place))
            elif not is_reading or name.lower().endswith(ANY_SUFFIX):
                self._file(path, entry, place)

    def _reads_hidden(self, folder: str, entry: Entry, place: Place) -> bool:
        name = entry.name
        if name in TOOL_FOLDERS or (name in PROJECT_RULES and not entry.is_dir()):
            return True
        if place.kind == SKILL.name and _holds_flat_skills(folder):
            return True
        if not folder:
            self._report_unread(name, "unknown-tool")
        return False

    def _report_unread(self, folder: str, aside: str) -> None:
        if self.tree.is_folder(folder):
            for name in sorted(self.tree.list(folder).keys() & KIND_FOLDERS):
                self.add(Diagnostic("left-out", f"{folder}/{name}", REASONS[aside], (aside,)))

    def _place_of(self, folder: str, name: str, place: Place) -> Place:
        """The place inside the subfolder `name`."""
        dialect = TOOL_FOLDERS.get(name) or place.dialect
        kind = place.kind if place.kind and name != "skills" else KIND_FOLDERS.get(name, "")
        is_opencode = dialect is OPENCODE or self.tree.list(folder).keys() & OPENCODE_SETTINGS
        if not place.kind and name in SINGULAR_FOLDERS and is_opencode:
            kind, dialect = SINGULAR_FOLDERS[name], OPENCODE
        is_home = bool(kind) and (not folder or folder.rpartition("/")[2] in TOOL_FOLDERS)
        return Place(kind, dialect, place.deep, place.aside, is_home)

    def _subfolder(self, path: str, name: str, outer: Place, inner: Place) -> None:
        if name == EXTENSION.folder and outer.dialect.has_extensions and not outer.kind:
            for each, entry in self.tree.list(path).items():
                self.add(read_extension(self.tree, join(path, each), entry, self.bundle))
        elif outer.deep and not self._is_skipped(path, name, outer) and not self.taken(path):
            is_draft = is_draft_folder(name, outer.kind) and outer.dialect is not AIWG
            if is_draft and "SKILL.md" not in self.tree.list(path):
                inner = inner._replace(aside=inner.aside or "draft")
            self._folder(path, inner)
        elif path in ("templates", "examples"):
            self._report_unread(path, "sample")

    def _is_skipped(self, path: str, name: str, outer: Place) -> bool:
        if name in SAMPLE_FOLDERS:
            return not (outer.kind == SKILL.name and "SKILL.md" in self.tree.list(path))
        if name in PROJECT_FOLDERS and not outer.kind:
            return "SKILL.md" not in self.tree.list(path)
        # OpenCode keeps the text of its agents in `prompts`, and its commands elsewhere.
        return f"/{path}".endswith(("/.github/workflows", "/.opencode/prompts"))

    def _skill(self, folder: str, main: str, place: Place) -> None:
        path = join(folder, main)
        if self.tree.list(folder)[main].is_symlink() and not self._following_links:
            self._links.append((folder, place))
        elif path not in self._found:
            files, place = members(self.tree, folder), place._replace(kind=SKILL.name)
            self.add(read_package(self.tree, folder, main, files, place, self.bundle))

    def _file(self, path: str, entry: Entry, place: Place) -> None:
        found = read_document(self.tree, path, entry, place, self.bundle)
        if found is None and "." not in entry.name:
            self._link_as_text(path, entry, place)
        self.add(found)

    def _link(self, path: str, entry: Entry, place: Place) -> None:
        fault = self.tree.link_fault(entry)
        if fault and (place.kind or entry.name.endswith(ANY_SUFFIX)):
            self._refuse(path, place, fault)
        elif fault:
            self.add(Diagnostic("link-skipped", path, fault))
        elif place.kind and (place.deep or not entry.is_dir()):
            self._links.append((path, place))

    def _link_as_text(self, path: str, entry: Entry, place: Place) -> None:
        """A file with no ending, where a folder of resources could be."""
        if place.kind and self.tree.file(path, entry, MAX_DOCUMENT_BYTES)[1] == TEXT_LINK:
            self._refuse(path, place, TEXT_LINK)

    def _refuse(self, path: str, place: Place, fault: str) -> None:
        file = SourceFile(path, f"{self.tree.root}/{path}", None, False)
        stem = path.rpartition("/")[2].partition(".")[0]
        kind = place.kind or AGENT.name
        self.add(Resource(kind, stem, self.bundle, CLAUDE, file, (), fault, place.aside))


def _holds_flat_skills(folder: str) -> bool:
    return folder.rpartition("/")[2] == SKILL.folder
