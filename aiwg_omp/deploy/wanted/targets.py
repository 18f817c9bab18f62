"""Which file or folder of its source a path in a text means."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.deploy.wanted.directory import Directory
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.conventions import KIND_FOLDERS, PROJECT_FILES
from aiwg_omp.sources.facts import (
    ALIAS_PATH,
    CLAUDE_PATH,
    PLUGIN_PATH,
    ROOT_ALIAS,
    SAMPLE_PATH,
    SCRIPT_PATH,
    SKILL_PATH,
    SKILL_URL,
)
from aiwg_omp.sources.markdown.paths import after_anchor
from aiwg_omp.sources.other_files import PACKAGE_FILES

# In `.claude`, these are the user's own, even if the library has something of that name.
_USERS_OWN = (
    r"settings[\w.]*|CLAUDE\.md|.*\.local\.\w+|[^/.]+|hooks/hooks\.json|(?:rules|plans)/[^.]*"
    r"|history\.jsonl|(?:projects|sessions|todos|file-history|shell-snapshots|debug)/.*"
)
_INSTALLED_PLUGIN = r"(?:skills|plugins|plugins/marketplaces)/([^/]+)/?(.*)"


class Text(NamedTuple):
    """A file with references in it."""

    card: Card  # the resource that it is a part of, or that brought it along
    path: str  # in the source
    is_brought: bool = False


class Targets(NamedTuple):
    catalog: Catalog
    directory: Directory

    def find(self, text: Text, form: str, typed: str) -> str | None:
        """Its path in the source."""
        source = text.card.owner.source
        for path in self.candidates(text, form, typed):
            if self.directory.holding(text.card, path):
                return path
            if text.card.has_own_text:  # it brings nothing along, so the disk need not be asked
                continue
            files = self.catalog.other_files(source)
            if files.has(path) and not (form == SAMPLE_PATH and self._is_common(text, path)):
                return path
        return None

    def candidates(self, text: Text, form: str, typed: str) -> list[str]:
        """The likeliest first. None of them leaves the source."""
        paths = (posixpath.normpath(f"./{path}") for path in self._spellings(text, form, typed))
        return ["" if path == "." else path for path in paths if path.split("/")[0] != ".."]

    def _spellings(self, text: Text, form: str, typed: str) -> Iterator[str]:
        root = text.card.owner.bundle.root
        skill = self.skill_folder(text)
        if form in (ROOT_ALIAS, ALIAS_PATH):
            yield f"{root}/{after_anchor(typed)}"
        elif form == PLUGIN_PATH:
            yield f"{root}/{after_anchor(typed)}"
            # A skill that is also published alone takes itself for the plugin.
            if skill is not None:
                yield f"{skill}/{after_anchor(typed)}"
        elif form == SKILL_PATH:
            # Authors also use these variables for the plugin's folder, and in a skill's agents.
            skills = self.directory.skill_folders(text.card)
            for folder in (skill, root) if skill is not None else (root, *skills):
                yield f"{folder}/{after_anchor(typed)}"
        elif form == CLAUDE_PATH:
            yield from self._in_claude(text, typed)
        else:
            if form != SCRIPT_PATH:
                yield f"{posixpath.dirname(text.path)}/{typed}"
            if skill is not None:
                yield f"{skill}/{typed}"

    def skill_folder(self, text: Text) -> str | None:
        card = self.directory.holding(text.card, text.path) if text.is_brought else text.card
        return card.folder if card else None

    def _in_claude(self, text: Text, typed: str) -> Iterator[str]:
        """An installer would have copied it there."""
        card, path = text.card, after_anchor(typed)
        root = card.owner.bundle.root
        if installed := re.fullmatch(_INSTALLED_PLUGIN, path):
            name, rest = installed.groups()
            is_skill = path.startswith(f"{SKILL.folder}/")
            for skill in self.directory.meant(card, SKILL_URL, name) if is_skill else ():
                if skill.id.source == card.id.source and skill.folder is not None:
                    yield f"{skill.folder}/{rest}"
            if name.lower() in card.owner.bundle.names:
                yield f"{root}/{rest}"
        if re.fullmatch(_USERS_OWN, path):
            return
        above, claude, _ = f"/{text.path}".rpartition("/.claude/")
        if claude:
            yield f"{above}/.claude/{path}"
        # A project's `.claude` is the user's, unless the library is such a folder itself.
        is_in_home = typed.startswith("~") or "HOME" in typed
        is_in_library = card.owner.source.root.endswith(".claude")
        if is_in_home or is_in_library or path.partition("/")[0] in KIND_FOLDERS:
            yield f"{root}/{path}"
            if "." in posixpath.basename(path):  # a folder there is more likely data
                yield f"{root}/.claude/{path}"

    def _is_common(self, text: Text, path: str) -> bool:
        """In a code sample, what every project has is the user's."""
        name = posixpath.basename(path)
        is_folder = self.catalog.other_files(text.card.owner.source).is_folder(path)
        return is_folder or name in PACKAGE_FILES or name.partition(".")[0] in PROJECT_FILES
