"""For a source that is one folder: a repository with all file names, and only the files in use."""

import re

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.sources.addresses import folder_of
from aiwg_omp.sources.repository import FETCH_OPTIONS, OUR_REMOTE, Repository
from aiwg_omp.system.git import GitFailed

_WITHOUT_FILES = "--filter=blob:none"


class PartialRepository(Repository):
    # Apart from the whole one, since a server takes a commit that we have for all of its files.
    folder_name = "partial"
    is_filtered = True

    def _fetch(self, options: list[str], refs: list[str]) -> None:
        if self.is_filtered:
            try:
                super()._fetch([*options, _WITHOUT_FILES], refs)
                return
            except GitFailed as failure:
                if not re.search(r"filter '.*' not supported", failure.cause):
                    raise
            self._stop_filtering()
        super()._fetch(options, refs)

    def check_out(self, root: str) -> None:
        commit, folder = self.choice.commit, folder_of(self.choice)
        self.fetch_if_absent(commit)
        self._require_folder(folder, commit)
        options = ("--objects", "--no-object-names", "--missing=print")
        listed = self.git("rev-list", *options, f"{commit}:{folder}").split()
        if missing := [line[1:] for line in listed if line.startswith("?")]:
            self._fetch_files(missing)
        self._write_files(root)

    def _fetch_files(self, objects: list[str]) -> None:
        """A checkout would fetch them by itself, but with no progress and no time limit."""
        try:
            self._remote(
                *("-c", "fetch.negotiationAlgorithm=noop", "fetch", *FETCH_OPTIONS),
                *(_WITHOUT_FILES, "--no-write-fetch-head", "--stdin", "--", OUR_REMOTE),
                stdin="".join(f"{each}\n" for each in objects).encode(),
            )
        except GitFailed as failure:
            if not re.search("unadvertised object|not our ref", failure.cause):
                raise
            self._stop_filtering()
            self.fetch_if_absent(self.choice.commit)

    def _stop_filtering(self) -> None:
        """Most servers that cannot send a part just send everything. Some refuse."""
        self.is_filtered = False
        self.start_anew()


def repository_for(choice: SourceChoice) -> Repository:
    return PartialRepository(choice) if folder_of(choice) else Repository(choice)
