"""The catalog: a card for each resource. A file's header is read again only when it changes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from aiwg_omp.config.model import OWN
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.markdown.forms import Mentions
from aiwg_omp.omp.kinds import KIND_WORDS, KINDS, PROMPT, SKILL, Kind
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.model import Facts, Owner, Resource, ResourceId, Source, owners_of
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.filenames import fold
from aiwg_omp.system.progress import tracked

if TYPE_CHECKING:
    from aiwg_omp.sources.tree import Tree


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
        return self.resource.dialect.knows_omp

    def is_origin_of(self, bundle: str, source: str) -> bool:
        """Whether a file whose receipt says this was deployed from this resource."""
        # AIWG's own receipts have no bundle, and their source is an absolute path.
        if bundle and not self.owner.answers_to(bundle):
            return False
        if source == self.resource.file.path:
            return True
        # A refused link stands for all that was found below it.
        return any(not path or f"/{path}/" in f"/{source}/" for path in self.paths)


class Catalog:
    """Reads the headers of a bundle only when its cards are asked for."""

    def __init__(self, sources: Sequence[Source], cache: Cache) -> None:
        self.sources = sources
        self.owners = owners_of(sources)
        self.cache = cache
        self._cards: dict[str, list[Card]] = {}
        self._trees: dict[str, Tree] = {}

    def owners_in(self, location: str) -> list[Owner]:
        return [owner for owner in self.owners if owner.source.location == location]

    @property
    def own_source(self) -> Source | None:
        return next((source for source in self.sources if source.location == OWN), None)

    def cards(self, owners: Iterable[Owner]) -> list[Card]:
        owners = list(owners)
        unread = [owner for owner in owners if owner.name not in self._cards]
        self._cards.update((owner.name, []) for owner in unread)
        resources = [(owner, resource) for owner in unread for resource in owner.bundle.resources]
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

    def tree(self, source: Source) -> "Tree":
        """For its files besides the resources."""
        from aiwg_omp.sources.tree import Tree  # a warm search is spared it

        if source.root not in self._trees:
            tree = self._trees[source.root] = source.tree or Tree(
                source.root, fetched=source.fetched, cache=self.cache
            )
            tree.with_tokens.clear()  # those of the walk are among their bundles' diagnostics
        return self._trees[source.root]

    def withheld_files(self) -> Iterator[Diagnostic]:
        """Those of the other files that were asked for, and left out."""
        for tree in self._trees.values():
            yield from (Diagnostic("token-in-file", path) for path in sorted(tree.with_tokens))
            yield from (
                Diagnostic("file-withheld", *each) for each in sorted(tree.withheld.items())
            )

    def mentions_in(self, card: Card, file: SourceFile) -> Mentions:
        """Of a file that comes with `card`. Only Markdown is looked into."""
        if not file.path.endswith(".md") or card.kind.is_code or card.has_own_text:
            return ()
        try:
            key = file.version and ("mentions", file.version)
            return self.cache.get(key, lambda: _read_mentions(file))
        except OSError:  # its render names the fault
            return ()

    def _facts(self, resource: Resource) -> Facts:
        if resource.refusal or KINDS[resource.kind].is_code:
            return Facts(resource.stem, fault=resource.refusal)
        file = resource.file
        key = file.version and (
            file.version,
            file.path,
            resource.kind,
            resource.stem,
            resource.dialect,
        )
        try:
            return self.cache.get(key, lambda: _read_facts(resource))
        except OSError as error:
            return Facts(resource.stem, fault=error.strerror or "cannot be read")


def _read_facts(resource: Resource) -> Facts:
    from aiwg_omp.sources.read_facts import read_facts  # a warm run needs no YAML parser

    return read_facts(resource)


def _read_mentions(file: SourceFile) -> Mentions:
    from aiwg_omp.sources.read_facts import read_mentions

    return read_mentions(file)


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
