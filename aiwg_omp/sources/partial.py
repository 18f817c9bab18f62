"""For a source that is one folder: a repository with all file names, and only the files in use."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from aiwg_omp.config.model import SourceChoice, folder_of
from aiwg_omp.sources.repository import FETCH_OPTIONS, OUR_REMOTE, Repository, opened
from aiwg_omp.system.git import GitFailed

T = TypeVar("T")

_WITHOUT_FILES = "--filter=blob:none"
# Most servers that cannot send a part just send everything. Some refuse.
_FILTER_REFUSED = r"filter '.*' not supported"
_FILES_REFUSED = r"unadvertised object|not our ref"


class WholeCommitNeeded(Exception):
    """The server cannot send a part, or the folder needs more than its own files."""


def in_repository(choice: SourceChoice, step: Callable[[Repository], T]) -> T:
    """Run `step` in the partial repository if that will do, else in the whole one."""
    whole = Repository(choice)
    # Once the whole one is here, a server sends only what has changed.
    if folder_of(choice) and (whole.is_empty() or _only_partial_has_pin(choice)):
        with suppress(WholeCommitNeeded), opened(PartialRepository(choice)) as partial:
            return step(partial)
    with opened(whole):
        return step(whole)


def _only_partial_has_pin(choice: SourceChoice) -> bool:
    """Then a damaged checkout can be made again without the server."""
    return PartialRepository(choice).has_pin() and not Repository(choice).has_pin()


class PartialRepository(Repository):
    # Apart from the whole one, since a server takes a commit that we have for all of its files.
    folder_name = "partial"

    def check_out(self, root: str) -> None:
        commit, folder = self.choice.commit, folder_of(self.choice)
        self.fetch_if_absent(commit)
        self._require_folder(folder, commit)
        options = ("--objects", "--no-object-names", "--missing=print")
        listed = self.git("rev-list", *options, f"{commit}:{folder}").split()
        if missing := [line[1:] for line in listed if line.startswith("?")]:
            self._fetch_files(missing)
        self._write_files(root)

    def _fetch(self, options: list[str], refs: list[str]) -> None:
        with _whole_commit_if(_FILTER_REFUSED):
            super()._fetch([*options, _WITHOUT_FILES], refs)

    def _fetch_files(self, objects: list[str]) -> None:
        """A checkout would fetch them by itself, but with no progress and no time limit."""
        with _whole_commit_if(_FILES_REFUSED):
            self._remote(
                *("-c", "fetch.negotiationAlgorithm=noop", "fetch", *FETCH_OPTIONS),
                *(_WITHOUT_FILES, "--no-write-fetch-head", "--stdin", "--", OUR_REMOTE),
                stdin="".join(f"{each}\n" for each in objects).encode(),
            )


@contextmanager
def _whole_commit_if(refusal: str) -> Iterator[None]:
    try:
        yield
    except GitFailed as failure:
        if re.search(refusal, failure.cause):
            raise WholeCommitNeeded from None
        raise
