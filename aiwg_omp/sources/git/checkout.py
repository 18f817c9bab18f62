"""Git sources: fetched with the user's own `git`, pinned to a commit, and kept in the cache."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

from aiwg_omp.config.model import SourceChoice, folder_of, location_of
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.addresses import COMMIT, checked, plain_url
from aiwg_omp.sources.conventions import NEVER_READ
from aiwg_omp.sources.files import checkouts
from aiwg_omp.sources.git.completing import fetch_parts, missing_parts
from aiwg_omp.sources.git.repository import (
    PartialRepository,
    Repository,
    WholeCommitNeeded,
    home_of,
    in_repository,
    opened,
)
from aiwg_omp.sources.model import Source
from aiwg_omp.system.files import digest, read_bytes, read_if_present, replace_user_file, short_key
from aiwg_omp.system.git import GitFailed, committed_versions


def pin(choice: SourceChoice) -> SourceChoice:
    """Fetch what the ref points to now."""
    if re.fullmatch(COMMIT, checked(choice).ref):
        commit = choice.ref
    else:
        commit = in_repository(
            choice._replace(commit=""), lambda each: each.with_repair(partial(_fetch_ref, each))
        )
    pinned = choice._replace(commit=commit)
    # Without its seal, a checkout that lacks a submodule or an LFS file is made again.
    with suppress(FileNotFoundError):
        os.unlink(f"{_checkout_of(pinned)}.incomplete")
        os.unlink(f"{_checkout_of(pinned)}.seal")
    return pinned


def refs_of(choice: SourceChoice) -> dict[str, str]:
    """The server's HEAD, branches and tags by their full names, each with its commit."""
    return in_repository(choice._replace(commit=""), Repository.server_refs)


def read_pinned(choice: SourceChoice, read: Callable[[str, str], Source], *, fetch: bool) -> Source:
    """Read the pinned commit's checkout, which is made if it is missing or damaged."""
    folder = folder_of(checked(choice))
    name = re.split(r"[/:]", folder or plain_url(choice.source))[-1]
    checkout = _checkout_of(choice)
    # The folder keeps its path, because names such as `.claude/agents` say what is in it.
    root = os.path.normpath(os.path.join(checkout, folder))
    seal, index = f"{checkout}.seal", f"{checkout}.files"
    is_verified = False

    def is_intact() -> bool:
        try:
            return read_bytes(seal) == _seal(root)
        except OSError:
            return False

    def check_out(repository: Repository) -> Source:
        if is_intact():  # another run has made it in the meantime
            return read(root, name)
        repository.with_repair(partial(repository.check_out, root))
        replace_user_file(index, repository.checked_out_files())
        source = read(root, name)
        if parts := missing_parts(source):
            # `.gitmodules` lies outside the folder, and Git LFS reads all of a commit.
            if isinstance(repository, PartialRepository):
                raise WholeCommitNeeded
            fetch_parts(repository, source.root, parts)
            source = read(root, name)
        if missing_parts(source):
            replace_user_file(f"{checkout}.incomplete", b"")
        replace_user_file(seal, _seal(root))
        return source

    def make() -> Source:
        if not fetch:
            raise AiwgError(f"the source {choice.source} is not in the cache", "run `aiwg refresh`")
        return in_repository(choice, check_out)

    def verified_files() -> dict[str, str]:
        nonlocal is_verified
        if not is_verified:
            is_verified = True
            if not is_intact():
                with suppress(FileNotFoundError):
                    os.unlink(seal)  # should this repair fail, the next run knows
                make()
        rows = os.fsdecode(read_if_present(index) or b"").split("\0")[:-1]
        return {row.partition("\t")[2]: row.split(" ")[1] for row in rows}

    checkouts[os.path.realpath(root)] = verified_files
    if not os.path.exists(seal):
        is_verified = True
        return make()
    return read(root, name)


def past_versions(choice: SourceChoice, root: str, path: str) -> Iterator[bytes]:
    """Each version of a source's file that its repository holds, if it is in one."""
    if not choice.commit:
        yield from committed_versions(f"./{path}", "-C", root)
        return
    path = f"{folder_of(choice)}/{path}".lstrip("/")
    if folder_of(choice):  # the versions that were pinned here need no network
        yield from committed_versions(path, f"--git-dir={PartialRepository(choice).git_dir}")
    git_dir = Repository(choice).git_dir
    _fetch_history_once(choice.source, choice.commit, git_dir)
    yield from committed_versions(path, f"--git-dir={git_dir}")


@cache
def _fetch_history_once(url: str, commit: str, _git_dir: str) -> None:
    """Offline, the versions that are cached have to do."""
    with suppress(AiwgError), opened(Repository(SourceChoice(url, commit=commit))) as repository:
        repository.with_repair(repository.fetch_history)


def _fetch_ref(repository: Repository) -> str:
    ref = repository.choice.ref
    try:
        return repository.commit_of(repository.fetch(ref or "HEAD"))
    except GitFailed:
        if not re.fullmatch(r"[0-9a-f]{7,}", ref):
            raise
    repository.fetch_history()  # a server cannot expand a short commit id
    return repository.commit_of(ref)


def _checkout_of(choice: SourceChoice) -> str:
    checkout = os.path.join(home_of(choice), choice.commit)
    location = location_of(choice)
    return checkout if location == choice.source else f"{checkout}-{short_key(location)}"


def _seal(root: str) -> bytes:
    """Changes when any file below `root` is changed, added or deleted."""
    return digest(repr(sorted(_statuses(root))).encode()).encode()


def _statuses(root: str) -> Iterator[tuple[object, ...]]:
    folders = [root]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name in NEVER_READ:  # a script that ran here may have left these
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
                yield (entry.path,)
            else:
                status = os.lstat(entry.path)
                times = (status.st_mtime_ns, status.st_ctime_ns)
                yield entry.path, status.st_size, status.st_mode, *times
