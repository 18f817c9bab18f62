"""The catalog: a card for each resource. A file's header is read again only when it changes."""

import posixpath
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import NamedTuple

from aiwg_omp.config.model import OWN
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.markdown.forms import Mentions
from aiwg_omp.omp.kinds import KIND_WORDS, KINDS, PROMPT, SKILL, Kind
from aiwg_omp.receipts.manifest import Receipt
from aiwg_omp.sources.conventions import stays_behind
from aiwg_omp.sources.model import (
    OWN_DIALECTS,
    Facts,
    Owner,
    Resource,
    Source,
    SourceFile,
    is_script,
    owners_of,
)
from aiwg_omp.sources.other_files import OtherFiles
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.cores import Task, done_ahead
from aiwg_omp.system.filenames import fold
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.progress import tracked


class ResourceId(NamedTuple):
    source: str  # as the config records it
    bundle: str  # the owner's name
    kind: str
    name: str  # its own, which is not always the one that it is deployed under
    number: int = 1  # tells namesakes within one bundle apart

    def __str__(self) -> str:
        """As patterns and `show` spell it. The owner's name already stands for the source."""
        text = f"{self.bundle}/{self.kind}/{self.name}".lower()
        return text if self.number == 1 else f"{text}~{self.number}"


class Card(NamedTuple):
    id: ResourceId
    owner: Owner
    resource: Resource
    facts: Facts
    shortcut_to: "Card | None" = None  # for a prompt that only starts a skill

    @property
    def kind(self) -> Kind:
        return KINDS[self.id.kind]

    @property
    def label(self) -> str:
        """OMP keeps one resource for each label."""
        return f"{self.id.kind}/{self.id.name}"

    @property
    def origin(self) -> str:
        """Its file, as a message names it."""
        return f"{self.id.source.rstrip('/')}/{self.resource.file.path}"

    @property
    def folder(self) -> str | None:
        """In its source, for a resource that is a folder."""
        folder, _, name = self.resource.file.path.rpartition("/")
        return folder if f"/{name}".lower() == self.kind.main_file.lower() else None

    @property
    def paths(self) -> list[str]:
        """In its source: its folder, or else its files."""
        folder = self.folder
        return [file.path for file in self.resource.files] if folder is None else [folder]

    @property
    def namespace(self) -> list[str]:
        """The folders between `commands/` and a prompt, which other harnesses put in its name."""
        folders = self.resource.file.path.lower().split("/")[:-1]
        homes = [n for n, folder in enumerate(folders) if KIND_WORDS.get(folder) == self.id.kind]
        return folders[homes[-1] + 1 :] if homes else []

    @property
    def prefixes(self) -> list[str]:
        """What may be put before its name to tell it from a namesake, the best first."""
        bundle, namespace = self.owner.bundle.name, "-".join(self.namespace)
        if self.kind is PROMPT and namespace.replace("-", "").isalnum():
            return [namespace, f"{bundle}-{namespace}", bundle]
        return [bundle]

    @property
    def has_own_text(self) -> bool:
        return self.resource.dialect in OWN_DIALECTS

    def is_origin_of(self, receipt: Receipt) -> bool:
        """Whether the file of `receipt` was deployed from this resource."""
        # AIWG's own receipts have no bundle, and their source is an absolute path.
        if "bundle" in receipt and not self.owner.answers_to(receipt["bundle"]):
            return False
        if receipt.get("source") == self.resource.file.path:
            return True
        # A refused link stands for all that was found below it.
        source = f"/{receipt.get('source')}/"
        return any(not path or f"/{path}/" in source for path in self.paths)


class Catalog:
    """Reads the headers of a bundle only when its cards are asked for."""

    def __init__(self, sources: Sequence[Source], cache: Cache) -> None:
        self.sources = sources
        self.owners = owners_of(sources)
        self.cache = cache
        self._cards: dict[str, list[Card]] = {}
        self._climbing: dict[ResourceId, bool] = {}
        self._other_files: dict[str, OtherFiles] = {}

    def owners_in(self, location: str) -> list[Owner]:
        return [owner for owner in self.owners if owner.source.location == location]

    def cards(self, owners: Iterable[Owner]) -> list[Card]:
        owners = list(owners)
        unread = [owner for owner in owners if owner.name not in self._cards]
        self._cards.update((owner.name, []) for owner in unread)
        resources = [(owner, resource) for owner in unread for resource in owner.bundle.resources]
        readable = [resource for _, resource in resources if _has_facts(resource)]
        self._read_ahead({_facts_key(each): partial(_read_facts, each) for each in readable})
        seen: Counter[tuple[str, str, str]] = Counter()
        for owner, resource in tracked(resources, "reading"):
            facts = self._facts(resource)
            place = (owner.name, resource.kind, facts.name.lower())
            seen[place] += 1
            its_id = ResourceId(
                owner.source.location, owner.name, resource.kind, facts.name, seen[place]
            )
            self._cards[owner.name].append(Card(its_id, owner, resource, facts))
        return [card for owner in owners for card in self._cards[owner.name]]

    def other_files(self, source: Source) -> OtherFiles:
        if source.root not in self._other_files:
            self._other_files[source.root] = OtherFiles(source, self.cache)
        return self._other_files[source.root]

    def files_with_tokens(self) -> list[Diagnostic]:
        """Those of the other files that were asked for, and left out."""
        paths = {path for files in self._other_files.values() for path in files.with_tokens}
        return [Diagnostic("token-in-file", path) for path in sorted(paths)]

    def mentions_in(self, card: Card, file: SourceFile) -> Mentions:
        """Of a file that comes with `card`."""
        if not _can_mention(card, file):
            return ()
        try:
            return self.cache.get(_mentions_key(file), partial(_read_mentions, file))
        except OSError:  # its render names the fault
            return ()

    def climbs_out(self, card: Card) -> bool:
        """Whether this is a skill whose scripts need the plugin around them."""
        if card.id not in self._climbing:
            has_surroundings = card.folder not in (None, card.owner.bundle.root)
            is_foreign = card.kind is SKILL and not card.has_own_text and card.id.source != OWN
            scripts = card.resource.support if is_foreign and has_surroundings else ()
            heights = (self._height(file) - inner.count("/") for inner, file in scripts)
            height = max(heights, default=0)
            # One step out of it are the other skills, which lie beside it when deployed too.
            self._climbing[card.id] = height > 1 or (
                height == 1 and self._has_other_neighbours(card)
            )
        return self._climbing[card.id]

    def _height(self, file: SourceFile) -> int:
        if not is_script(file) or file.path.rpartition("/")[2].startswith("test_"):
            return 0

        def read() -> int:
            from aiwg_omp.sources.climbing import steps_up  # a warm run compiles no pattern

            return steps_up(read_bytes(file.location))

        try:
            return self.cache.get(file.stamp and ("climbs", file.location, file.stamp), read)
        except OSError:  # its copy names the fault
            return 0

    def _has_other_neighbours(self, skill: Card) -> bool:
        """Whether the folder of its skills holds anything else, such as shared code."""
        source, above = skill.owner.source, posixpath.dirname(skill.folder or "")
        resources = (each for bundle in source.bundles for each in bundle.resources)
        skills = {
            posixpath.dirname(each.file.path) for each in resources if each.kind == SKILL.name
        }
        names = self.other_files(source).names_in(above)
        return any(
            posixpath.join(above, name) not in skills for name in names if not stays_behind(name)
        )

    def read_support_ahead(self, cards: Iterable[Card]) -> None:
        """Makes `mentions_in` quicker for the support files of these cards."""
        self._read_ahead(
            {
                _mentions_key(file): partial(_read_mentions, file)
                for card in cards
                for _, file in card.resource.support
                if _can_mention(card, file)
            }
        )

    def _read_ahead(self, tasks: Mapping[Hashable, Task]) -> None:
        for key, result in done_ahead(self.cache.missing(tasks), "reading"):
            self.cache.put(key, result)

    def _facts(self, resource: Resource) -> Facts:
        if not _has_facts(resource):
            return Facts(resource.stem, fault=resource.refusal)
        try:
            return Facts._make(self.cache.get(_facts_key(resource), partial(_read_facts, resource)))
        except OSError as error:
            return Facts(resource.stem, fault=error.strerror or "cannot be read")


def _has_facts(resource: Resource) -> bool:
    return not (resource.refusal or KINDS[resource.kind].is_code)


def _facts_key(resource: Resource) -> Hashable:
    file = resource.file
    place = (file.path, resource.kind, resource.stem, resource.dialect)
    return file.stamp and (file.location, file.stamp, place)


def _read_facts(resource: Resource) -> tuple[object, ...]:
    return tuple(_reader().read_facts(resource))


def _can_mention(card: Card, file: SourceFile) -> bool:
    """Only Markdown is looked into."""
    return file.path.endswith(".md") and not (card.kind.is_code or card.has_own_text)


def _mentions_key(file: SourceFile) -> Hashable:
    return file.stamp and ("mentions", file.location, file.stamp)


def _read_mentions(file: SourceFile) -> Mentions:
    mentions: Mentions = _reader().read_mentions(file)
    return mentions


def read_declared_name(location: str) -> str:
    """`name` in the header of any file. Empty if it cannot be read."""
    name: str = _reader().read_declared_name(location)
    return name


def _reader() -> ModuleType:
    from aiwg_omp.sources import read_facts as facts  # a warm run needs no YAML parser

    return facts


def shortcuts_to(cards: Iterable[Card]) -> list[Card]:
    """Prompts made from a skill's main file: one for its name, and one for its folder's."""
    return [
        Card(
            # The sign tells it from a real prompt of its name in the same bundle.
            card.id._replace(kind=PROMPT.name, name=name, number=-card.id.number),
            card.owner,
            card.resource._replace(kind=PROMPT.name, support=()),
            card.facts._replace(mentions=(), kernel=False),
            shortcut_to=card,
        )
        for card in cards
        if card.kind is SKILL and card.facts.command_hint is not None
        for name in _names(card)
    ]


def _names(skill: Card) -> list[str]:
    name, stem = skill.id.name, skill.resource.stem
    is_typeable = stem.replace("-", "").isalnum()
    return [name, stem] if is_typeable and fold(name) != fold(stem) else [name]
