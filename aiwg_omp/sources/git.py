"""Git sources: fetched with the user's own `git`, pinned to a commit, and kept in the cache."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.model import Source
from aiwg_omp.system.files import (
    cache_folder,
    digest,
    read_if_present,
    replace_user_file,
    short_key,
)

_URL = r"(?:(?:https?|ssh|git)://\w[^\s]*|file://[^\n]+|[\w.-]+@\w[\w.-]*:[^\s:-][^\s]*)"
_REF = r"\w[\w./+@-]*"
_COMMIT = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
# The checkout must be the commit's own bytes, whatever the user's settings would convert.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"

# Credentials typed in a URL serve this process alone.
_typed_urls: dict[str, str] = {}


def parse_git_source(typed: str) -> SourceChoice | None:
    """`URL[@REF]` or `REPOSITORY-PATH@REF`; None if it is neither."""
    match = re.fullmatch(r"(\w+://[^/]*|[\w.-]+@[\w.-]+:)?([^@]*)(?:@(.+))?", typed, re.DOTALL)
    if match is None:
        return None
    host, path, ref = match[1] or "", match[2], match[3] or ""
    if host == "file://" and os.path.isdir(f"{path}@{ref}"):
        path, ref = f"{path}@{ref}", ""
    if not host:
        path = os.path.abspath(os.path.expanduser(path))
        if not any(os.path.exists(os.path.join(path, name)) for name in (".git", "HEAD")):
            return None
        host, path = "file://", "/" + path.replace(os.sep, "/").lstrip("/")
    url = without_credentials(host + path)
    if url != host + path:
        _typed_urls[url] = host + path
    return _checked(SourceChoice(url, ref))


def without_credentials(text: str) -> str:
    """An ssh user is no secret; an http one is often the token itself, and so may a query be."""
    text = re.sub(r"(ssh://[^/:@\s]+):[^/\s]*@", r"\1@", text)
    text = re.sub(r"\b(?!ssh:)(\w+://)[^/\s]*@", r"\1", text)
    return re.sub(r"(https?://[^\s?]*)\?[^\s']*", r"\1", text)


def pin(choice: SourceChoice) -> SourceChoice:
    """Fetch what the ref points to now."""
    _checked(choice)
    if re.fullmatch(_COMMIT, choice.ref):
        return choice._replace(commit=choice.ref)
    with _repository(choice) as git_dir:
        try:
            _fetch(choice, git_dir, "--depth=1", refs=[choice.ref or "HEAD"])
            revision = "FETCH_HEAD"
        except AiwgError:
            if not re.fullmatch(r"[0-9a-f]{7,}", choice.ref):
                raise
            _fetch_history(choice, git_dir)  # a server cannot expand a short commit id
            revision = choice.ref
        commit = _git(choice, git_dir, "rev-parse", "--verify", f"{revision}^{{commit}}")
    return choice._replace(commit=commit)


def read_pinned(choice: SourceChoice, read: Callable[[str, str], Source], *, fetch: bool) -> Source:
    """Read the pinned commit's checkout, which is made again if it is missing or was changed."""
    _checked(choice)
    name = re.split(r"[/:]", choice.source.rstrip("/").removesuffix("/.git"))[-1]
    name = name.removesuffix(".git")
    root = os.path.join(_home(choice), choice.commit)

    def read_if_intact() -> Source | None:
        seal = read_if_present(f"{root}.seal")
        try:
            source = read(root, name) if seal else None
            return source if source and _seal(source) == seal else None
        except (AiwgError, OSError):
            return None

    if source := read_if_intact():
        return source
    if not fetch:
        raise AiwgError(f"the source {choice.source} is not in the cache", "run `aiwg refresh`")
    with _repository(choice) as git_dir:
        if source := read_if_intact():
            return source
        _check_out(choice, git_dir, root)
        source = read(root, name)
        replace_user_file(f"{root}.seal", _seal(source))
        return source


def past_versions(choice: SourceChoice, root: str, path: str) -> Iterator[bytes]:
    """Each version of a source's file that its repository holds, if it is in one."""
    from aiwg_omp.system.git import committed_versions

    if not choice.commit:
        yield from committed_versions(f"./{path}", "-C", root)
        return
    with _repository(_checked(choice)) as git_dir, suppress(AiwgError):  # offline: what is cached
        _fetch_history(choice, git_dir)
    yield from committed_versions(path, f"--git-dir={git_dir}")


def _checked(choice: SourceChoice) -> SourceChoice:
    """A cloned config is data: nothing in it may read as a git option or a transport helper."""
    shown = without_credentials(choice.source)
    if shown != choice.source:
        raise AiwgError(
            f"the source {shown} is recorded with credentials",
            "delete them from aiwg.yml, and use a git credential helper",
        )
    if not re.fullmatch(_URL, shown) or "@-" in shown:
        raise AiwgError(
            f"the source {shown} is not a git URL that aiwg accepts",
            "use https://, ssh://, git://, file:// or user@host:path",
        )
    if choice.ref and not re.fullmatch(_REF, choice.ref):
        raise AiwgError(f"{shown}: `{choice.ref}` is not a git ref", "name a branch, tag or commit")
    if choice.commit and not re.fullmatch(_COMMIT, choice.commit):
        raise AiwgError(
            f"{shown}: `{choice.commit}` is not a full commit id",
            "delete the `commit` line from aiwg.yml to pin the source again",
        )
    return choice


def _home(choice: SourceChoice) -> str:
    return os.path.join(cache_folder(), "git", short_key(choice.source))


def _seal(source: Source) -> bytes:
    files = [
        file
        for bundle in source.bundles
        for resource in bundle.resources
        if not resource.refusal
        for file in resource.files
    ]
    # A fresh file has no stamp yet, and needs a second look.
    statuses = [
        (file.path, file.stamp[:2] if file.stamp else _size_and_time(file.location))
        for file in files
    ]
    return digest(repr(statuses).encode()).encode()


def _size_and_time(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


@contextmanager
def _repository(choice: SourceChoice) -> Iterator[str]:
    """The cached repository, locked. One that an earlier run left unfinished is made anew."""
    import shutil

    from filelock import FileLock

    git_dir = os.path.join(_home(choice), "repository")
    os.makedirs(_home(choice), mode=0o700, exist_ok=True)
    with FileLock(f"{git_dir}.lock"):
        sound = os.path.join(git_dir, "info", "sound")
        try:
            os.unlink(sound)
            _git(choice, git_dir, "fsck", "--connectivity-only", "--no-dangling")
        except (OSError, AiwgError):
            shutil.rmtree(git_dir, ignore_errors=True)
            _git(choice, git_dir, "init", "--quiet", "--bare", "--template=")
            replace_user_file(os.path.join(git_dir, "info", "attributes"), _ATTRIBUTES)
        try:
            yield git_dir
        except AiwgError:
            replace_user_file(sound, b"")  # git ended by itself, and left no lock behind
            raise
        replace_user_file(sound, b"")


def _check_out(choice: SourceChoice, git_dir: str, root: str) -> None:
    import shutil

    try:
        _git(choice, git_dir, "cat-file", "-e", f"{choice.commit}^{{commit}}")
    except AiwgError:
        try:
            _fetch(choice, git_dir, "--depth=1", refs=[choice.commit])
        except AiwgError:
            _fetch_history(choice, git_dir)  # some servers hand out only what a ref names
    _git(choice, git_dir, "update-ref", f"refs/pins/{choice.commit}", choice.commit)
    shutil.rmtree(root, ignore_errors=True)
    os.makedirs(root)
    _git(choice, git_dir, "read-tree", "--empty")
    _git(choice, git_dir, f"--work-tree={root}", "read-tree", "--reset", "-u", choice.commit)


def _fetch_history(choice: SourceChoice, git_dir: str) -> None:
    shallow = ["--unshallow"] if os.path.exists(os.path.join(git_dir, "shallow")) else []
    _fetch(
        choice, git_dir, *shallow, refs=["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
    )


def _fetch(choice: SourceChoice, git_dir: str, *options: str, refs: list[str]) -> None:
    arguments = ("--no-tags", "--no-recurse-submodules", *options, "--", choice.source, *refs)
    _git(choice, git_dir, "fetch", "--progress", *arguments, progress=True)


def _git(choice: SourceChoice, git_dir: str, *arguments: str, progress: bool = False) -> str:
    from aiwg_omp.system.git import GitFailed, run_git

    settings = {"core.hooksPath": os.devnull, "gc.auto": "0", "maintenance.auto": "false"}
    settings["checkout.workers"] = "0"  # one per core
    if typed := _typed_urls.get(choice.source):
        settings[f"url.{typed}.insteadOf"] = choice.source
    try:
        output = run_git(f"--git-dir={git_dir}", *arguments, settings=settings, progress=progress)
    except GitFailed as failure:
        at = choice.ref or choice.commit[:12]
        raise AiwgError(
            f"the source {choice.source}{at and '@'}{at} cannot be fetched: "
            + without_credentials(failure.cause),
            "check the URL, the ref and your access; `aiwg refresh --update` moves a lost pin",
        ) from None
    return output.decode().strip()
