"""Do half of a large batch on a second core. multiprocessing's import would cost half the gain."""

import marshal
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, NoReturn, TypeVar

from aiwg_omp.system.progress import tracked

Key = TypeVar("Key")
Task = Callable[[], Any]  # it changes nothing, and its result is plain data

FEWEST_TASKS = 200  # below this, a fork costs more than it saves


def done_ahead(tasks: Mapping[Key, Task], label: str) -> Iterator[tuple[Key, Any]]:
    """Results for a cache. Whoever needs one that is not among them must run its task.

    There are none without a second core, and none for a task that raises.
    """
    if len(tasks) < FEWEST_TASKS or not _can_fork():
        return
    keys, functions = list(tasks), list(tasks.values())
    numbers = range(len(keys))
    with suppress(OSError, EOFError), tempfile.TemporaryFile() as results:
        child = os.fork()
        if child == 0:
            _work_as_child(functions, numbers[1::2], results)
        try:
            for number, result in _results(functions, tracked(numbers[::2], label)):
                yield keys[number], result
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            _, status = os.waitpid(child, 0)
        results.seek(0)
        while status == 0:  # until the file ends
            number, result = marshal.loads(marshal.load(results))
            yield keys[number], result


def _can_fork() -> bool:
    """A fork is safe only without other threads, and only Linux lists those of libraries too."""
    with suppress(OSError):
        if sys.platform == "linux":
            return len(os.listdir("/proc/self/task")) == 1 and len(os.sched_getaffinity(0)) > 1
    return False


def _results(functions: Sequence[Task], numbers: Iterator[int]) -> Iterator[tuple[int, Any]]:
    for number in numbers:
        try:
            result = functions[number]()
        except Exception:
            continue
        yield number, result


def _work_as_child(functions: Sequence[Task], numbers: range, results: IO[bytes]) -> NoReturn:
    status = 1
    try:
        for pair in _results(functions, iter(numbers)):
            # Twice, since loading from a file makes a read for every small value.
            marshal.dump(marshal.dumps(pair), results)
        results.flush()
        status = 0
    finally:
        os._exit(status)
