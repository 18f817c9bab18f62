"""A lock between processes, which the system frees when its holder dies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def file_lock(path: str, on_waiting: Callable[[int], object]) -> Iterator[None]:
    """`on_waiting` is called once a second, with the seconds that have passed."""
    from filelock import FileLock, Timeout  # a warm run takes no lock

    lock, seconds = FileLock(path), 0
    while not lock.is_locked:
        try:
            lock.acquire(timeout=1)
        except Timeout:
            seconds += 1
            on_waiting(seconds)
    try:
        yield
    finally:
        lock.release()
