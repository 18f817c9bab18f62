"""A progress bar for long work, on a terminal only."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

import click

T = TypeVar("T")
PATIENCE_SECONDS = 0.5


def tracked(items: Sequence[T], label: str) -> Iterator[T]:
    """Yield `items`; a bar appears once they have taken long enough to wonder."""
    if not sys.stderr.isatty():
        yield from items
        return
    deadline = time.monotonic() + PATIENCE_SECONDS
    for done, item in enumerate(items):
        if time.monotonic() > deadline:
            rest = items[done:]
            with click.progressbar(rest, label=label, file=sys.stderr, update_min_steps=20) as bar:
                yield from bar
            return
        yield item
