"""The one resolver: what each reference in a text leads to, once things are deployed.

A reference counts only if it has an exact form and its target exists. Anything else stays.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from aiwg_omp.build.directory import Directory
from aiwg_omp.build.names import Names
from aiwg_omp.build.places import deployed_path
from aiwg_omp.config.model import OWN
from aiwg_omp.diagnostics import Diagnostic, shortened
from aiwg_omp.markdown.forms import (
    BARE_COMMAND,
    BARE_PATH,
    CLIMB,
    DELEGATION,
    LINK,
    PATH_FORMS,
    PLUGIN_PATH,
    QUALIFIED,
    QUALIFIED_COMMAND,
    SKILL_PATH,
    Mentions,
)
from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS
from aiwg_omp.omp.scope import Scope
from aiwg_omp.render.job import Job, References
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.climbing import climbs_out
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.sources.plugin_contents import is_present
from aiwg_omp.sources.targets import candidates

# The agents that Claude Code, Cursor and OpenCode ship, and OMP's own that can do no more.
BUILT_IN_AGENTS = {
    "general-purpose": "task",
    "generalpurpose": "task",
    "general": "task",
    "explore": "scout",
    "plan": "scout",
}


class Text(NamedTuple):
    """A file with references in it."""

    card: Card  # the resource that it is a part of, or that brought it along
    path: str  # in the source
    is_brought: bool = False


class Resolved(NamedTuple):
    references: References  # those that mean something else here
    brings: list[str]  # paths in the source
    dead: list[tuple[str, str]]  # each a form, and what was typed

    @property
    def job(self) -> Job | None:
        """For a file that is no resource, in which only the references change."""
        return Job(is_support=True, references=self.references) if self.references else None


class Resolver:
    def __init__(
        self,
        catalog: Catalog,
        directory: Directory,
        scope: Scope,
        names: Names,
        labels: Collection[str] = (),
    ) -> None:
        self.catalog = catalog
        self.directory = directory
        self.scope = scope
        self.names = names
        self.labels = labels  # of all that OMP will load: ours as deployed, and the operator's
        self._climbing: dict[ResourceId, bool] = {}

    def resolve_resource(self, card: Card) -> dict[str, Resolved]:
        """For each of its files that has references, by its path in the source."""
        texts = [(Text(card, card.resource.file.path), card.facts.mentions)]
        for _, file in card.resource.support:
            texts.append((Text(card, file.path), self.catalog.mentions_in(card, file)))
        return {text.path: self.resolve(text, mentions) for text, mentions in texts if mentions}

    def climbs_out(self, card: Card) -> bool:
        if card.id not in self._climbing:
            self._climbing[card.id] = climbs_out(card, self.catalog)
        return self._climbing[card.id]

    @cached_property
    def _qualified_names(self) -> set[str]:
        """Of all resources in the sources, chosen or not."""
        bundles = (owner.bundle for owner in self.catalog.owners)
        return {f"{bundle.name}:{each.stem}" for bundle in bundles for each in bundle.resources}

    def resolve(self, text: Text, mentions: Mentions) -> Resolved:
        references, brings, dead = [], [], []
        for form, typed in mentions:
            if form in PATH_FORMS:
                new, brought = self._path(text, form, typed)
                brings += [] if brought is None else [brought]
            else:
                new = self._name(text.card, form, typed)
            # The bare name of an agent that was left out would start another bundle's.
            is_withheld = form in (AGENT.name, DELEGATION) and ":" in (new or "")
            if new is None or is_withheld:
                dead.append((form, typed))
            if new is not None and new != typed:
                references.append((form, typed, new))
        return Resolved(tuple(references), brings, dead)

    def _name(self, speaker: Card, form: str, typed: str) -> str | None:
        """What to write. None if it must be a name, and nothing has it."""
        meant = self.directory.meant(speaker, form, typed)
        own = [card for card in meant if card.owner is speaker.owner]
        is_agent = form in (AGENT.name, DELEGATION)
        if is_agent and not own and typed.lower() in BUILT_IN_AGENTS:
            return BUILT_IN_AGENTS[typed.lower()]
        for card in own if form == BARE_COMMAND else own or meant:
            if name := self.names.of(card):
                is_command = form in (BARE_COMMAND, QUALIFIED_COMMAND)
                return f"skill:{name}" if is_command and card.kind is not PROMPT else name
        if form in (BARE_COMMAND, QUALIFIED, QUALIFIED_COMMAND):
            return None if typed in self._qualified_names else typed
        is_loaded = f"{AGENT.name if is_agent else SKILL.name}/{typed}" in self.labels
        if own and is_loaded and is_agent:
            return f"{speaker.owner.bundle.name}:{typed}"
        return typed if is_loaded or (is_agent and typed in BUNDLED_AGENTS) else None

    def _path(self, text: Text, form: str, typed: str) -> tuple[str | None, str | None]:
        """What the path is here, or None if it leads to nothing; and what must come along."""
        card = text.card
        target = self._target(text, form, typed)
        if target is None:
            return None if form in (LINK, PLUGIN_PATH, SKILL_PATH) else typed, None
        if card.id.source == OWN:  # what it names is in the project already
            return self._spelled(target or ".", typed) if form == SKILL_PATH else typed, None
        holder = self.directory.holding(card, target)
        is_own = holder is not None and holder.id == card.id and not text.is_brought
        if form == BARE_PATH:
            is_file = not self.catalog.tree(card.owner.source).is_folder(target)
            if (is_own and target == f"{card.folder}/{posixpath.normpath(typed)}") or not is_file:
                return typed, None
            if holder and holder.kind is SKILL and not self.climbs_out(holder):
                skill = f"{self.scope.folders[SKILL.name]}/{self.names.of(holder)}"
                place = skill + _tail(holder, target)
                if place.endswith(f"/{posixpath.normpath(typed)}"):
                    return self.scope.show(place), None
            return self.scope.show(deployed_path(self.scope, card.owner, target)), target

        name = self.names.of(holder) if holder else ""
        is_plugin = target == card.owner.bundle.root and not is_own
        runs_from_copy = holder and not target.endswith(".md") and self.climbs_out(holder)
        brought = None
        if holder and name and not is_plugin and not runs_from_copy:
            place = f"{self.scope.folders[holder.id.kind]}/{name}{_tail(holder, target)}"
        elif holder and not name and form in (LINK, CLIMB) and _is_itself(holder, target):
            return typed, None  # it was left out, and a "see also" must not bring it back
        else:
            place, brought = deployed_path(self.scope, card.owner, target), target
        if form in (LINK, CLIMB) and (folder := self._deployed_folder(text)):
            if is_own and brought is None and not _leaves_its_skill(text, typed):
                return typed, None
            return _relative(place, folder, typed), brought
        return self._spelled(place, typed), brought

    def _target(self, text: Text, form: str, typed: str) -> str | None:
        card, tree = text.card, self.catalog.tree(text.card.owner.source)
        holder = self.directory.holding(card, text.path) if text.is_brought else card
        paths = candidates(card.owner, text.path, holder.folder if holder else None, form, typed)
        return next(
            (p for p in paths if self.directory.holding(card, p) or is_present(tree, p)), None
        )

    def _deployed_folder(self, text: Text) -> str:
        """Where its relative paths count from. The model gets other texts without their place."""
        card = text.card
        if text.is_brought:
            return posixpath.dirname(deployed_path(self.scope, card.owner, text.path))
        if card.kind is not SKILL:
            return ""
        place = f"{self.scope.folders[SKILL.name]}/{self.names.of(card)}{_tail(card, text.path)}"
        return posixpath.dirname(place)

    def _spelled(self, path: str, typed: str) -> str:
        """It keeps a closing slash, and the quote in `"$HOME"/x`."""
        quote = re.search(r"""["'](?=/[^}]*\Z)""", typed)
        slash = "/" if typed.endswith("/") else ""
        return _encoded(self.scope.show(path), typed) + slash + (quote[0] if quote else "")


def _tail(holder: Card, path: str) -> str:
    """What follows the resource's name in the deployed path."""
    if path == holder.resource.file.path:
        return holder.kind.main_file
    return f"/{path.removeprefix(holder.folder or '').lstrip('/')}".rstrip("/")


def _is_itself(resource: Card, path: str) -> bool:
    return path in (resource.folder, resource.resource.file.path)


def _leaves_its_skill(text: Text, typed: str) -> bool:
    return posixpath.normpath(typed).count("../") > _tail(text.card, text.path).count("/") - 1


def _relative(place: str, folder: str, typed: str) -> str:
    path = _encoded(posixpath.relpath(f"/{place}", f"/{folder}"), typed)
    return typed if path == posixpath.normpath(typed) else path + "/" * typed.endswith("/")


def _encoded(path: str, typed: str) -> str:
    return path.replace(" ", "%20") if "%20" in typed else path


def dead_references(subject: str, file: str, texts: Iterable[Resolved]) -> Iterator[Diagnostic]:
    """What is sure not to work. A dead link was dead at home too, so only lint names that."""
    dead = dict.fromkeys(each for text in texts for each in text.dead)
    names = tuple(dict.fromkeys(spelled_name(*each) for each in dead if each[0] not in PATH_FORMS))
    if names:
        yield Diagnostic("unknown-name", subject, ", ".join(names), names, file)
    if paths := tuple(typed for form, typed in dead if form in (PLUGIN_PATH, SKILL_PATH)):
        yield Diagnostic("dead-reference", subject, shortened(paths), paths, file)


def spelled_name(form: str, typed: str) -> str:
    return f"/{typed}" if form == QUALIFIED_COMMAND else typed
