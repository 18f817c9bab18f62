"""A source's files besides its resources. A warm run gets its answers from the cache."""

import os
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from aiwg_omp.sources.model import Source, SourceFile
from aiwg_omp.sources.seen import Seen
from aiwg_omp.system.cache import Cache

if TYPE_CHECKING:
    from aiwg_omp.sources.gathering import Gatherer

T = TypeVar("T")

# They tell an interpreter how to run the scripts below them.
PACKAGE_FILES = (
    *("package.json", "package-lock.json", "bun.lock", "tsconfig.json"),
    *("pyproject.toml", "requirements.txt", "uv.lock", "__init__.py"),
)


class Gathered(NamedTuple):
    file: SourceFile
    fault: str  # why it must not be read


class OtherFiles:
    """Paths are those in the source. What is private, or ignored by git, is not there."""

    def __init__(self, source: Source, cache: Cache) -> None:
        self._source = source
        self._cache = cache
        # The answers hold for as long as all that was seen for them is unchanged.
        record: tuple[Any, dict[Hashable, Any], str] = cache.get_if(
            ("other files", source.root, source.fetched),
            lambda known: Seen(*known[0]).is_unchanged(),
            lambda: (({}, {}, source.fetched), {}, os.urandom(8).hex()),
        )
        self._seen, self._answers = Seen(*record[0]), record[1]
        # New whenever the answers are dropped. It joins the key of what is worked out from them.
        self.edition = record[2]

    def has(self, path: str) -> bool:
        return self._answer(("has", path), lambda: self._gatherer.has(path))

    def is_folder(self, path: str) -> bool:
        return self._answer(("is folder", path), lambda: self._gatherer.tree.is_folder(path))

    def gather(self, root: str, paths: Iterable[str]) -> list[Gathered]:
        """The files at `paths`, with what their scripts need from the plugin at `root`."""
        asked = tuple(sorted(set(paths)))
        found = self._answer(
            ("gather", root, asked),
            lambda: [(tuple(file), fault) for file, fault in self._gatherer.gather(root, asked)],
        )
        return [Gathered(SourceFile._make(file), fault) for file, fault in found]

    def needed_by(self, root: str, script: str) -> frozenset[str]:
        """The paths that it cannot run without. A package's own files are not among them."""

        def compute() -> frozenset[str]:
            paths = (file.path for file, _ in self._gatherer.gather(root, [script]))
            return frozenset(p for p in paths if p.rpartition("/")[2] not in PACKAGE_FILES)

        return self._answer(("needed by", root, script), compute)

    def sought_in_claude(self, script: str) -> list[str]:
        return self._answer(("sought", script), lambda: self._gatherer.sought_in_claude(script))

    @property
    def with_tokens(self) -> frozenset[str]:
        """The files that an answer left out, because they hold a token."""
        paths: frozenset[str] = self._answers.get("with tokens", frozenset())
        return paths

    def _answer(self, question: Hashable, compute: Callable[[], T]) -> T:
        if question not in self._answers:
            self._answers[question] = compute()
            self._answers["with tokens"] = self.with_tokens | self._gatherer.tree.with_tokens
            self._cache.note_change()
        answer: T = self._answers[question]
        return answer

    @cached_property
    def _gatherer(self) -> "Gatherer":
        from aiwg_omp.sources import gathering, tree  # a warm run is spared this whole stage

        files = tree.Tree(self._source.root, fetched=self._source.fetched)
        files.seen = self._seen
        return gathering.Gatherer(files)
