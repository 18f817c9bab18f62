"""`list`."""

import os
import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from aiwg_omp.cli.library.shared import cut, library_options, open_reporting
from aiwg_omp.cli.options import Common
from aiwg_omp.cli.output import counted, say, say_json
from aiwg_omp.cli.spellings import project_local_option
from aiwg_omp.config.model import LOCAL
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.search.types import TYPE_WORDS, TYPES

LISTS = (
    "all",
    "sources",
    "bundles",
    *(f"{kind}s" for kind in TYPES),
    "commands",
    "hooks",
    "servers",
)


@click.command("list")
@click.argument("what", type=click.Choice(LISTS, case_sensitive=False), required=False)
@click.option("--deployed", is_flag=True, help="Only what is deployed.")
@project_local_option
@library_options
def list_command(
    common: Common,
    what: str | None,
    deployed: bool,
    project_local: bool,
    sources: list[str],
    form: str | None,
    compact: bool,
) -> None:
    """List the sources, or their bundles or resources. A * marks what is deployed.

    Without an argument, the text is a summary by bundle. `hooks` and `servers` show the code of the
    chosen bundles: what runs, and what waits for your consent.

    \b
    Examples:
      aiwg list bundles --source ~/agent-library
      aiwg list skills --deployed
    """
    if what in ("hooks", "servers"):
        if sources:
            raise click.UsageError(f"`list {what}` shows a deployment, and takes no --source")
        _list_code(common._replace(as_json=common.as_json or form == "json"), what, deployed)
        return
    library = open_reporting(common, sources)
    kind = TYPE_WORDS.get(what or "", "")
    if what == "sources":
        noun, rows, cells = "source", library.sources(), _source_cells
    elif what == "bundles":
        noun, rows, cells = "bundle", library.bundles(), _bundle_cells
    else:
        noun, rows, cells = "resource", library.resources(kind), _resource_cells
    if deployed:
        rows = [row for row in rows if row["installed"]]
    if project_local:
        rows = [row for row in rows if row.get("provenance", row)["source"] == LOCAL]
    if common.as_json or form == "json":
        say_json({f"{noun}s": rows, "total": len(rows)}, compact=compact)
        return
    if rows and what is None:
        say(_summary(rows, common))
    elif rows:
        say(_table([["*" if row["installed"] else "", *cells(row)] for row in rows], common))
    if not common.quiet:
        installed = sum(row["installed"] for row in rows)
        total = counted(len(rows), kind or noun)
        say(f"{total}, {installed} deployed{' (*)' if installed else ''}")
        if rows and what is None:
            say("For names: `aiwg discover PHRASE`, `aiwg list skills` or `aiwg list all`.")


def _list_code(common: Common, what: str, only_deployed: bool) -> None:
    from aiwg_omp.config.code_kinds import (
        HOOKS,  # no other list needs a plan
        SERVERS,  # no other list needs a plan
    )
    from aiwg_omp.deploy.status import refresh_plan

    plan = refresh_plan(common.scope)
    code = plan.build.code
    kind, running = (HOOKS, code.hook_lines) if what == "hooks" else (SERVERS, code.server_lines)
    waiting = [offer for offer in code.offers if offer.kind == kind and not only_deployed]
    rows = [(bundle, line, True) for bundle, lines in running.items() for line in lines]
    # An edited server, or one whose source cannot be read, stays as it is.
    for path, receipt in plan.receipts_after.items() if kind is SERVERS else ():
        name, bundle = server_name(common.scope, path), receipt.get("bundle")
        if name and bundle and path not in plan.build.outputs:
            rows.append((bundle, f"{name}: as it stands in mcp.json", True))
    rows += [(offer.bundle, line, False) for offer in waiting for line in offer.lines]
    if common.as_json:
        listed = [dict(zip(("bundle", "what", "allowed"), row, strict=True)) for row in rows]
        say_json({what: listed, "total": len(rows)})
        return
    if rows:  # a command is never cut, since its end may be what matters
        cells = [["runs" if allowed else "waits", bundle, line] for bundle, line, allowed in rows]
        say(_table(cells, common._replace(verbose=True)))
    if not common.quiet:
        allowed = sum(row[2] for row in rows)
        say(f"{counted(len(rows), what[:-1])}: {allowed} allowed, {len(rows) - allowed} waiting")
        scope = [] if common.scope.is_project else ["--scope", "user"]
        for offer in waiting:
            command = ["aiwg", "deploy", "omp", offer.bundle, kind.flag, *scope]
            say(f"To allow: {shlex.join(command)}")


def _summary(resources: Sequence[dict[str, Any]], common: Common) -> str:
    by_bundle: dict[str, list[dict[str, Any]]] = {}
    for row in resources:
        by_bundle.setdefault(row["provenance"]["bundle"], []).append(row)
    lines = []
    for bundle, rows in sorted(by_bundle.items()):
        about = _counts(Counter(row["type"] for row in rows))
        if installed := sum(row["installed"] for row in rows):
            about += f"; {installed} deployed"
        if broken := sum("problem" in row for row in rows):
            about += f"; {broken} cannot be read"
        lines.append(["*" if installed else "", bundle, about])
    return _table(lines, common)


def _counts(by_kind: Counter[str]) -> str:
    return ", ".join(counted(count, kind) for kind, count in by_kind.items())


def _source_cells(row: dict[str, Any]) -> list[str]:
    pin = f"{row['ref'] or 'HEAD'} at {row['commit'][:10]}" if row["commit"] else ""
    return [row["source"], pin, ", ".join(row["deployedBundles"] or row["bundles"])]


def _bundle_cells(row: dict[str, Any]) -> list[str]:
    return [row["name"], _counts(row["counts"]), row["description"]]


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
        about = about if common.verbose else cut(about, max(20, columns - len(start) - 2))
        lines.append(f"{start}  {about}".rstrip())
    return "\n".join(lines)
