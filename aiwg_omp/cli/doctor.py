"""`doctor`: an examination, as lines or as JSON."""

import os
from collections import Counter
from collections.abc import Sequence

import click

from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import counted, say, say_json
from aiwg_omp.cli.problems import by_code, print_group, problem_of
from aiwg_omp.doctor.cost import Cost
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.examine import Examination, examine
from aiwg_omp.doctor.findings import FINDINGS, Finding
from aiwg_omp.doctor.probe import CANNOT_SEE
from aiwg_omp.doctor.programs import KNOWN_VERSIONS
from aiwg_omp.omp.names import TARGET_VERSION, TESTED_VERSIONS

LISTED = 3  # of one code's findings, or of one kind's largest items
ROOM_FOR_NAMES = 49  # what is left of 80 columns
LISTED_IN_FULL = 10  # largest items under -v and in JSON


@click.command("doctor")
@click.option("--live", is_flag=True, help="Also start a session, which runs your extensions.")
@click.option(
    "--timeout",
    type=click.IntRange(1, 3600),
    default=30,
    metavar="SECONDS",
    help="How long to wait for OMP (30).",
)
@common_options(searches=True)
def doctor_command(common: Common, live: bool, timeout: int) -> int:
    """Explain why OMP does not see something, and how to fix it. Changes nothing.

    \b
    Example, with no credentials and no model call:
      aiwg doctor --live
    """
    result = examine(common.scope, os.path.realpath(os.getcwd()), live=live, timeout=timeout)
    if common.as_json:
        say_json(_as_json(result))
    elif common.quiet:
        _list_findings([each for each in result.findings if each.severity == "error"], common)
    else:
        _describe(result)
        _list_costs(result.costs, common)
        say("")
        _list_findings(result.findings, common)
        say(_summary(result.findings, live))
    return int(result.failed)


def _folders(environment: Environment) -> dict[str, str]:
    return {kind: environment.locate(folder) for kind, folder in environment.scope.folders.items()}


def _describe(result: Examination) -> None:
    environment, omp = result.environment, result.omp
    rows = [("Project", environment.scope.base)] if environment.scope.is_project else []
    rows.append(("Profile", environment.user.show(environment.user.home)))
    by_parent: dict[str, list[str]] = {}
    for folder in _folders(environment).values():
        parent, _, name = environment.show(folder).rpartition("/")
        by_parent.setdefault(parent, []).append(name)
    folders = [
        f"{parent}/{names[0] if len(names) == 1 else '{' + ','.join(names) + '}'}"
        for parent, names in by_parent.items()
    ]
    rows.append(("Folders", ", ".join(folders)))
    found = f"{omp.version or 'unknown version'} at {omp.path}" if omp.path else "not found"
    rows += [("OMP", found), ("", KNOWN_VERSIONS)]
    if result.seen is not None:
        loaded = ", ".join(counted(count, kind) for kind, count in result.seen.items())
        rows += [("Loaded", loaded or "nothing of ours"), ("Unseen", "; ".join(CANNOT_SEE))]
    for label, text in rows:
        say(text, label=f"{label:<9}")


def _list_costs(costs: Sequence[Cost], common: Common) -> None:
    if costs:
        say(f"\nEach request carries about {sum(cost.tokens for cost in costs):,} tokens of this:")
    for cost in costs:
        items = cost.items[: LISTED_IN_FULL if common.verbose else LISTED]
        names = [f"{name} {tokens:,}" for name, tokens in items]
        while len(names) > 1 and len(", ".join(names)) > ROOM_FOR_NAMES and not common.verbose:
            names.pop()
        largest = ", ".join(names)
        say(f"{cost.tokens:>8,}  {f'{cost.kind} ({len(cost.items)})':<20} {largest}")


def _list_findings(findings: Sequence[Finding], common: Common) -> None:
    for group in by_code(problem_of(FINDINGS, *finding) for finding in findings):
        print_group(group, limit=None if common.verbose else LISTED)


def _summary(findings: Sequence[Finding], live: bool) -> str:
    tally = Counter(finding.severity for finding in findings)
    found = ", ".join(counted(count, level) for level, count in tally.items()) or "No findings"
    return f"{found}." if live else f"{found}. `aiwg doctor --live` also starts the extensions."


def _as_json(result: Examination) -> dict[str, object]:
    environment = result.environment
    return {
        "outcome": "failed" if result.failed else "degraded" if result.findings else "ready",
        "exitCode": int(result.failed),
        "scope": environment.scope.name,
        "root": environment.scope.base
        if environment.scope.is_project
        else environment.locate(environment.scope.home),
        "profile": environment.user.locate(environment.user.home),
        "folders": _folders(environment),
        "omp": {**result.omp._asdict(), "target": TARGET_VERSION, "tested": TESTED_VERSIONS},
        "cost": {
            cost.kind: {
                "count": len(cost.items),
                "tokens": cost.tokens,
                "largest": dict(cost.items[:LISTED_IN_FULL]),
            }
            for cost in result.costs
        },
        "live": None if result.seen is None else {"loaded": result.seen, "cannotSee": CANNOT_SEE},
        "findings": [problem_of(FINDINGS, *each)._asdict() for each in result.findings],
    }
