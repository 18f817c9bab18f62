"""What `list`, `discover`, `show` and `run` share."""

from collections.abc import Sequence

import click

from aiwg_omp.cli.options import Command, Common, common_options, source_option, stacked
from aiwg_omp.cli.output import say
from aiwg_omp.cli.spellings import UNSEARCHED_TYPES
from aiwg_omp.search.library import Library
from aiwg_omp.search.opening import open_library
from aiwg_omp.search.types import TYPE_WORDS, TYPES


def library_options(command: Command) -> Command:
    options = [
        source_option("Look here instead of in the recorded sources."),
        click.option(
            "--format",
            "form",
            type=click.Choice(["text", "json"]),
            help="AIWG's way to say --json.",
        ),
        click.option("--compact/--pretty", help="JSON on one line, or indented."),
    ]
    return stacked([*options, common_options(searches=True)], command)


def open_reporting(common: Common, sources: Sequence[str]) -> Library:
    library = open_library(common.scope, sources)
    for problem in library.problems:
        say(f"{problem.message}; {problem.hint}", label="left out: ", colour="yellow", err=True)
    for notice in library.notices:
        say(f"{notice.message}; {notice.hint}", label="note: ", colour="blue", err=True)
    return library


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def types_in(_: object, __: object, typed: Sequence[str]) -> list[str]:
    words = ",".join(typed).lower().replace(",", " ").split()
    for word in words:
        if word not in TYPE_WORDS and word.removesuffix("s") not in UNSEARCHED_TYPES:
            raise click.BadParameter(f"`{word}` is not one of {', '.join(TYPES)}")
    return [TYPE_WORDS.get(word, word) for word in words]
