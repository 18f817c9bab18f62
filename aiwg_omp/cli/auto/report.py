"""A run in one line, and the lines of its log."""

import time
from collections.abc import Sequence

from aiwg_omp.cli.output import counted, say
from aiwg_omp.runs.model import ANSWERED, BLOCKED, DISPATCHED, LIVE, RETRYABLE, Event, Json, State
from aiwg_omp.runs.verdict import UNAVAILABLE

_COLOURS = {
    **dict.fromkeys(State, "red"),
    **dict.fromkeys((*LIVE, State.PAUSED, State.INTERRUPTED), "yellow"),
    State.RUNNING: "cyan",
    State.COMPLETED: "yellow",  # green is for one that succeeded
}
_EVENT_COLOURS = {"turn": "cyan", "error": "red", "end": "cyan", "tool": "blue", "reply": "green"}


def state_words(facts: Json) -> str:
    verdict = "evidence unavailable" if facts["verdict"] == UNAVAILABLE else facts["verdict"]
    return ", ".join(filter(None, (facts["state"].words, verdict)))


def colour_of(facts: Json) -> str:
    if facts["verdict"] == UNAVAILABLE:
        return "red"
    return "green" if facts["succeeded"] else _COLOURS[facts["state"]]


def cells(facts: Json) -> dict[str, str]:
    """By the heading of their column."""
    return {
        "ID": facts["id"],
        "STATE": state_words(facts),
        "TURNS": str(facts["turns"]),
        "COST": cost_words(facts["cost"], facts["costKnown"]),
        "TIME": _duration(facts["seconds"]),
        "MODEL": facts["model"],
        "TITLE": facts["title"],
        "LAST TURN": _last_turn_words(facts),
        "REASON": " ".join(reason_words(facts).split()),
    }


def cost_words(cost: float, is_known: bool) -> str:
    return f"${cost:.{4 if 0 < cost < 0.1 else 2}f}" if is_known else "cost unknown"


def reason_words(facts: Json) -> str:
    if facts["verdict"] == UNAVAILABLE:
        return ""
    if facts["waitsUntil"]:
        until = time.strftime("%H:%M", time.localtime(facts["waitsUntil"]))
        return f"until {until} at most: {facts['reason']}"
    return str(facts["reason"])


def _last_turn_words(facts: Json) -> str:
    turn = facts["lastTurn"]
    if not turn:
        return "none yet"
    if turn["status"] == DISPATCHED:
        return "in progress" if facts["state"] in LIVE else "cut short"
    words = (turn["claim"] or "no status") if turn["status"] == ANSWERED else turn["status"]
    if turn["check"]:
        words += f", check {turn['check']}"
    return str(words).replace("_", " ")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return UNAVAILABLE
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}h{minutes % 60:02}m" if minutes >= 60 else f"{minutes}m{seconds:02}s"


def print_list(runs: Sequence[Json]) -> None:
    if not runs:
        say('No runs. `aiwg auto start "OBJECTIVE"` begins one.')
        return
    rows = [list(cells(runs[0])), *(list(cells(facts).values()) for facts in runs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


def print_state(facts: Json, *, err: bool = False) -> None:
    run_id, reason = facts["id"], reason_words(facts)
    totals = f"{counted(facts['turns'], 'turn')}, {cost_words(facts['cost'], facts['costKnown'])}"
    text = f" (run {run_id}, {totals}, time {_duration(facts['seconds'])})"
    text = f": {reason}{text}" if reason else text
    say(text, label=state_words(facts), colour=colour_of(facts), err=err)
    if facts["question"]:
        print_field("question", facts["question"], err=err)
        print_field("answer", f"aiwg auto approve {run_id}, or deny", err=err)
    elif facts["state"] in RETRYABLE and (facts["lastTurn"] or {}).get("claim") == BLOCKED:
        print_field("answer", f'aiwg auto retry {run_id} --message "..."', err=err)


def print_field(name: str, text: str, *, err: bool = False) -> None:
    """Further lines are indented, so that no text can pass for a field of its own."""
    say(f"{name:<13} " + text.replace("\n", f"\n{'':<14}"), err=err)


def warn(text: str) -> None:
    say(text, label="warning: ", colour="yellow", err=True)


def print_event(event: Event) -> None:
    label = f"{time.strftime('%H:%M:%S', time.localtime(event.at))} {event.kind:<8} "
    text = event.text.replace("\n", "\n" + " " * len(label))
    say(text, label=label, colour=_EVENT_COLOURS.get(event.kind, "yellow"))
