"""What every layout is read into."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.markdown.forms import (
    Mentions,
)
from aiwg_omp.sources.dialects import Dialect
from aiwg_omp.sources.files import (
    SourceFile,
    is_below_any,
)

if TYPE_CHECKING:
    from aiwg_omp.sources.tree import Tree


class Resource(NamedTuple):
    """A resource that has been found, but not read: its name may be in its header."""

    kind: str
    stem: str  # the file's stem, or the folder's name
    bundle: str
    dialect: Dialect
    file: SourceFile
    support: tuple[tuple[str, SourceFile], ...] = ()  # by path within the resource's folder
    refusal: str = ""  # why it must not be read
    aside: str = ""  # why it is an extra: a key of `extras.REASONS`

    @property
    def files(self) -> tuple[SourceFile, ...]:
        return (self.file, *(file for _, file in self.support))


class Declaration(NamedTuple):
    """The hooks or the MCP servers in one file of a source."""

    path: str
    text: str  # as JSON
    fault: str = ""  # why it cannot be read
    fault_line: int = 0


class Bundle(NamedTuple):
    name: str
    role: str  # "framework", "addon", "extension", "local", "plugin" or "personas"
    resources: tuple[Resource, ...]
    description: str = ""
    aliases: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    comes_along: bool = False  # deployed with any framework of its source
    overrides: tuple[str, ...] = ()  # names that it takes from other bundles
    diagnostics: tuple[Diagnostic, ...] = ()
    extras: tuple[Resource, ...] = ()  # found, but not offered: see extras.py
    remote: SourceChoice | None = None  # fetches a marketplace entry that is hosted elsewhere
    root: str = ""  # the plugin's folder in its source
    folder: str | None = None  # of an AIWG bundle: where its templates, flows and behaviors are
    hooks: tuple[Declaration, ...] = ()
    servers: tuple[Declaration, ...] = ()
    disabled_servers: tuple[str, ...] = ()  # by its settings for Claude Code
    programs: tuple[str, ...] = ()  # the files in a plugin's `bin/`
    twins: tuple[str, ...] = ()  # its extensions for pi that do what its start-up hook does
    fault: bool = False  # it cannot be read, and its diagnostics say why. What it deployed stays

    @property
    def is_empty(self) -> bool:
        return not (self.resources or self.hooks or self.servers or self.fault)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


class Source(NamedTuple):
    location: str  # tells it from every other source: see `location_of`
    root: str  # empty for a source that is out of reach
    bundles: tuple[Bundle, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    left_out: frozenset[str] = frozenset()  # files and folders
    fetched: bool = False  # from a commit or with aiwg, and not from someone's working tree
    tree: "Tree | None" = None  # if this run has walked it

    def leaves_out(self, path: str) -> bool:
        """Whether this file is no part of the source on purpose, such as one that git ignores."""
        return is_below_any(path, self.left_out)


class Facts(NamedTuple):
    """Plain data only, so that the cache can hold it."""

    name: str
    declared_name: str = ""  # `name` in its header, which may be unfit for a file
    description: str = ""
    kernel: bool = False  # a skill that is always deployed and listed
    user_only: bool = False  # a skill that only a person may start
    hides_itself: bool = False  # OMP does not list it, whatever we choose
    unpublished: bool = False  # its author marked it as internal, a draft or deprecated
    command_hint: str | None = None  # the arguments of an AIWG skill that answers to `/NAME`
    is_core: bool = False  # an AIWG rule of which only the digest is to be always on
    model_words: tuple[str, ...] = ()  # the models and roles that it asks for, in lower case
    mentions: Mentions = ()
    hooks: str = ""  # those in an agent's or a skill's header, as JSON
    fault: str = ""  # why nothing but the name is known
    fault_line: int = 0


class Owner(NamedTuple):
    source: Source
    bundle: Bundle
    name: str  # the bundle's name; if two sources have it, `acme/skills` and `beta/skills`
    full_name: str  # the whole way to the source, then the bundle's name

    def answers_to(self, word: str) -> bool:
        """Whether `word` is the bundle's name, an alias, or an end of the full name."""
        word = word.lower()
        return word in self.bundle.names or f"/{self.full_name}".endswith(f"/{word}")


def owners_of(sources: Sequence[Source]) -> list[Owner]:
    at_hand = {b.name for source in sources for b in source.bundles if not b.remote}
    owners = [
        Owner(source, bundle, bundle.name, _full_name(source, bundle))
        for source in sources
        for bundle in source.bundles
        # A marketplace's pointer to a plugin ends where the plugin is a source itself.
        if not (bundle.remote and bundle.name in at_hand)
    ]
    counts = Counter(owner.name for owner in owners)
    return [
        owner._replace(name=_distinct_name(owner, owners)) if counts[owner.name] > 1 else owner
        for owner in owners
    ]


def _full_name(source: Source, bundle: Bundle) -> str:
    parts = [part.removesuffix(".git") for part in re.findall(r"[^/\\:]+", source.location.lower())]
    # A bundle is often named after its source's folder or repository.
    if parts[-1:] == [bundle.name]:
        parts.pop()
    return "/".join([*parts, bundle.name])


def _distinct_name(owner: Owner, owners: Sequence[Owner]) -> str:
    """The shortest end of its full name that no other owner answers to."""
    parts = owner.full_name.split("/")
    others = [other for other in owners if other is not owner]
    for length in range(2, len(parts) + 1):
        name = "/".join(parts[-length:])
        if not any(other.answers_to(name) for other in others):
            return name
    return f"{owner.source.location.lower()}/{owner.bundle.name}"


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
