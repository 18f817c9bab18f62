"""`list`, `discover` and `show`: the sources' resources, deployed or not."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Any

import click

from aiwg_omp.cli.completion import complete_shown
from aiwg_omp.cli.options import Command, Common, common_options, source_option, stacked
from aiwg_omp.cli.output import counted, inert, say, say_json
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import KIND_WORDS
from aiwg_omp.search.collection import SEARCHED_KINDS
from aiwg_omp.search.library import Library
from aiwg_omp.search.opening import open_library

LISTS = ("all", "sources", "bundles", "agents", "skills", "prompts", "commands", "rules")
# AIWG's kernel skills ask for these too. No source has any, which is not a usage error.
FOREIGN_TYPES = ("schema", "flow", "runbook", "template", "behavior", "decision")
SUMMARY_LENGTH = 240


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


def _open(common: Common, sources: Sequence[str]) -> Library:
    library = open_library(common.scope, sources)
    for problem in library.problems:
        say(f"{problem.message}; {problem.hint}", label="left out: ", colour="yellow", err=True)
    return library


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


@click.command("list")
@click.argument("what", type=click.Choice(LISTS, case_sensitive=False), default="all")
@click.option("--deployed", is_flag=True, help="Only what is deployed.")
@library_options
def list_command(
    common: Common, what: str, deployed: bool, sources: list[str], form: str | None, compact: bool
) -> None:
    """List the sources, or their bundles or resources. A * marks what is deployed.

    \b
    Examples:
      aiwg list bundles --source ~/agent-library
      aiwg list skills --deployed
    """
    library = _open(common, sources)
    if what == "sources":
        noun, rows, cells = "source", library.sources(), _source_cells
    elif what == "bundles":
        noun, rows, cells = "bundle", library.bundles(), _bundle_cells
    else:
        noun, rows, cells = "resource", library.resources(KIND_WORDS.get(what, "")), _resource_cells
    if deployed:
        rows = [row for row in rows if row["installed"]]
    if common.as_json or form == "json":
        say_json({f"{noun}s": rows, "total": len(rows)}, compact=compact)
        return
    if rows:
        say(_table([["*" if row["installed"] else "", *cells(row)] for row in rows], common))
    if not common.quiet:
        installed = sum(row["installed"] for row in rows)
        total = counted(len(rows), KIND_WORDS.get(what, noun))
        say(f"{total}, {installed} deployed{' (*)' if installed else ''}")


def _source_cells(row: dict[str, Any]) -> list[str]:
    pin = f"{row['ref'] or 'HEAD'} at {row['commit'][:10]}" if row["commit"] else ""
    return [row["source"], pin, ", ".join(row["deployedBundles"] or row["bundles"])]


def _bundle_cells(row: dict[str, Any]) -> list[str]:
    counts = ", ".join(counted(count, kind) for kind, count in row["counts"].items())
    return [row["name"], counts, row["description"]]


def _resource_cells(row: dict[str, Any]) -> list[str]:
    about = f"cannot be read: {row['problem']}" if "problem" in row else row["description"]
    return [row["type"], row["name"], row["provenance"]["bundle"], about]


def _table(rows: Sequence[Sequence[str]], common: Common) -> str:
    """The last column gives way to the width of a terminal, unless -v is given."""
    widths = [min(40, max(map(len, column))) for column in zip(*rows, strict=True)][:-1]
    columns = (os.get_terminal_size().columns if sys.stdout.isatty() else 0) or 160
    lines = []
    for row in rows:
        start = " ".join(map(str.ljust, row, widths))
        about = " ".join(row[-1].split())
        about = about if common.verbose else _cut(about, max(20, columns - len(start) - 2))
        lines.append(f"{start}  {about}".rstrip())
    return "\n".join(lines)


def _kinds(_: object, __: object, typed: Sequence[str]) -> list[str]:
    words = ",".join(typed).lower().replace(",", " ").split()
    for word in words:
        if word not in KIND_WORDS and word.removesuffix("s") not in FOREIGN_TYPES:
            raise click.BadParameter(f"`{word}` is not one of {', '.join(SEARCHED_KINDS)}")
    return [KIND_WORDS.get(word, word) for word in words]


@click.command("discover")
@click.argument("words", nargs=-1, metavar="PHRASE")
@click.option(
    "--type",
    "kinds",
    multiple=True,
    metavar="A,B",
    callback=_kinds,
    help="Only these of agent, prompt, rule and skill.",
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
    library = _open(common, sources)
    results, hint = library.discover(phrase, kinds, limit)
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
            say(f"      {about if common.verbose else _cut(about, SUMMARY_LENGTH)}")
    if not common.quiet:
        say(hint or f"Read the first with: {library.how_to_read(results[0]['id'])}")


@click.command("show")
@click.argument(
    "words", nargs=-1, required=True, metavar="[TYPE] NAME", shell_complete=complete_shown
)
@click.option("--resources", is_flag=True, help="List its support files.")
@click.option("--resource", metavar="PATH", help="Print a file, by its path from the resource.")
@click.option("--section", "sections", multiple=True, metavar="HEADING", help="Print only this.")
@click.option("--first", is_flag=True, help="Take the first of several that have the name.")
@click.option("--body", is_flag=True, expose_value=False, help="The whole file, as by default.")
@library_options
def show_command(
    common: Common,
    words: list[str],
    resources: bool,
    resource: str | None,
    sections: list[str],
    first: bool,
    sources: list[str],
    form: str | None,
    compact: bool,
) -> None:
    """Print a resource as its source has it. NAME may also be an id or a path.

    \b
    Examples:
      aiwg show skill release-notes
      aiwg show release-notes --resource references/style.md
      aiwg show metadata release-notes
      aiwg show '$AIWG_ROOT/docs/guide.md'
    """
    from aiwg_omp.search.source_files import read_beside, read_from_root, read_own_file

    metadata, kind, name = _shown(words)
    if metadata + resources + (resource is not None or bool(sections)) > 1:
        raise click.UsageError("`metadata`, --resources and a file's text exclude each other")
    as_json = common.as_json or form == "json"
    library = _open(common, sources)
    facts: dict[str, Any] = {}
    if not (kind or metadata or resources or resource) and library.is_file(name):
        file = read_from_root(library.catalog.sources, name)
    else:
        entry = library.find(name, kind, first=first)
        facts = library.row(entry) | {"resources": [path for path, _ in entry.resource.support]}
        if metadata or resources:
            say_json(facts, compact=compact) if as_json else _describe(facts, metadata)
            return
        file = read_own_file(entry) if resource is None else read_beside(entry, resource)

    text = _text(file.content, sections)
    if as_json:
        say_json(facts | {"path": file.location} | _content(file.content, text), compact=compact)
    elif text is not None:
        click.echo(inert(text), nl=False)
    elif sys.stdout.isatty():
        raise AiwgError(f"{file.location}: not UTF-8 text", "redirect the output to a file")
    else:
        click.echo(file.content, nl=False)


def _shown(words: Sequence[str]) -> tuple[bool, str, str]:
    """`[metadata] [TYPE] NAME`"""
    *before, name = words
    metadata = before[:1] == ["metadata"]
    kinds = _kinds(None, None, before[metadata:])
    if len(kinds) > 1:
        raise click.UsageError("give one type and one name")
    return metadata, "".join(kinds), name


def _describe(facts: dict[str, Any], whole: bool) -> None:
    if whole:
        for key, value in (facts | facts["provenance"]).items():
            if key != "provenance":
                say(f"{key}: {', '.join(value) if isinstance(value, list | tuple) else value}")
    elif facts["resources"]:
        say("\n".join(facts["resources"]))
    else:
        say(f"{facts['id']} has no support files", err=True)


def _text(content: bytes, sections: Sequence[str]) -> str | None:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return None
    if not sections:
        return text
    from aiwg_omp.sources.markdown.outline import section

    return "".join(section(text, title) for title in sections)


def _content(content: bytes, text: str | None) -> dict[str, object]:
    from base64 import b64encode

    from aiwg_omp.sources.markdown.outline import outline

    if text is None:
        return {"encoding": "base64", "content": b64encode(content).decode()}
    headings = [{"level": level, "title": title} for level, title, _ in outline(text)]
    return {"outline": headings, "content": text}
