"""The cached repository of a git source, and the git commands that fill and read it."""

import glob
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TypeVar

from aiwg_omp.config.model import SourceChoice, folder_of
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.sources.addresses import checked, without_credentials
from aiwg_omp.system.files import cache_folder, delete_folder, replace_user_file, short_key
from aiwg_omp.system.git import GitFailed, run_git
from aiwg_omp.system.git_remote import GitStalled, run_remote_git
from aiwg_omp.system.locks import file_lock
from aiwg_omp.system.progress import WaitingLine

T = TypeVar("T")

# The checkout must be the commit's own bytes, whatever the user's settings would convert.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.sparseCheckout": "false",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "checkout.workers": "0",  # one per core
    "fetch.unpackLimit": "1",  # git reports its progress only for a pack that it keeps
    "lfs.forceProgress": "true",
    "lfs.storage": "lfs",
}
FETCH_OPTIONS = ("--progress", "--no-tags", "--no-recurse-submodules")
OUR_REMOTE = "aiwg-source"  # the user's own settings may well have an `origin`

# By the URL without them. Credentials that were typed in a URL serve this process alone.
typed_urls: dict[str, str] = {}


def home_of(choice: SourceChoice) -> str:
    """Holds the repository and its checkouts."""
    return os.path.join(cache_folder(), "git", short_key(choice.source))


class Repository:
    """Its methods raise GitFailed and GitStalled."""

    folder_name = "repository"

    def __init__(self, choice: SourceChoice) -> None:
        self.choice = checked(choice)
        self.git_dir = os.path.join(home_of(choice), self.folder_name)

    def git(self, *arguments: str) -> str:
        output = run_git(f"--git-dir={self.git_dir}", *arguments, settings=_SETTINGS)
        return os.fsdecode(output).strip()

    def is_empty(self) -> bool:
        """Every fetch leaves a pack."""
        return not glob.glob("objects/pack/*.pack", root_dir=self.git_dir)

    def has_pin(self) -> bool:
        return bool(self.choice.commit) and not self.is_empty() and self._has(self.choice.commit)

    def start_anew(self) -> None:
        _delete(self.git_dir)
        self.git("init", "--quiet", "--bare", "--template=")
        replace_user_file(os.path.join(self.git_dir, "info", "attributes"), _ATTRIBUTES)

    def with_repair(self, step: Callable[[], T]) -> T:
        """The cache is checked only after a failure, which keeps the usual case quick."""
        try:
            return step()
        except GitFailed:
            if self._is_sound():
                raise
        self.start_anew()
        return step()

    def _is_sound(self) -> bool:
        """A full `fsck` would also blame the cache for what is odd in a repository's history."""
        indexes = glob.glob(os.path.join(glob.escape(self.git_dir), "objects", "pack", "*.idx"))
        try:
            self.git("fsck", "--connectivity-only", "--no-dangling")
            if indexes:
                self.git("verify-pack", *indexes)
        except GitFailed:
            return False
        return True

    def commit_of(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", f"{revision}^{{commit}}")

    def server_refs(self) -> dict[str, str]:
        patterns = ("HEAD", "refs/heads/*", "refs/tags/*")
        listed = os.fsdecode(self._remote("ls-remote", "--", self.choice.source, *patterns))
        rows = (line.split("\t") for line in listed.splitlines())
        # An annotated tag is followed by its commit, as `NAME^{}`.
        return {name.removesuffix("^{}"): commit for commit, name in rows}

    def fetch(self, ref: str) -> str:
        """Fetch one commit, and return the ref that keeps it here."""
        kept = f"refs/pins/{time.time_ns()}"
        self._fetch(["--depth=1"], [f"+{ref}:{kept}"])
        return kept

    def fetch_history(self) -> None:
        options = ["--unshallow"] if os.path.exists(os.path.join(self.git_dir, "shallow")) else []
        self._fetch(options, ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"])

    def fetch_lfs(self, paths: list[str]) -> None:
        patterns = ",".join("/" + re.sub(r"[][*,\\]", "?", path) for path in paths)
        self._remote("lfs", "fetch", f"--include={patterns}", "origin", self.choice.commit)

    def lfs_location(self, lfs_object: str) -> str:
        parts = ("lfs", "objects", lfs_object[:2], lfs_object[2:4], lfs_object)
        return os.path.join(self.git_dir, *parts)

    def check_out(self, root: str) -> None:
        """Write the source's folder of the pinned commit, and no other, to `root`."""
        with suppress(GitFailed):  # usually the commit has just been fetched
            self._write_files(root)
            return
        self.fetch_if_absent(self.choice.commit)
        self._require_folder(folder_of(self.choice), self.choice.commit)
        self._write_files(root)

    def checked_out_files(self) -> bytes:
        """Of the last `check_out`: each file's mode, id and path, as git lists them."""
        return run_git(f"--git-dir={self.git_dir}", "ls-files", "--stage", "-z", settings=_SETTINGS)

    def fetch_if_absent(self, commit: str) -> None:
        if self._has(commit):
            return
        try:
            self.fetch(commit)
        except GitFailed as failure:
            self.fetch_history()  # some servers hand out only what a ref names
            if not self._has(commit):
                raise GitFailed(failure.status, b"", "the server has no such commit") from None

    def _has(self, commit: str) -> bool:
        try:
            return bool(self.commit_of(commit))
        except GitFailed:
            return False

    def _require_folder(self, folder: str, commit: str) -> None:
        if folder and " tree " not in self.git("ls-tree", "-d", commit, "--", folder):
            folders = self.git("ls-tree", "-d", "-r", "--name-only", commit).splitlines()
            raise AiwgError(
                f"{self.choice.source} has no folder {folder} at {self.choice.ref or commit[:12]}",
                near_names(folder, folders) if folders else "name the repository without a folder",
            )

    def _write_files(self, root: str) -> None:
        _delete(root)
        os.makedirs(root)
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.git_dir, "index"))
        # Windows lets few users make links, and git knows whether this one can.
        links = () if os.name == "nt" else ("-c", "core.symlinks=true")
        folder = f"{self.choice.commit}:{folder_of(self.choice)}"
        self.git(*links, f"--work-tree={root}", "read-tree", "--reset", "-u", folder)

    def _fetch(self, options: list[str], refs: list[str]) -> None:
        self._remote("fetch", *FETCH_OPTIONS, *options, "--", OUR_REMOTE, *refs)

    def _remote(self, *arguments: str, stdin: bytes = b"") -> bytes:
        url = self.choice.source
        # Git LFS and a partial fetch need a named remote.
        settings = _SETTINGS | {"remote.origin.url": url, f"remote.{OUR_REMOTE}.url": url}
        if url in typed_urls:
            settings[f"url.{typed_urls[url]}.insteadOf"] = url
        git_dir = f"--git-dir={self.git_dir}"
        return run_remote_git(git_dir, *arguments, awaited=url, settings=settings, stdin=stdin)


@contextmanager
def opened(repository: Repository) -> Iterator[Repository]:
    """The repository, locked. One that an earlier run left unfinished is made anew."""
    choice = repository.choice
    os.makedirs(home_of(choice), mode=0o700, exist_ok=True)
    finished = os.path.join(repository.git_dir, "info", "sound")
    failure = None
    # The whole and the partial repository share their checkouts, and so their lock.
    with _locked(os.path.join(home_of(choice), "repository.lock"), choice.source):
        try:
            if os.path.exists(finished):
                os.unlink(finished)
            else:
                repository.start_anew()
            yield repository
        except GitStalled as stall:
            # Git was killed while it waited, and could not remove this.
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(repository.git_dir, "shallow.lock"))
            hint = "check your connection and the server, then run the command again"
            failure = _not_fetched(choice, str(stall), hint)
        except GitFailed as error:
            hint = "check the URL, the ref and your access"
            if choice.commit:
                hint += "; `aiwg refresh --update` moves a lost pin"
            failure = _not_fetched(choice, error.cause, hint)
        except AiwgError as error:
            failure = error
        replace_user_file(finished, b"")
    if failure:
        raise failure


def _not_fetched(choice: SourceChoice, cause: str, hint: str) -> AiwgError:
    shown = "@".join(filter(None, (choice.source, choice.ref or choice.commit[:12])))
    return AiwgError(f"the source {shown} cannot be fetched: {without_credentials(cause)}", hint)


def _locked(path: str, url: str) -> AbstractContextManager[None]:
    line = WaitingLine(f"another aiwg, which is fetching {url}")
    return file_lock(path, lambda _: line.show())


def _delete(folder: str) -> None:
    with suppress(OSError):
        delete_folder(folder)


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
