"""Everything printed passes through here, so that no source's text can drive the terminal."""

import json
import os
from collections.abc import Mapping, Sequence

import click

from aiwg_omp.errors import AiwgError

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CONTROLS = (*range(9), *range(11, 32), *range(0x7F, 0xA0))
_DIRECTION_MARKS = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_SPELLED_OUT = {code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *_DIRECTION_MARKS)}


def inert(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_SPELLED_OUT)


def say(text: str, *, label: str = "", colour: str | None = None, err: bool = False) -> None:
    """Print a line. The colour goes to `label` if there is one, else to the text."""
    coloured, rest = (label, inert(text)) if label else (inert(text), "")
    if colour and not os.environ.get("NO_COLOR"):
        coloured = click.style(coloured, fg=colour)
    click.echo(coloured + rest, err=err)


def say_diff(text: str) -> None:
    for line in text.removesuffix("\n").split("\n") if text else ():
        say(line, colour=_DIFF_COLOURS.get(line[:1]))


def say_json(document: Mapping[str, object], *, compact: bool = False) -> None:
    click.echo(json.dumps(document, indent=None if compact else 2))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def report_failure(error: AiwgError, code: int, arguments: Sequence[str]) -> None:
    say(error.message, label="error: ", colour="red", err=True)
    if error.hint:
        say(error.hint.replace("\n", "\n      "), label="hint: ", colour="cyan", err=True)
    if {"--json", "--format=json"} & set(arguments) or "--format json" in " ".join(arguments):
        failure = {"message": error.message, "hint": error.hint}
        say_json({"outcome": "failed", "exitCode": code, "error": failure, **error.details})
