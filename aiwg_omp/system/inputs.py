"""The one way for a build to reach files and variables. It records what was asked.

A cached result holds for as long as each question that it asked still gets the same answer.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from typing import Any, NamedTuple, TypeVar, cast

from aiwg_omp.errors import AiwgError
from aiwg_omp.system import files

Question = TypeVar("Question", bound=Callable[..., Any])
Stamp = tuple[int, int, int, int]

SECOND = 1_000_000_000
FINE_TICK = SECOND // 20
COARSE_TICK = 2 * SECOND


class Inputs(NamedTuple):
    stamps: dict[str, Stamp | None]  # by location
    answers: dict[tuple[str, str, tuple[object, ...]], object]  # by module, function and arguments


_records: list[Inputs] = []  # those that are being made, the innermost last
_questions: dict[tuple[str, str], Callable[..., object]] = {}


@contextmanager
def recording() -> Iterator[Inputs]:
    _records.append(inputs := Inputs({}, {}))
    try:
        yield inputs
    finally:
        depend_on(_records.pop())


def depend_on(inputs: Inputs) -> None:
    """Of two answers to one question, the first stays: a result may rest on either."""
    if _records:
        stamps, answers = _records[-1]
        stamps.update({**inputs.stamps, **stamps})
        answers.update({**inputs.answers, **answers})


def still_hold(inputs: Inputs) -> bool:
    try:
        for location, known in inputs.stamps.items():
            now = os.stat(location)
            if (now.st_size, now.st_mtime_ns, now.st_ctime_ns, now.st_ino) != known:
                return False
        for (module, name, arguments), answer in inputs.answers.items():
            import_module(module)
            if _questions[module, name](*arguments) != answer:
                return False
    except (OSError, AiwgError):
        return False
    return True


def question(function: Question) -> Question:
    """For a function of the outside world. Its arguments and its answer must be plain data."""
    _questions[function.__module__, function.__name__] = function

    @wraps(function)
    def ask(*arguments: object) -> object:
        answer = function(*arguments)
        _note(function, arguments, answer)
        return answer

    return cast(Question, ask)


def _note(function: Callable[..., object], arguments: tuple[object, ...], answer: object) -> None:
    if _records:
        key = (function.__module__, function.__name__, arguments)
        _records[-1].answers.setdefault(key, answer)


def stamp(location: str, status: os.stat_result, *, is_at_rest: bool = False) -> Stamp | None:
    """What changes whenever the file does; None while an edit in the same tick could hide.

    It stands for the file's content, or the folder's listing, which may then be read freely.
    Nobody is editing a file that `is_at_rest`, so only a clock with whole seconds is too slow.
    """
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    fine_tick = 0 if is_at_rest else FINE_TICK
    result = None
    if abs(time.time_ns() - changed) >= (fine_tick if changed % SECOND else COARSE_TICK):
        result = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    if _records:
        _records[-1].stamps.setdefault(location, result)
    return result


def watch(location: str, *, is_at_rest: bool = False) -> None:
    """For a file that may be absent, and that another program reads for us."""
    try:
        stamp(location, os.stat(location), is_at_rest=is_at_rest)
    except OSError:
        target_of(location)


def read_if_present(location: str) -> bytes | None:
    try:
        content = files.read_if_present(location)
    except OSError:
        _note(_digest_of, (location,), "unreadable")  # no later answer is the same
        raise
    _note(_digest_of, (location,), None if content is None else files.digest(content))
    return content


@question
def _digest_of(location: str) -> str | None:
    return files.digest(files.read_bytes(location)) if os.path.isfile(location) else None


@question
def is_file(location: str) -> bool:
    return os.path.isfile(location)


@question
def has_content(location: str) -> bool:
    return os.path.isfile(location) and os.path.getsize(location) > 0


@question
def is_folder(location: str) -> bool:
    return os.path.isdir(location)


@question
def is_link(location: str) -> bool:
    return os.path.islink(location)


@question
def exists(location: str) -> bool:
    """A link to nothing exists too."""
    return os.path.lexists(location)


@question
def real_path(location: str) -> str:
    return os.path.realpath(location)


@question
def target_of(location: str) -> str:
    """Empty if it leads to nothing."""
    return os.path.realpath(location) if os.path.exists(location) else ""


@question
def with_home(path: str) -> str:
    return os.path.expanduser(path)


@question
def variable(name: str) -> str:
    return os.environ.get(name, "")
