"""Reading, hashing and replacing single files, and the user's own folders."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

import platformdirs

TEMPORARY = ".aiwg-tmp"  # OMP loads anything that ends in .md, .ts or .js
_BINARY = getattr(os, "O_BINARY", 0)  # Windows would convert line endings


def digest(content: bytes) -> str:
    return f"sha256:{sha256(content).hexdigest()}"


def read_bytes(path: str) -> bytes:
    """Without a file object, whose extra system calls would outweigh a small file's reading."""
    descriptor = os.open(path, os.O_RDONLY | _BINARY)
    try:
        chunks = []
        while chunk := os.read(descriptor, 2**16):
            chunks.append(chunk)
        return b"".join(chunks)
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(descriptor)


def read_if_present(path: str) -> bytes | None:
    try:
        return read_bytes(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def temporary_beside(path: str) -> str:
    """A fixed name, so that the next run finds what a killed one left."""
    return os.path.join(os.path.dirname(path), TEMPORARY)


def replace_file(
    path: str,
    *chunks: bytes,
    mode: int = 0o666,
    keep_mode: bool = False,
    sync: bool = False,
    temporary: str | None = None,
) -> None:
    """Write beside `path`, then rename. `mode` is subject to the umask unless it is kept."""
    temporary = temporary or temporary_beside(path)
    try:
        # Exclusive creation never follows a link that waits under the temporary name.
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode)
        try:
            for rest in chunks:
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
            if sync:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
        if keep_mode:
            os.chmod(temporary, mode)
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename = path
        raise


def create_empty(path: str) -> None:
    """Exclusive creation never follows a link."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))


def replace_user_file(path: str, *chunks: bytes, sync: bool = False) -> None:
    """Write in one of the user's folders, where no lock keeps other runs away."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    temporary = f"{path}.{os.urandom(6).hex()}{TEMPORARY}"
    replace_file(path, *chunks, mode=0o600, sync=sync, temporary=temporary)


def is_within(path: str, folder: str) -> bool:
    """Both are absolute and resolved."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def short_key(text: str) -> str:
    """A file name that stands for `text`."""
    return sha256(os.fsencode(text)).hexdigest()[:20]


def cache_folder() -> str:
    """Holds nothing that cannot be made again."""

    return os.environ.get("AIWG_CACHE_DIR") or platformdirs.user_cache_dir("aiwg-omp", False)


def saved_copy_location(project: str, path: str, content: bytes) -> str:
    """Where the operator's version of a file is saved before it is replaced or deleted."""
    folder = f"{os.path.basename(project)}-{digest(content)[-12:]}"
    return os.path.join(data_folder(), "saved", folder, os.path.basename(path))


def data_folder() -> str:
    """Holds merge bases, saved files, locks and run records."""

    return os.environ.get("AIWG_DATA_DIR") or platformdirs.user_data_dir("aiwg-omp", False)


IS_WINDOWS = os.name == "nt"


def status_of(entry: os.DirEntry[str]) -> os.stat_result:
    """On Windows a folder's listing has no inodes, and its times can be out of date."""
    return os.stat(entry.path) if IS_WINDOWS else entry.stat()


def is_executable(status: os.stat_result) -> bool:
    """Windows has no such bit. Python guesses it from the name, which other systems do not."""
    return not IS_WINDOWS and bool(status.st_mode & stat.S_IXUSR)


def delete_folder(folder: str) -> None:
    """With its read-only files, such as git's objects, which Windows refuses to delete."""

    def retry_as_writable(delete: Callable[..., Any], path: str, failure: Any) -> None:
        if not (IS_WINDOWS and delete in (os.unlink, os.rmdir)):
            raise failure[1]
        os.chmod(path, stat.S_IWRITE)
        delete(path)

    import shutil  # slow to import, and few runs get here

    shutil.rmtree(folder, onerror=retry_as_writable)
