"""Where files behave differently on Windows."""

import os
import shutil
import stat
from collections.abc import Callable
from typing import Any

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

    shutil.rmtree(folder, onerror=retry_as_writable)
