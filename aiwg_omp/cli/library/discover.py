"""`discover`."""

import os
import sys
import time

import click

from aiwg_omp.cli.library.shared import cut, library_options, open_reporting, types_in
from aiwg_omp.cli.options import Common
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.search.discovery import discover
from aiwg_omp.search.types import TYPES

SUMMARY_LENGTH = 240


@click.command("discover")
@click.argument("words", nargs=-1, metavar="PHRASE")
@click.option(
    "--type",
    "kinds",
    multiple=True,
    metavar="A,B",
    callback=types_in,
    help=f"Only these of {', '.join(TYPES)}.",
)
@click.option("--limit", type=click.IntRange(1), default=5, metavar="N", help="How many; 5.")
@click.option("--stdin", is_flag=True, help="Read the phrase from standard input.")
@library_options
def discover_command(
    common: Common,
    words: list[str],
    kinds: list[str],
    limit: int,
    stdin: bool,
    sources: list[str],
    form: str | None,
    compact: bool,
) -> None:
    """Search the sources for what fits a task. Scores under 0.2 mean that nothing does.

    \b
    Example:
      aiwg discover "review a database migration" --type skill,agent
    """
    if stdin == bool(words):
        raise click.UsageError("give either a phrase or --stdin")
    started = time.monotonic()
    typed = sys.stdin.buffer.read() if stdin else os.fsencode(" ".join(words))
    phrase = typed.decode(errors="replace").strip()
    library = open_reporting(common, sources)
    results, hint = discover(library, phrase, kinds, limit)
    if common.as_json or form == "json":
        root = next((source.root for source in library.catalog.sources), None)
        document = {
            "query": {"phrase": phrase, "types": kinds, "limit": limit, "aiwg_root": root},
            "results": results,
            "total": len(results),
            "query_time_ms": round(1000 * (time.monotonic() - started)),
        }
        say_json(document | ({"hint": hint} if hint else {}), compact=compact)
        return
    for result in results:
        place = f"{result['provenance']['bundle']}{', deployed' if result['installed'] else ''}"
        say(f"{result['score']:.2f}  {result['type']} {result['name']} ({place})")
        if not common.quiet:
            about = result["description"]
            say(f"      {about if common.verbose else cut(about, SUMMARY_LENGTH)}")
            if "run_hint" in result:
                say(f"      It has a script: {result['run_hint']}")
    if not common.quiet:
        say(hint or f"Read the first with: {library.how_to_read(results[0]['id'])}")
