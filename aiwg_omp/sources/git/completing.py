"""Fetch the submodules and Git LFS files that resources and code need, and no others."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from aiwg_omp.config.model import SourceChoice, folder_of
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.addresses import SERVER_URL
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.git.repository import Repository, opened
from aiwg_omp.sources.model import Bundle, Source
from aiwg_omp.sources.stand_ins import MAX_STAND_IN_BYTES, lfs_object_of
from aiwg_omp.system.files import is_within, read_bytes
from aiwg_omp.system.git import GitFailed
from aiwg_omp.system.git_remote import GitStalled


def missing_parts(source: Source) -> list[SourceFile]:
    """The empty folders and LFS pointers among the files of refused resources, and of code."""
    refused = (r for bundle in source.bundles for r in bundle.resources if r.refusal)
    files = {file.path: file for resource in refused for file in resource.files}
    for bundle in source.bundles:
        files |= {file.path: file for file in _near_code(bundle, source.root)}
    inside = (f for f in files.values() if is_within(os.path.realpath(f.location), source.root))
    return [file for file in inside if _is_empty_folder(file) or _lfs_object(file)]


def _near_code(bundle: Bundle, root: str) -> Iterator[SourceFile]:
    """What its hooks and servers name, the folders on the way, and all that lies in those."""
    text = " ".join(each.text for each in (*bundle.hooks, *bundle.servers))
    words = re.findall(r"\$\w+|([\w.@+-]+(?:/[\w.@+-]+)*)", text)
    named = [word.split("/") for word in words if "." in word]
    if bundle.programs:
        named.append(["bin"])
    on_the_way = {"/".join(parts[: count + 1]) for parts in named for count in range(len(parts))}
    for inner in sorted(on_the_way):
        location = os.path.normpath(os.path.join(root, bundle.root, inner))
        if is_within(os.path.realpath(location), root):
            is_subfolder = os.path.isdir(location) and inner.strip("./")
            names = os.listdir(location) if is_subfolder else []
            for each in (location, *(os.path.join(location, name) for name in names)):
                yield SourceFile(_path_in(root, each), each, None, False)


def fetch_parts(repository: Repository, root: str, parts: Sequence[SourceFile]) -> None:
    """What cannot be fetched stays as it is, and its resource stays refused."""
    # A link may have led to the part, so git is asked for the path without links.
    top = folder_of(repository.choice)
    paths = {
        posixpath.join(top, _path_in(root, os.path.realpath(part.location))): part for part in parts
    }
    for path, part in paths.items():
        if _is_empty_folder(part):
            with suppress(GitFailed, AiwgError):
                _fetch_submodule(repository, path, os.path.realpath(part.location))
    if pointers := {path: part for path, part in paths.items() if _lfs_object(part)}:
        with suppress(GitFailed, GitStalled):
            repository.fetch_lfs(list(pointers))
        for part in pointers.values():
            _replace_pointer(repository, part)


def _fetch_submodule(parent: Repository, path: str, location: str) -> None:
    commit = parent.choice.commit
    listed = parent.git("config", "--blob", f"{commit}:.gitmodules", "--list", "-z")
    settings = dict(line.partition("\n")[::2] for line in listed.split("\0"))
    keys = (key for key, value in settings.items() if key.endswith(".path") and value == path)
    typed = settings.get(next(keys, "").removesuffix("path") + "url", "")
    url = _submodule_url(parent.choice.source, typed)
    if url and url != parent.choice.source:  # that repository is locked already
        choice = SourceChoice(url, commit=parent.git("rev-parse", f"{commit}:{path}"))
        with opened(Repository(choice)) as repository:
            repository.with_repair(lambda: repository.check_out(location))


def _submodule_url(parent: str, typed: str) -> str:
    """A server, or a place beside the parent. A stranger must not name a path on this machine."""
    if not typed.startswith(("./", "../")):
        return typed if re.fullmatch(SERVER_URL, typed) else ""
    _, host, path = re.split(r"^(\w+://[^/]*|[^:]+:)", parent)
    return host + posixpath.normpath(posixpath.join(path, typed))


def _replace_pointer(repository: Repository, part: SourceFile) -> None:
    fetched = repository.lfs_location(_lfs_object(part))
    if os.path.isfile(fetched):
        with open(fetched, "rb") as content, open(part.location, "wb") as file:
            file.writelines(iter(lambda: content.read(2**20), b""))


def _path_in(root: str, location: str) -> str:
    return os.path.relpath(location, root).replace(os.sep, "/")


def _is_empty_folder(file: SourceFile) -> bool:
    return os.path.isdir(file.location) and not os.listdir(file.location)


def _lfs_object(file: SourceFile) -> str:
    location = file.location
    is_small = os.path.isfile(location) and os.path.getsize(location) <= MAX_STAND_IN_BYTES
    return lfs_object_of(read_bytes(location)) if is_small else ""
