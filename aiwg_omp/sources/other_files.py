"""A source's files besides its resources. A warm run gets its answers from the cache."""

import os
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from aiwg_omp.sources.model import Source, SourceFile
from aiwg_omp.sources.seen import Seen
from aiwg_omp.system.cache import Cache

if TYPE_CHECKING:
    from aiwg_omp.sources.tree import Tree

T = TypeVar("T")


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
        return self._answer(("has", path), lambda: bool(_contents().is_present(self._tree, path)))

    def is_folder(self, path: str) -> bool:
        return self._answer(("is folder", path), lambda: self._tree.is_folder(path))

    def names_in(self, folder: str) -> list[str]:
        return self._answer(("names", folder), lambda: list(self._tree.list(folder)))

    def at(self, paths: Iterable[str]) -> list[Gathered]:
        """The files at or below `paths`."""
        asked = tuple(sorted(set(paths)))
        return self._files(("at", asked), lambda: _contents().files_at(self._tree, asked))

    def whole(self, folder: str) -> list[Gathered]:
        """All of the plugin in `folder`."""
        roots = (bundle.root for bundle in self._source.bundles)
        others = tuple(root for root in roots if root and not f"{folder}/".startswith(f"{root}/"))
        return self._files(
            ("whole", folder, others), lambda: _contents().whole_plugin(self._tree, folder, others)
        )

    def module_type(self, root: str, folder: str) -> str:
        return self._answer(
            ("module type", root, folder),
            lambda: str(_contents().module_type(self._tree, root, folder)),
        )

    def packages_in(self, manifest: str) -> list[str]:
        return self._answer(
            ("packages", manifest), lambda: list(_contents().packages_in(self._tree, manifest))
        )

    def _files(self, question: Hashable, find: Callable[[], Iterable[str]]) -> list[Gathered]:
        def as_plain_data() -> list[tuple[tuple[Any, ...], str]]:
            checked = (_contents().checked_file(self._tree, path) for path in find())
            return [(tuple(file), fault) for file, fault in checked]

        found = self._answer(question, as_plain_data)
        return [Gathered(SourceFile._make(file), fault) for file, fault in found]

    @property
    def with_tokens(self) -> frozenset[str]:
        """The files that an answer left out, because they hold a token."""
        paths: frozenset[str] = self._answers.get("with tokens", frozenset())
        return paths

    def _answer(self, question: Hashable, compute: Callable[[], T]) -> T:
        if question not in self._answers:
            self._answers[question] = compute()
            self._answers["with tokens"] = self.with_tokens | self._tree.with_tokens
            self._cache.note_change()
        answer: T = self._answers[question]
        return answer

    @cached_property
    def _tree(self) -> "Tree":
        from aiwg_omp.sources.tree import Tree  # a warm run is spared this whole stage

        tree = Tree(self._source.root, fetched=self._source.fetched)
        tree.seen = self._seen
        return tree


def _contents() -> ModuleType:
    from aiwg_omp.sources import plugin_contents  # a warm run is spared this too

    return plugin_contents
