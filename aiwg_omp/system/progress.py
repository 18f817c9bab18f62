"""Signs of life during long work. They go to standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import Self, TypeVar

import click

T = TypeVar("T")
PATIENCE_SECONDS = 0.5
LONG_WAIT_SECONDS = 3.0


def tracked(items: Sequence[T], label: str) -> Iterator[T]:
    """Yield `items`; on a terminal, a bar appears when they take long."""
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


class WaitingLine:
    """Says once what a long wait is for. A terminal also gets the latest figures."""

    def __init__(self, awaited: str) -> None:
        self._awaited = awaited
        self._started = time.monotonic()
        self._announced = False
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._replace("")

    def show(self, figures: str = "") -> None:
        waited = time.monotonic() - self._started
        if waited > LONG_WAIT_SECONDS and not self._announced:
            self._announced = True
            self._replace("")
            awaited = "".join(filter(str.isprintable, self._awaited))
            click.echo(f"waiting for {awaited}", err=True)
        if figures and waited > PATIENCE_SECONDS and sys.stderr.isatty():
            self._replace(figures)

    def _replace(self, text: str) -> None:
        if text or self._width:
            click.echo(f"\r{'':<{self._width}}\r{text}", nl=False, err=True)
            self._width = len(text)
