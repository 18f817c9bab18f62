"""Share pure work with a second core. multiprocessing's import would cost half of what it saves."""

import marshal
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def can_fork() -> bool:
    """A fork is safe only without other threads, and only Linux lists those of libraries too."""
    with suppress(OSError):
        if sys.platform == "linux":
            return len(os.listdir("/proc/self/task")) == 1 and len(os.sched_getaffinity(0)) > 1
    return False


def with_help(
    function: Callable[[T], Any], items: Sequence[T], meanwhile: Callable[[], object]
) -> Iterator[tuple[T, Any]]:
    """A child works on `items` while `meanwhile` runs here. Its results must be plain data.

    It is only a help: if the child fails, there are no results, and the caller does the work.
    """
    import tempfile

    with suppress(OSError, EOFError), tempfile.TemporaryFile() as results:
        child = os.fork()
        if child == 0:
            status = 1
            try:
                for item in items:
                    # Twice, since loading from a file makes a read for every small value.
                    marshal.dump(marshal.dumps(function(item)), results)
                results.flush()
                status = 0
            finally:
                os._exit(status)
        try:
            meanwhile()
        finally:
            status = os.waitpid(child, 0)[1]
        results.seek(0)
        for item in items if status == 0 else ():
            yield item, marshal.loads(marshal.load(results))
