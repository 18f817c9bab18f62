"""What a path in a text becomes, what it brings along, and whether it is dead."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.config.model import OWN
from aiwg_omp.deploy.wanted.names import Names
from aiwg_omp.deploy.wanted.plugin_files import deployed_path
from aiwg_omp.deploy.wanted.targets import Targets, Text
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.conventions import tool_folder_of
from aiwg_omp.sources.facts import (
    ABOUT_PLUGINS,
    ALIAS_PATH,
    CLAUDE_PATH,
    DATA_PATH,
    PLUGIN_PATH,
    RELATIVE_PATH,
    ROOT_ALIAS,
    SAMPLE_PATH,
    SCRIPT_PATH,
    SKILL_PATH,
    Mentions,
)
from aiwg_omp.sources.markdown.paths import after_anchor
from aiwg_omp.sources.model import has_script_name

_RELATIVE_FORMS = (RELATIVE_PATH, SAMPLE_PATH, SCRIPT_PATH)
_DOCUMENT_OR_SCRIPT = r".*\.(?:md|sh|py|[cm]?js)"
_ANY_FILE = rf"{_DOCUMENT_OR_SCRIPT}|.*\.(?:json|ya?ml|txt)"
PLACEHOLDER = (
    r"(?i)\bfoo\b|(?:\A|/)(?:path/to/|(?:my|your|some|other)[-_]|node_modules|\.venv|\.env"
    r"|(?:bar|xxx|example|file|filename|name|link|url|page|path)(?:[./]|\Z))"
)
# With this many paths to nothing, and few to something, a text teaches how to write a plugin.
TEACHING = 4


class Outcome(NamedTuple):
    new: str  # what the text is to say
    brings: str | None = None  # a path in the source
    is_dead: bool = False


class Paths(NamedTuple):
    targets: Targets
    names: Names
    scope: Scope

    def teaches(self, texts: Sequence[tuple[Text, Mentions]]) -> bool:
        """Whether the plugin that these texts speak of is the reader's, and not their own."""
        found = {
            after_anchor(typed): self.targets.find(text, form, typed) is not None
            for text, mentions in texts
            for form, typed in mentions
            if form == PLUGIN_PATH and "." in after_anchor(typed)
        }
        present = sum(found.values())
        absent = len(found) - present
        is_about_plugins = any(form == ABOUT_PLUGINS for _, each in texts for form, _ in each)
        return absent >= max(1 if is_about_plugins else TEACHING, 2 * present)

    def outcome(self, text: Text, form: str, typed: str, *, teaches: bool) -> Outcome:
        card = text.card
        if card.id.source == OWN:  # what it names is in the project already
            if form == SKILL_PATH and card.folder:
                return Outcome(
                    self._spelled(f"{card.folder}/{after_anchor(typed)}".rstrip("/"), typed)
                )
            return Outcome(typed)
        if card.resource.dialect == "omp" or (form == SCRIPT_PATH and card.has_own_text):
            return Outcome(typed)
        if form == ABOUT_PLUGINS:
            return Outcome(typed)
        is_lone_file = card.kind is not SKILL and not text.is_brought
        if form == SAMPLE_PATH and is_lone_file and not typed.startswith("../"):
            return Outcome(typed)  # a link in a sample of the document that it is to write
        if form == DATA_PATH:
            return Outcome(typed, is_dead=not teaches)
        target = self.targets.find(text, form, typed)
        if target is None:
            return Outcome(typed) if teaches else self._without_target(text, form, typed)
        holder = self.targets.directory.holding(card, target)
        if (
            teaches
            and form in (PLUGIN_PATH, ROOT_ALIAS, ALIAS_PATH)
            and not (holder and holder.id == card.id)
        ):
            return Outcome(typed)
        outcome = self._with_target(text, form, typed, target, holder)
        if card.has_own_text:
            return Outcome(typed, is_dead=outcome != Outcome(typed) and form != SAMPLE_PATH)
        return outcome

    def _with_target(
        self, text: Text, form: str, typed: str, target: str, holder: Card | None
    ) -> Outcome:
        card = text.card
        if form == ALIAS_PATH:
            return Outcome(typed, brings=target)
        if form == ROOT_ALIAS:
            return Outcome(self._spelled(deployed_path(self.scope, card.owner, target), typed))
        name = self.names.of(holder) if holder else ""
        is_plugin = form == PLUGIN_PATH and target == card.owner.bundle.root
        if holder and name and not is_plugin and not self._needs_its_plugin(holder, target):
            tail = _tail(holder, target)
            is_between_skills = card.kind is SKILL and holder.kind is SKILL and not text.is_brought
            if form in _RELATIVE_FORMS and is_between_skills:
                return Outcome(_from_skill(text, typed, holder, name + tail))
            return Outcome(
                self._spelled(f"{self.scope.folders[holder.id.kind]}/{name}{tail}", typed)
            )
        is_resource = holder and target in (holder.folder, holder.resource.file.path)
        if holder and is_resource and holder.kind is card.kind and form in _RELATIVE_FORMS:
            # It was left out, and a "see also" must not bring the whole library back.
            return Outcome(typed, is_dead=form == RELATIVE_PATH)
        if text.is_brought and form in _RELATIVE_FORMS and self._stays_beside(text, typed, target):
            return Outcome(typed, brings=target)
        return Outcome(self._spelled(deployed_path(self.scope, card.owner, target), typed), target)

    def _needs_its_plugin(self, skill: Card, path: str) -> bool:
        """A script that reaches out of its skill runs from a copy among the plugin's files."""
        if not has_script_name(path) or skill.has_own_text:
            return False
        files = self.targets.catalog.other_files(skill.owner.source)
        if files.is_folder(path):
            return False
        needs = files.needed_by(skill.owner.bundle.root, path)
        return not needs <= self.targets.directory.paths_of(skill)

    def _stays_beside(self, text: Text, typed: str, target: str) -> bool:
        here, there = (deployed_path(self.scope, text.card.owner, p) for p in (text.path, target))
        return posixpath.normpath(f"{posixpath.dirname(here)}/{typed}") == there

    def _without_target(self, text: Text, form: str, typed: str) -> Outcome:
        card = text.card
        is_dead = self._is_meant_to_exist(text, form, typed) and not re.search(PLACEHOLDER, typed)
        name, inner = self.names.of(card), after_anchor(typed) if form == SKILL_PATH else ".."
        if card.kind is SKILL and ".." not in inner and not (text.is_brought or card.has_own_text):
            # The skill may make that file itself.
            place = f"{self.scope.folders[SKILL.name]}/{name}/{inner}"
            return Outcome(self._spelled(place, typed), is_dead=is_dead)
        return Outcome(typed, is_dead=is_dead)

    def _is_meant_to_exist(self, text: Text, form: str, typed: str) -> bool:
        """False for an example, and for a path in the user's own project."""
        if form in (PLUGIN_PATH, ALIAS_PATH):  # a folder may be one that is still to be made
            return not typed.endswith("/") and re.search("[./]", after_anchor(typed)) is not None
        # A skill may write data into its own folder, but hardly above it.
        endings = _ANY_FILE if typed.startswith("../") else _DOCUMENT_OR_SCRIPT
        if form in (SAMPLE_PATH, SCRIPT_PATH) or not re.fullmatch(endings, typed):
            return False
        card = text.card
        is_main = text.path == card.resource.file.path
        # From `.claude/agents/` and the like, a path may climb into the user's project.
        tool_folder = tool_folder_of(text.path)
        paths = self.targets.candidates(text, form, typed)
        if form == RELATIVE_PATH and tool_folder and tool_folder not in map(tool_folder_of, paths):
            return False
        if form == SKILL_PATH or (form == RELATIVE_PATH and is_main and typed.startswith("../")):
            return True
        # Otherwise the folder must be the library's, and not one that it merely starts from.
        own = (
            posixpath.dirname(text.path),
            self.targets.skill_folder(text),
            card.owner.bundle.root,
            "",
        )
        folders = map(posixpath.dirname, paths)
        if form == CLAUDE_PATH and after_anchor(typed).count("/") < 2:
            return False
        if is_main and card.kind is SKILL and typed.startswith(("references/", "./references/")):
            return True
        files = self.targets.catalog.other_files(card.owner.source)
        return any(folder not in own and files.is_folder(folder) for folder in folders)

    def _spelled(self, path: str, typed: str) -> str:
        """It keeps a closing slash, and the quote in `"$HOME"/x`."""
        quote = re.search(r"""["'](?=/[^}]*\Z)""", typed)
        slash = "/" if typed.endswith("/") else ""
        return self.scope.show(path) + slash + (quote[0] if quote else "")


def _tail(holder: Card, path: str) -> str:
    """What follows the resource's name in the deployed path."""
    if path == holder.resource.file.path:
        return holder.kind.main_file
    return f"/{path.removeprefix(holder.folder or '').lstrip('/')}".rstrip("/")


def _from_skill(text: Text, typed: str, holder: Card, place: str) -> str:
    """Skills are deployed side by side, whatever folders lay between them in the source."""
    depth = text.path.removeprefix(text.card.folder or "").lstrip("/").count("/")
    if holder.id == text.card.id and typed.count("../") <= depth:
        return typed
    return "../" * (depth + 1) + place + ("/" if typed.endswith("/") else "")
