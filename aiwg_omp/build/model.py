"""What a build may know of the project, and what it gives back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from aiwg_omp.config.code_kinds import CodeKind
from aiwg_omp.config.model import Config, SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import PROVIDER, Receipt
from aiwg_omp.system.files import digest
from aiwg_omp.system.inputs import Inputs

if TYPE_CHECKING:  # a cached build loads only the records that it holds
    from aiwg_omp.bridge.hooks import Hook
    from aiwg_omp.bridge.policy import Policy
    from aiwg_omp.render.job import Job


class Origin(NamedTuple):
    """Where something that is deployed came from, as its receipt says."""

    bundle: str
    source: str  # the path in that bundle's source
    transformation: str
    is_on_disk: bool


class Project(NamedTuple):
    """All that a build may know of the deployment. It stays the same when a file is edited."""

    scope: Scope
    origins: Mapping[str, Origin] = {}  # by deployed path
    operators_files: frozenset[str] = frozenset()  # the Markdown in our folders that is not ours
    operators_text: bytes = b""  # in `.omp/AGENTS.md`, outside the blocks
    has_own_workspace: bool = False  # WORKSPACE.md is there, and is no longer the starter
    can_write_hooks: bool = True  # their extension is not edited, and nothing has its place


class Output(NamedTuple):
    """One entry that the deployment should hold."""

    receipt: Receipt
    data: bytes | None = None  # what aiwg generates. The rest is made from a source's file
    size: int = 0  # in bytes, for what comes from a source
    location: str = ""  # of that file
    job: "Job | None" = None  # without one, the file is copied

    def content(self) -> bytes:
        if self.data is not None:
            return self.data
        from aiwg_omp.render.cached import content_of  # a run with nothing to write is spared it

        return content_of(self.location, self.job, self.receipt["hash"])


def generated(content: bytes, source: str, transformation: str) -> Output:
    receipt = {"provider": PROVIDER, "source": source, "transformation": transformation}
    return Output({"hash": digest(content), **receipt}, content)


class Deployed(NamedTuple):
    """A resource of a build."""

    kind: str
    name: str  # as OMP knows it
    own_name: str  # as its library knows it
    bundle: str  # its owner's name
    path: str  # of its main file
    tokens: int  # what it adds to every request
    hidden: bool  # a skill that OMP does not list
    comes_along: bool  # its bundle was brought by a framework

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.name}"


class Offer(NamedTuple):
    """Code of one bundle that is left out, because it has no consent."""

    source: str
    bundle: str
    kind: CodeKind
    lines: Sequence[str]  # each thing that would run


class Code(NamedTuple):
    """The hooks, servers and programs that have consent, and those that wait for it."""

    offers: Sequence[Offer] = ()
    hooks: Sequence["Hook"] = ()
    hook_lines: Mapping[str, Sequence[str]] = {}  # by bundle, what each does
    server_lines: Mapping[str, Sequence[str]] = {}  # the same
    with_programs: Sequence[str] = ()  # bundles
    unread: Mapping[str, str] = {}  # the plugins' files that cannot be read, each with its bundle


class Supplier(NamedTuple):
    """The source of a bundle."""

    choice: SourceChoice
    root: str


class Build(NamedTuple):
    """What a deployment should hold. Each stage gives a part: the first three fields."""

    outputs: Mapping[str, Output] = {}  # by deployed path
    diagnostics: Sequence[Diagnostic] = ()
    held: frozenset[str] = frozenset()  # the deployed paths that stay, since their origin failed
    config: Config = Config()  # with what the build decided, such as who keeps a name
    resources: Sequence[Deployed] = ()
    bundles: Mapping[str, tuple[str, ...]] = {}  # those that are chosen, with their other names
    suppliers: Mapping[str, Supplier] = {}  # by bundle, chosen or not
    skills_not_copied: int = 0
    in_place: Sequence[str] = ()  # the kind of each resource that OMP loads from the project itself
    code: Code = Code()
    policy: "Policy | None" = None  # of the guard
    inputs: Inputs | None = None  # what it was made from, unless it comes from the cache

    @property
    def counts(self) -> Counter[str]:
        """By kind."""
        return Counter(each.kind for each in self.resources)


def combined(*parts: Build) -> Build:
    """Their outputs, diagnostics and held paths. If two want one path, the later one gets it."""
    return Build(
        {path: output for part in parts for path, output in part.outputs.items()},
        [each for part in parts for each in part.diagnostics],
        frozenset().union(*(part.held for part in parts)),
    )
