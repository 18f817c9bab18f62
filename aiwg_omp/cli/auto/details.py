"""A run at length: what `start` says of it, and what `show` prints."""

import os
import time
from collections.abc import Iterator

from aiwg_omp.cli.auto.report import cost_words, print_field, print_state, warn
from aiwg_omp.cli.output import counted, say
from aiwg_omp.runs.model import LIVE, Json
from aiwg_omp.runs.verdict import UNAVAILABLE, listed
from aiwg_omp.runs.verify import PASSED, check_words

LAST_LINES = 6
LISTED_FILES = 8
LAST_NOTES = 3


def print_start(facts: Json) -> None:
    for name, text in (_place(facts) | _disclosure(facts["disclosure"])).items():
        print_field(name, text, err=True)
    if not facts["costKnown"]:
        cap = f"${facts['mission']['maxCost']:g}"
        warn(f"OMP has no prices for {facts['model']}, so the cost cap of {cap} cannot hold")
    if changed := _baseline(facts).get("check", {}).get("changed"):
        warn(f"the check changed {listed(changed)}; if it does so each time, no run is verified")
        say("add the files that it writes to .gitignore", label="hint: ", colour="cyan", err=True)


def print_details(facts: Json, verbose: bool) -> None:
    print_state(facts)
    fields = {"title": facts["title"], **_place(facts), "model": facts["model"], **_mission(facts)}
    if verbose:
        fields |= _disclosure(facts["disclosure"]) | {"transcript": facts["session"]["file"]}
    for name, text in fields.items():
        if text:
            print_field(name, text)
    if "facts" not in facts["evidence"][0]:
        print_field("record", f"{UNAVAILABLE}: the objective {facts['evidence'][0]['why']}")
    for hop in facts["evidence"][1:]:
        if verbose or hop["turn"] == facts["turns"]:
            _print_hop(facts, hop, verbose)
    notes = facts["notes"] if verbose else facts["notes"][-LAST_NOTES:]
    if notes:
        say("")
        print_field("notes", "\n".join(f"{_clock(note['at'])}  {note['text']}" for note in notes))
    if not verbose:
        say(f"\nFor more: aiwg auto diff {facts['id']}, log, or show -v")


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def _baseline(facts: Json) -> Json:
    return facts["evidence"][0].get("facts", {}).get("baseline") or {}


def _place(facts: Json) -> dict[str, str]:
    """Where the run works, and how it found things there."""
    baseline, fields = _baseline(facts), {"project": facts["project"]}
    owners_tree = baseline.get("origin") or baseline
    if dirty := owners_tree.get("dirty"):
        commit = (baseline["commit"] or "")[:10] or "no commit yet"
        # 0.1.0 recorded no branch.
        fields["branch"] = f"{owners_tree.get('branch', 'unknown') or 'detached HEAD'} ({commit})"
        fields["dirty"] = _dirty_words(dirty)
    elif "branch" in baseline:
        fields["branch"] = "none; this is not a git repository"
    if worktree := facts["worktree"]:
        remark = "applied" if worktree["applied"] else "that commit and the deployment, no more"
        fields["worktree"] = f"{worktree['path']}\n({remark})"
    if paths := [path for path in facts["mission"]["protectedFiles"] if not os.path.isabs(path)]:
        fields["protected"] = f"{listed(paths)} (to let the run change one, use --unprotect)"
    if baseline.get("leftOut"):
        fields["left out"] = f"{listed(baseline['leftOut'])} (too large; `undo` cannot restore)"
    if check := baseline.get("check"):
        fields["first check"] = check_words(check)
        if check["outcome"] == PASSED:
            fields["first check"] += "; so it cannot show that the objective is met"
    elif facts["mission"]["verify"] and not facts["turns"] and facts["state"] in LIVE:
        fields["first check"] = "still running"
    return fields


def _dirty_words(dirty: Json) -> str:
    paths = [file["path"] for file in dirty["files"][:LISTED_FILES]]
    if dirty["fileCount"] > len(paths):
        paths.append("...")
    return f"{counted(dirty['fileCount'], 'file')}: {', '.join(paths)}" if paths else "nothing"


def _mission(facts: Json) -> dict[str, str]:
    mission = facts["mission"]
    seconds = f"{mission['turnSeconds']:g} s a turn, {mission['verifySeconds']:g} s a check"
    return {
        "objective": mission["objective"],
        "done when": mission["done"],
        "verify with": mission["verify"],
        "protect": ", ".join(mission["protect"]),
        "unprotect": ", ".join(mission["unprotect"]),
        "you said": "\n".join(message["text"] for message in facts["messages"]),
        "caps": f"{counted(mission['turnCap'], 'turn')}, ${mission['maxCost']:g}, {seconds}",
    }


def _disclosure(disclosure: Json) -> dict[str, str]:
    runtime = disclosure["runtime"]
    return {
        "runtime": f"OMP {runtime['version']} ({runtime['path']})",
        "provider": disclosure["provider"] or "not known yet",
        "model": disclosure["model"] or "not known yet",
        "tools": ", ".join(disclosure["tools"] or ()) or "not known yet",
        "extensions": ", ".join(map(_extension_name, disclosure["extensions"] or ())) or "none",
        "permissions": "\n".join(disclosure["permissions"] or ()),
        "sandbox": disclosure["sandbox"],
    }


def _extension_name(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name.startswith("index.") else name


def _print_hop(run: Json, hop: Json, verbose: bool) -> None:
    is_turn = hop["hop"] == "turn"
    name = f"turn {hop['turn']}" if is_turn else hop["hop"]
    if is_turn:
        say("")
    if hop["status"] == "pending":
        if is_turn:
            print_field(name, f"in progress; `aiwg auto log {run['id']} -f` follows it")
    elif hop["hop"] == "verification" and not run["mission"]["verify"]:
        print_field(name, "none; no --verify was given, so there is only the model's word")
    elif "facts" not in hop:
        print_field(name, f"{UNAVAILABLE}: {hop['why']}")
    elif verbose or hop["hop"] != "receipt":
        print_field(name, "\n".join(_hop_lines(run, hop, verbose)))


def _hop_lines(run: Json, hop: Json, verbose: bool) -> Iterator[str]:
    facts = hop["facts"]
    if hop["hop"] == "turn":
        words = [facts["status"].replace("_", " "), facts["model"]]
        words.append(cost_words(facts["cost"], run["costKnown"]))
        if facts["attempts"] > 1:
            words.append(f"attempt {facts['attempts']}")
        if facts["claim"]:
            words.append(f"the model says {facts['claim']}")
        yield ", ".join(words)
        yield from _quoted(facts["reply"], verbose)
    elif hop["hop"] == "change":
        yield from _change_lines(facts, verbose)
    elif hop["hop"] == "verification":
        yield check_words(facts)
        if facts.get("changed"):
            yield f"it changed {listed(facts['changed'])}"
        yield from _quoted(facts["output"], verbose)
    else:
        links = ("objective", "turn", "change", "verification", "receipt")
        yield " > ".join(facts[name].removeprefix("sha256:")[:10] for name in links)


def _change_lines(change: Json, verbose: bool) -> Iterator[str]:
    yield f"{counted(change['fileCount'], 'file')} since the start, tree {change['tree'][:12]}"
    if change.get("protected"):
        yield f"protected, but changed: {listed(change['protected'])}"
    shown = change["files"][: None if verbose else LISTED_FILES]
    for file in shown:
        lines = "binary" if file["added"] is None else f"+{file['added']} -{file['deleted']}"
        yield f"  {file['path']} {lines}"
    if change["fileCount"] > len(shown):
        yield f"  and {change['fileCount'] - len(shown)} more"
    if change.get("leftOut"):
        yield f"too large for the snapshot: {listed(change['leftOut'])}"


def _quoted(text: str, verbose: bool) -> list[str]:
    lines = [line for line in text.split("\n") if line.strip()]
    if not verbose:
        lines = [line[:200] for line in lines[-LAST_LINES:]]
    return [f"| {line}" for line in lines]
