"""`lint`: check a library in its own folder."""

import os
from collections import Counter

import click

from aiwg_omp.cli.output import counted, say, say_json
from aiwg_omp.cli.problems import COLOURS
from aiwg_omp.lint.findings import MEANINGS, Finding
from aiwg_omp.lint.library import lint_library


@click.command("lint")
@click.argument("path", default=".", type=click.Path())
@click.option("--strict", is_flag=True, help="Exit 1 for warnings too.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("-v", "--verbose", is_flag=True, help="List the notes too.")
@click.option("-q", "--quiet", is_flag=True, help="List only what makes it exit 1.")
def lint_command(path: str, strict: bool, as_json: bool, verbose: bool, quiet: bool) -> int:
    """Check a library: what a deploy would report, and what resolves to nothing.

    It needs no project, and writes nothing. It exits 1 for what would not work.

    \b
    Example:
      aiwg lint ../library --strict
    """
    root, resources, findings = lint_library(path)
    counts: Counter[str] = Counter(MEANINGS[finding.code].severity for finding in findings)
    failing = ("error", "warning") if strict else ("error",)
    code = int(any(counts[level] for level in failing))
    if as_json:
        say_json(
            {
                "exitCode": code,
                "root": root,
                "resources": resources,
                "counts": {level: counts[level] for level in COLOURS},
                "findings": [each._asdict() | MEANINGS[each.code]._asdict() for each in findings],
            }
        )
        return code

    levels = tuple(COLOURS) if verbose else failing if quiet else ("error", "warning")
    shown = [finding for finding in findings if MEANINGS[finding.code].severity in levels]
    for finding in shown:
        say(_line(path, finding), colour=COLOURS[MEANINGS[finding.code].severity])
    for name in dict.fromkeys(finding.code for finding in shown if MEANINGS[finding.code].fix):
        say(MEANINGS[name].fix, label=f"hint[{name}]: ", colour="cyan")
    if not quiet:
        totals = f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}"
        say(f"{counted(resources, 'resource')} checked: {totals}.")
    return code


def _line(folder: str, finding: Finding) -> str:
    """In the form that editors and CI logs turn into a link."""
    meaning = MEANINGS[finding.code]
    place = f"{os.path.normpath(os.path.join(folder, finding.path))}:{finding.line}"
    detail = f" ({finding.detail})" if finding.detail else ""
    line = f"{place}: {meaning.severity}[{finding.code}]: {meaning.summary}{detail}"
    return line.replace("\n", "\\n")
