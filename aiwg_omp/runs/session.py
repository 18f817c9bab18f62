"""One OMP process of a run, held to the model and the session that the record names."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from aiwg_omp.omp.rpc.client import Frame, RpcClient
from aiwg_omp.omp.rpc.errors import CommandRefused
from aiwg_omp.omp.rpc.sweep import MARKER, sweep
from aiwg_omp.omp.settings import settings_left_in_place
from aiwg_omp.runs.model import Ending, Json, Run, State
from aiwg_omp.system.files import replace_user_file

STOP_SECONDS = 3.0
THINKING_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max", "auto")
GUARD_TITLE = "AIWG guard:"
OVERLAY = {
    # Background work outlives its turn, and its cost goes uncounted.
    "async": {"enabled": False},
    "bash": {"autoBackground": {"enabled": False}},
    # Each of these would change the model by itself.
    "retry": {"modelFallback": False, "usageAwareFallback": False},
    "contextPromotion": {"enabled": False},
    "prewalk": {"enabled": False},
    # Nobody is there to answer.
    "ask": {"enabled": False},
    "plan": {"defaultOnStartup": False},
    "autoResume": False,
}


def needs_approval(frame: Frame) -> bool:
    """The guard's question, or the one that OMP's own `tools.approval` setting asks."""
    is_guards = frame.get("method") == "confirm" and str(frame.get("title")).startswith(GUARD_TITLE)
    return is_guards or frame.get("options") == ["Approve", "Deny"]


def model_asked_for(typed: str, setup: Json) -> str:
    """A role stands for the model that OMP's settings give it. Empty leaves the choice to OMP."""
    model, level = typed or "@default", ""
    for _ in range(len(setup["roles"])):  # a role may name another, but not in a circle
        if model.startswith("@"):
            role, colon, suffix = model[1:].partition(":")
            configured = setup["roles"].get(role) or f"@{role}"
            first = configured[0] if isinstance(configured, list) else configured
            model, level = str(first).split(",")[0].strip(), level or colon + suffix
    if typed in ("", "@default") and "/" not in model:
        return ""  # the default is at most a pattern, so what OMP makes of it is what was asked for
    return _without_level(model) + level if level else model


def _without_level(model: str) -> str:
    stem, _, level = model.rpartition(":")
    return stem if level in THINKING_LEVELS else model


@contextmanager
def started(run: Run, folder: str, marker: str, *session: str) -> Iterator[RpcClient]:
    """Nothing that this OMP starts outlives the block."""
    overlay = os.path.join(folder, "overlay.yml")
    replace_user_file(overlay, json.dumps(OVERLAY).encode())
    arguments = ["--approval-mode", "yolo", "--config", overlay, *session]
    arguments += [f"--model={run.model}"] * bool(run.model) + [f"--tools={run.tools}"] * bool(
        run.tools
    )
    arguments += [
        word for path in run.setup["extensions"] for word in ("--trusted-extension", path)
    ]
    try:
        with settings_left_in_place(run.setup["settingsFiles"]):
            client = RpcClient(
                arguments,
                cwd=run.project,
                env={**os.environ, "AIWG_OMP_BIN": run.setup["binary"], MARKER: marker},
                on_dialog=lambda _: None,
                leaves_open=needs_approval,
            )
        try:
            yield client
        finally:
            client.stop(STOP_SECONDS)
    finally:
        sweep(marker)


def session_arguments(run: Run, has_history: bool) -> list[str]:
    """The transcript stays with OMP. It writes the file only once the model has said something."""
    folder = os.path.join(run.setup["profile"], "aiwg-sessions", run.id)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if os.path.isfile(run.session_file):
        return ["--session-dir", folder, "--resume", run.session_file]
    if has_history:
        raise Ending(State.FAILED, f"OMP's session file {run.session_file} is gone")
    return ["--session-dir", folder]


def name_of(model: object, key: str = "id") -> str:
    """Only the name: OMP's description of a model can hold request headers."""
    return f"{model.get('provider')}/{model.get(key)}" if isinstance(model, dict) else "no model"


def checked_state(client: RpcClient, asked: str) -> Json:
    """OMP takes a near miss for another model without a word."""
    state: Json = client.request("get_state") or {}
    actual = name_of(state.get("model"))
    names = {asked, _without_level(asked)}
    if "/" not in actual or (asked and names.isdisjoint((actual, actual.partition("/")[2]))):
        raise Ending(State.FAILED, f"asked for the model {asked or 'of OMP'}, but OMP has {actual}")
    return state


def ready_state(client: RpcClient, asked: str) -> Json:
    """OMP also starts with a model that it has no credentials for, but will not switch to one."""
    state = checked_state(client, asked)
    model = state["model"]
    try:
        client.request("set_model", provider=model["provider"], modelId=model["id"])
    except CommandRefused:
        cause = "OMP does not know it, or has no credentials for it"
        raise Ending(State.FAILED, f"the model {name_of(model)} is not ready: {cause}") from None
    if level := state.get("thinkingLevel"):  # the switch has reset it
        with suppress(CommandRefused):
            client.request("set_thinking_level", level=level)
    return state
