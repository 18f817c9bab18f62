"""Diagnostics and the doctor's findings, as lines or as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.cli.output import say
from aiwg_omp.diagnostics import Meaning, Severity

COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}


class Problem(NamedTuple):
    """A record together with the meaning of its code. The fields are the keys in JSON."""

    code: str
    subject: str
    detail: str
    severity: Severity
    summary: str
    fix: str


def problem_of(
    meanings: Mapping[str, Meaning], code: str, subject: str, detail: str = "", own_fix: str = ""
) -> Problem:
    meaning = meanings[code]
    return Problem(code, subject, detail, meaning.severity, meaning.summary, own_fix or meaning.fix)


def by_code(problems: Iterable[Problem]) -> list[list[Problem]]:
    """Errors come first."""
    groups: dict[str, list[Problem]] = {}
    for problem in problems:
        groups.setdefault(problem.code, []).append(problem)
    return sorted(groups.values(), key=lambda group: list(COLOURS).index(group[0].severity))


def print_group(
    group: Sequence[Problem], *, limit: int | None = None, counted_as: str = "", err: bool = False
) -> None:
    """Problems of one code: the fault on one line, up to `limit` subjects, then the hints.

    `counted_as`, such as "12 agents", stands for the subjects when there are several.
    """
    first = group[0]
    subject = _subject(first) if len(group) == 1 else counted_as
    line = f"{subject}: {first.summary}" if subject else first.summary
    say(line, label=f"{first.severity}[{first.code}]: ", colour=COLOURS[first.severity], err=err)
    # "and 1 more" would take the line that the subject needs.
    listed = group if limit and len(group) == limit + 1 else group[:limit]
    if len(group) > 1:
        for problem in listed:
            say(f"  {_subject(problem)}", err=err)
        if 0 < len(listed) < len(group):
            say(f"  and {len(group) - len(listed)} more; -v lists them", err=err)
    for fix in dict.fromkeys(problem.fix for problem in listed or [first]):
        if fix:
            say(fix.replace("\n", "\n      "), label="hint: ", colour="cyan", err=err)


def _subject(problem: Problem) -> str:
    return f"{problem.subject} ({problem.detail})" if problem.detail else problem.subject
