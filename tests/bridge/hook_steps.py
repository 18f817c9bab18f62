"""Hooks for tests, and what they saw."""

import json
import shlex

from aiwg_omp.bridge.hooks import Hook

KIT = ".omp/aiwg/kit"


def hook(event, command, **fields):
    return Hook(event, command, "kit", KIT, **fields)


def recorder(event, **fields):
    return hook(event, "cat >> seen.jsonl", **fields)


def seen(project, event=None):
    """The input of each recorder, in order."""
    file = project / "seen.jsonl"
    inputs = map(json.loads, file.read_text().splitlines() if file.exists() else [])
    return [each for each in inputs if event in (None, each["hook_event_name"])]


def prints(**output):
    return f"printf %s {shlex.quote(json.dumps(output))}"


def answers(**specific):
    return prints(hookSpecificOutput=specific)


def times_in(request, text):
    return json.dumps(request["messages"]).count(text)


def notices(frames):
    return [frame["message"] for frame in frames if frame.get("method") == "notify"]
