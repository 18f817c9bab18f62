"""`auto watch`: a table that follows the record."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from aiwg_omp.cli.auto.report import COLUMNS, cells, colour_of, state_words
from aiwg_omp.cli.output import inert, say
from aiwg_omp.runs import views
from aiwg_omp.runs.model import ACTIVE, Json, State
from aiwg_omp.runs.store import Store, runs_folder

REFRESH_SECONDS = 0.5
ENDED_RUNS = 8


def watch_runs(run_id: str | None) -> None:
    console = Console()
    with suppress(KeyboardInterrupt):
        if console.is_terminal:
            with Live(console=console, auto_refresh=False) as live:
                for runs in _looks(run_id):
                    live.update(_screen(runs), refresh=True)
            return
        # In a pipe: a line for each change, while any run is active.
        seen: dict[str, object] = {}
        for runs in _looks(run_id):
            for facts in runs:
                if seen.get(facts["id"]) != (now := (state_words(facts), facts["turns"])):
                    seen[facts["id"]] = now
                    say("  ".join(cells(facts)))
            if not any(_goes_on(facts) for facts in runs):
                return


def _goes_on(facts: Json) -> bool:
    return facts["state"] in ACTIVE and facts["state"] != State.INTERRUPTED


def _looks(run_id: str | None) -> Iterator[list[Json]]:
    while True:
        with Store(runs_folder()) as store:  # each time, since the first run may create it
            runs = [store.run(run_id)] if run_id else store.runs()
            ended = [run for run in runs if run.state not in ACTIVE][:ENDED_RUNS]
            shown = [*(run for run in runs if run.state in ACTIVE), *ended]
            rows = [views.summary(store, run.id) | {"question": run.question} for run in shown]
        yield rows
        if run_id and not _goes_on(rows[0]):
            return
        time.sleep(REFRESH_SECONDS)


def _screen(runs: Sequence[Json]) -> Group:
    """Cells are `Text`, so that a title is never read as markup."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for name in COLUMNS:
        table.add_column(name, no_wrap=name not in ("MODEL", "TITLE"), overflow="fold")
    lines = [] if runs else [Text("No runs yet.")]
    for facts in runs:
        row = [Text(inert(cell)) for cell in cells(facts)]
        row[1].stylize(colour_of(facts))
        table.add_row(*row)
        if facts["state"] == State.WAITING:
            lines.append(Text(inert(f"\n{facts['question'][:600]}")))
            lines.append(Text(f"aiwg auto show|approve|deny {facts['id']}", style="yellow"))
        elif facts["state"] == State.INTERRUPTED:
            lines.append(Text(f"\naiwg auto resume|stop {facts['id']}", style="yellow"))
    return Group(table, *lines, Text("\nCtrl-C leaves the runs running.", style="dim"))
