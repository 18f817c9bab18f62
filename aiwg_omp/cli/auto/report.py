"""Runs as text."""

import os
import time
from collections.abc import Iterator, Sequence

from aiwg_omp.cli.output import counted, say
from aiwg_omp.runs.evidence import UNAVAILABLE
from aiwg_omp.runs.model import Json, State

COLUMNS = ("ID", "STATE", "TURNS", "COST", "TIME", "MODEL", "TITLE")
COLOURS = {
    **dict.fromkeys(State, "red"),
    **dict.fromkeys((State.PAUSING, State.PAUSED, State.WAITING, State.INTERRUPTED), "yellow"),
    State.RUNNING: "cyan",
    State.COMPLETED: "green",
}
LAST_LINES = 4
LISTED_FILES = 8


def state_words(facts: Json) -> str:
    verdict = "evidence unavailable" if facts["verdict"] == UNAVAILABLE else facts["verdict"]
    return ", ".join(filter(None, (facts["state"].words, verdict)))


def colour_of(facts: Json) -> str:
    return "red" if facts["verdict"] == UNAVAILABLE else COLOURS[facts["state"]]


def cells(facts: Json) -> list[str]:
    totals = (str(facts["turns"]), _dollars(facts["cost"]), _duration(facts["seconds"]))
    return [facts["id"], state_words(facts), *totals, facts["model"], facts["title"]]


def _dollars(cost: float) -> str:
    return f"${cost:.{4 if 0 < cost < 0.1 else 2}f}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return UNAVAILABLE
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}h{minutes % 60:02}m" if minutes >= 60 else f"{minutes}m{seconds:02}s"


def print_list(runs: Sequence[Json]) -> None:
    if not runs:
        say('No runs. `aiwg auto start "OBJECTIVE"` begins one.')
        return
    rows = [list(COLUMNS), *map(cells, runs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def print_state(facts: Json, *, err: bool = False) -> None:
    totals = f"{counted(facts['turns'], 'turn')}, {_dollars(facts['cost'])}"
    reason = f": {facts['reason']}" if facts["reason"] and facts["verdict"] != UNAVAILABLE else ""
    text = f"{reason} (run {facts['id']}, {totals}, time {_duration(facts['seconds'])})"
    say(text, label=state_words(facts), colour=colour_of(facts), err=err)
    if facts["question"]:
        _field("question", facts["question"], err=err)
        _field("answer", f"aiwg auto approve {facts['id']}, or deny", err=err)


def _field(name: str, text: str, *, err: bool = False) -> None:
    """Further lines are indented, so that no text can pass for a field of its own."""
    say(f"{name:<13} " + (text or UNAVAILABLE).replace("\n", f"\n{'':<14}"), err=err)


def print_disclosure(disclosure: Json, *, err: bool = False) -> None:
    runtime = disclosure["runtime"]
    fields = {
        "runtime": f"OMP {runtime['version']} ({runtime['path']})",
        "provider": disclosure["provider"],
        "model": disclosure["model"],
        "tools": ", ".join(disclosure["tools"] or ()),
        "extensions": ", ".join(map(_extension_name, disclosure["extensions"] or ())),
        "permissions": "\n".join(disclosure["permissions"] or ()),
        "sandbox": disclosure["sandbox"],
    }
    for name, text in fields.items():
        _field(name, text, err=err)


def _extension_name(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name.startswith("index.") else name


def print_details(facts: Json, verbose: bool) -> None:
    mission = facts["mission"]
    print_state(facts)
    _field("title", facts["title"])
    _field("project", facts["project"])
    seconds = f"{mission['turnSeconds']:g} s a turn, {mission['verifySeconds']:g} s a check"
    _field("caps", f"{counted(mission['turnCap'], 'turn')}, ${mission['maxCost']:g}, {seconds}")
    print_disclosure(facts["disclosure"])
    _field("transcript", facts["session"]["file"])
    for hop in facts["evidence"]:
        name = f"turn {hop['turn']}" if hop["hop"] == "turn" else hop["hop"]
        if hop["hop"] in ("objective", "turn"):
            say("")
        if "facts" in hop:
            _field(name, "\n".join(_hop_lines(hop, verbose)))
        else:
            _field(name, f"{UNAVAILABLE}: {hop['why']}")
    for index, note in enumerate(facts["notes"]):
        at = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(note["at"]))
        say("\nnotes") if index == 0 else None
        _field("", f"{at}  {note['text']}")


def _hop_lines(hop: Json, verbose: bool) -> Iterator[str]:
    facts = hop["facts"]
    if hop["hop"] == "objective":
        yield facts["objective"]
        yield from [f"done when: {facts['done']}"] * bool(facts["done"])
        yield from [f"verify with: {facts['verify']}"] * bool(facts["verify"])
        if (dirty := (facts["baseline"] or {}).get("dirty")) and dirty["fileCount"]:
            yield f"{counted(dirty['fileCount'], 'file')} dirty before; those changes are left out"
    elif hop["hop"] == "turn":
        claim = f"; the model says {facts['claim']}" if facts["claim"] else ""
        again = f", attempt {facts['attempts']}" if facts["attempts"] > 1 else ""
        yield f"{facts['status']}{again}, {facts['model']}, {_dollars(facts['cost'])}{claim}"
        yield from _quoted(facts["reply"], verbose)
    elif hop["hop"] == "change":
        yield f"tree {facts['tree'][:12]}, {counted(facts['fileCount'], 'file')} since the start"
        for file in facts["files"][: None if verbose else LISTED_FILES]:
            lines = "binary" if file["added"] is None else f"+{file['added']} -{file['deleted']}"
            yield f"  {file['path']} {lines}"
    elif hop["hop"] == "verification":
        code = "" if facts["exitCode"] is None else f" (exit {facts['exitCode']})"
        yield f"{facts['outcome']}{code} after {facts['seconds']} s: {facts['command']}"
        yield from _quoted(facts["output"], verbose)
    else:
        links = ("objective", "turn", "change", "verification", "receipt")
        yield " > ".join(facts[name].removeprefix("sha256:")[:10] for name in links)


def _quoted(text: str, verbose: bool) -> list[str]:
    lines = [line for line in text.split("\n") if line.strip()]
    return [
        f"| {line}" for line in (lines if verbose else [each[:200] for each in lines[-LAST_LINES:]])
    ]
