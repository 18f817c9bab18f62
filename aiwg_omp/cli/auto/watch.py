"""`auto watch`: a table that follows the record, and fits the terminal."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rich.cells import cell_len
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from aiwg_omp.cli.auto.report import cells, colour_of, reason_words, state_words
from aiwg_omp.cli.output import inert, say
from aiwg_omp.runs import views
from aiwg_omp.runs.model import ACTIVE, Json, State
from aiwg_omp.runs.store import Store, runs_folder

REFRESH_SECONDS = 0.5
ENDED_RUNS = 8
WIDE_COLUMNS = 110  # from here on there is room for the model
_FRAME_LINES = 4  # the heading, a gap, the last line, and the cursor's


def watch_runs(run_id: str | None) -> None:
    console = Console()
    with suppress(KeyboardInterrupt):
        if console.is_terminal:
            with Live(console=console, auto_refresh=False) as live:
                for runs in _looks(run_id):
                    live.update(screen_of(runs, *console.size), refresh=True)
        else:
            _print_changes(run_id)


def _print_changes(run_id: str | None) -> None:
    """In a pipe: a line for each change, while any run goes on."""
    seen: dict[str, object] = {}
    for runs in _looks(run_id):
        for facts in runs:
            if seen.get(facts["id"]) != (now := (state_words(facts), facts["turns"])):
                seen[facts["id"]] = now
                say("  ".join(cells(facts).values()).rstrip())
        if not any(views.goes_on(facts["state"]) for facts in runs):
            return


def _looks(run_id: str | None) -> Iterator[list[Json]]:
    while True:
        with Store(runs_folder()) as store:  # each time, since the first run may create it
            runs = [store.run(run_id)] if run_id else store.runs()
            ended = [run for run in runs if run.state not in ACTIVE][:ENDED_RUNS]
            shown = [*(run for run in runs if run.state in ACTIVE), *ended]
            rows = [views.summary(store, run.id) for run in shown]
        yield rows
        if run_id and not views.goes_on(rows[0]["state"]):
            return
        time.sleep(REFRESH_SECONDS)


def screen_of(runs: Sequence[Json], width: int, height: int) -> Group:
    """A line for each run, and one below it for its question or reason. Ended runs give way."""
    if not runs:
        return Group(Text("No runs yet."))
    names = ["ID", "STATE", "TURNS", "COST", "TIME", "TITLE"]
    if width >= WIDE_COLUMNS:
        names.insert(-1, "MODEL")
    rows = [cells(facts) for facts in runs]
    widths = {name: max(len(name), *(cell_len(row[name]) for row in rows)) for name in names}
    heading = _row({name: name for name in names}, widths, "")
    heading.stylize("bold")
    lines = [heading]
    for facts, row in zip(runs, rows, strict=True):
        own = [_row(row, widths, colour_of(facts))]
        if remark := _remark(facts):
            own.append(_line(f"  {remark}", "yellow" if facts["state"] in ACTIVE else "dim"))
        if facts["state"] in ACTIVE or len(lines) - 1 + len(own) <= height - _FRAME_LINES:
            lines += own
    footer = "Ctrl-C leaves the runs running."
    if any(facts["question"] for facts in runs):
        footer = f"To answer: aiwg auto show|approve|deny ID. {footer}"
    return Group(*lines, Text(), _line(footer, "dim"))


def _remark(facts: Json) -> str:
    if facts["question"]:
        title, _, call = facts["question"].partition("\n")
        return f"? {call or title}"
    if facts["state"] == State.INTERRUPTED:
        return f"{facts['reason']}: aiwg auto resume|stop {facts['id']}"
    return "" if facts["succeeded"] else reason_words(facts)


def _row(row: dict[str, str], widths: dict[str, int], state_colour: str) -> Text:
    line = _line("", "")
    for name, width in widths.items():
        cell = inert(row[name]) if name == "TITLE" else inert(row[name]).ljust(width + 2)
        line.append(cell, state_colour if name == "STATE" else "")
    return line


def _line(text: str, style: str) -> Text:
    """`Text` is never read as markup. A line that is too long is cut, and does not wrap."""
    one_line = " ".join(filter(None, inert(text).split("\n")))
    return Text(one_line, style=style, no_wrap=True, overflow="ellipsis")
