"""Resolve what a text refers to against the names and places that things are deployed under."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from aiwg_omp.deploy.wanted.directory import Directory
from aiwg_omp.deploy.wanted.names import Names
from aiwg_omp.deploy.wanted.paths import Paths
from aiwg_omp.deploy.wanted.targets import Targets, Text
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS
from aiwg_omp.omp.scope import Scope
from aiwg_omp.render.job import References
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.facts import DELEGATION, PATH_FORMS, QUALIFIED, SLASH_COMMAND, Mentions
from aiwg_omp.system.files import short_key

LISTED = 5  # of the dead paths in one text

# The agents that Claude Code, Cursor and OpenCode ship, and OMP's own that can do no more.
BUILT_IN_AGENTS = {
    "general-purpose": "task",
    "generalpurpose": "task",
    "general": "task",
    "explore": "scout",
    "plan": "scout",
}


class Resolved(NamedTuple):
    references: References  # those that change
    brings: list[str]  # paths in the source
    dead_names: list[str]  # as they were typed
    dead_paths: list[str]


class Resolver:
    """Whatever else it comes to depend on must join `_key`."""

    def __init__(
        self,
        catalog: Catalog,
        directory: Directory,
        scope: Scope,
        names: Names | None = None,
        labels: Collection[str] = (),
        bundles: Collection[str] = (),
    ) -> None:
        self.catalog = catalog
        self.directory = directory
        self.scope = scope
        self.names = names or Names({}, {}, {}, [])
        self.labels = labels  # of all that OMP will load: ours as deployed, and the operator's
        self.bundles = bundles  # the names of all bundles in the sources, chosen or not

    def resolve_resource(self, card: Card) -> dict[str, Resolved]:
        """For each of its files that has references, by its path in the source."""
        texts = [(Text(card, card.resource.file.path), card.facts.mentions)]
        for _, file in card.resource.support:
            if mentions := self.catalog.mentions_in(card, file):
                texts.append((Text(card, file.path), mentions))
        return self.resolve(texts)

    def resolve(self, texts: Sequence[tuple[Text, Mentions]]) -> dict[str, Resolved]:
        """For texts of one resource, by path. A text that mentions nothing is left out."""
        texts = [(text, mentions) for text, mentions in texts if mentions]
        if not texts:
            return {}
        card = texts[0][0].card
        edition = self.catalog.other_files(card.owner.source).edition
        asked = tuple((text.path, text.is_brought, mentions) for text, mentions in texts)
        rows = self.catalog.cache.get(
            ("references", self._key, edition, tuple(card.id), asked),
            lambda: [tuple(resolved) for resolved in self._resolve(texts)],
        )
        return {text.path: Resolved._make(row) for (text, _), row in zip(texts, rows, strict=True)}

    @cached_property
    def _key(self) -> str:
        """Stands for every input besides the texts and the other files of their source."""
        names = [list(self.names.deployed.items()), list(self.names.stand_ins.items())]
        known = [sorted(self.labels), sorted(self.bundles)]
        return short_key(json.dumps([self.directory.key, self.scope, names, known]))

    def _resolve(self, texts: Sequence[tuple[Text, Mentions]]) -> Iterator[Resolved]:
        paths = Paths(Targets(self.catalog, self.directory), self.names, self.scope)
        teaches = paths.teaches(texts)
        for text, mentions in texts:
            references = []
            resolved = Resolved((), brings=[], dead_names=[], dead_paths=[])
            for form, typed in mentions:
                if form in PATH_FORMS:
                    new, brings, is_dead = paths.outcome(text, form, typed, teaches=teaches)
                    if brings is not None:
                        resolved.brings.append(brings)
                    if is_dead:
                        resolved.dead_paths.append(typed)
                else:
                    new, is_dead = self._name(text.card, form, typed)
                    if is_dead:
                        resolved.dead_names.append(f"/{typed}" if form == SLASH_COMMAND else typed)
                if new != typed:
                    references.append((form, typed, new))
            yield resolved._replace(references=tuple(references))

    def _name(self, speaker: Card, form: str, typed: str) -> tuple[str, bool]:
        """What to write, and whether that leads to nothing."""
        meant = self.directory.meant(speaker, form, typed)
        own = [card for card in meant if card.owner is speaker.owner]
        qualifier, colon, _ = typed.partition(":")
        if form == SLASH_COMMAND and not colon:
            # It may be no command at all, so it changes only with the bundle's own prompt.
            prompts = [card for card in own if card.kind is PROMPT]
            return (prompts and self.names.of(prompts[0])) or typed, False
        if form == SLASH_COMMAND and qualifier == SKILL.name:  # OMP's own spelling
            return typed, False
        is_switch = len(qualifier) == 1 or not qualifier.islower()  # /t:rebuild, /SERVER:name
        if form == SLASH_COMMAND and is_switch and not meant:
            return typed, False
        if form == QUALIFIED and qualifier.lower() not in self.bundles and not own:
            return typed, False

        if form == QUALIFIED and typed.count(":") > 1 and not meant:  # such as an OAuth scope
            return typed, False

        is_agent = form in (AGENT.name, DELEGATION)
        if is_agent and not own and typed.lower() in BUILT_IN_AGENTS:
            return BUILT_IN_AGENTS[typed.lower()], False
        for card in own or meant:
            if name := self.names.of(card):
                is_skill_command = form == SLASH_COMMAND and card.kind is SKILL
                return f"skill:{name}" if is_skill_command else name, False
        is_loaded = f"{AGENT.name if is_agent else SKILL.name}/{typed}" in self.labels
        if own and is_loaded:
            # Its own is not deployed, and the bare name would start another bundle's in its place.
            return f"{speaker.owner.bundle.name}:{typed}", True
        return typed, not (is_loaded or (is_agent and typed in BUNDLED_AGENTS))


def dead_references(subject: str, texts: Iterable[Resolved]) -> Iterator[Diagnostic]:
    texts = list(texts)
    if names := dict.fromkeys(name for text in texts for name in text.dead_names):
        yield Diagnostic("unknown-name", subject, ", ".join(names))
    if paths := list(dict.fromkeys(path for text in texts for path in text.dead_paths)):
        more = f", and {len(paths) - LISTED} more" if len(paths) > LISTED else ""
        yield Diagnostic("dead-reference", subject, ", ".join(paths[:LISTED]) + more)
