"""One OMP process of a run, with the extensions and the session that the record names."""

import json
import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from aiwg_omp.omp.rpc.client import Frame, RpcClient
from aiwg_omp.omp.rpc.sweep import own_daemon, sweep
from aiwg_omp.omp.settings import settings_left_in_place
from aiwg_omp.runs.agent.setup import COST_CAP_SETTING, write_own_extensions
from aiwg_omp.runs.model import Ending, Json, Run, State
from aiwg_omp.runs.redaction import redactor_for
from aiwg_omp.system.files import replace_user_file

STOP_SECONDS = 3.0
GUARD_TITLE = "AIWG guard:"
# OMP prints this, and goes on without the extension.
_LOAD_FAILURE = re.compile(r"Failed to load extension .*")
# OMP ignores a setting that it does not know, so a test compares these with the installed OMP.
OVERRIDES = {
    # OMP 18 cannot say whether background work is still under way.
    "async.enabled": False,
    "bash.autoBackground.enabled": False,
    # Each of these would change the model by itself.
    "retry.modelFallback": False,
    "retry.usageAwareFallback": False,
    "providers.anthropic.serverSideFallback": False,
    "contextPromotion.enabled": False,
    "prewalk.enabled": False,
    "prewalk.auto": "off",
    # Nobody is there to answer.
    "ask.enabled": False,
    "plan.defaultOnStartup": False,
    "autoResume": False,
    # Only the owner may write to a run.
    "task.crossInstance": False,
    # In another thread, `aiwg-run.ts` could not report a subagent's costs and outages.
    "task.workerThreads": 0,
}


def needs_approval(frame: Frame) -> bool:
    """The guard's question, or one that OMP's own settings make it ask."""
    is_guards = frame.get("method") == "confirm" and str(frame.get("title")).startswith(GUARD_TITLE)
    return is_guards or frame.get("options") == ["Approve", "Deny"]


def overlay_for(run: Run) -> Json:
    """OMP counts the cost from the start of the session. A lower cap of the owner's stays."""
    cap = min(run.cost_before + run.max_cost, run.setup.get("sessionCap") or math.inf)
    overlay: Json = {}
    for key, value in (OVERRIDES | {COST_CAP_SETTING: cap}).items():
        *groups, name = key.split(".")
        group = overlay
        for part in groups:
            group = group.setdefault(part, {})
        group[name] = value
    return overlay


def brief_file(folder: str) -> str:
    """`aiwg-run.ts` adds this file's text to the next prompt, and deletes it."""
    return os.path.join(folder, "brief.md")


def transcript_folder(run: Run) -> str:
    return os.path.join(run.setup["profile"], "aiwg-sessions", run.id)


@contextmanager
def started(run: Run, folder: str, marker: str, *session: str) -> Iterator[RpcClient]:
    """Nothing that this OMP starts outlives the block."""
    overlay = os.path.join(folder, "overlay.yml")
    replace_user_file(overlay, json.dumps(overlay_for(run)).encode())
    arguments = ["--approval-mode", "yolo", "--config", overlay, *session]
    if run.model:
        arguments.append(f"--model={run.model}")
    if run.tools:
        arguments.append(f"--tools={run.tools}")
    extensions = [*run.setup["extensions"], *write_own_extensions(folder)]
    # A new daemon would start the services that an earlier one has on record.
    daemons = os.path.join(folder, "daemon")
    shutil.rmtree(daemons, ignore_errors=True)
    environment = {
        **os.environ,
        "AIWG_OMP_BIN": run.setup["binary"],
        "AIWG_OMP_BRIEF": brief_file(folder),
        **own_daemon(daemons, marker),
    }

    def start(flag: str) -> RpcClient:
        with settings_left_in_place(run.setup["settingsFiles"]):
            return RpcClient(
                [*arguments, *(word for path in extensions for word in (flag, path))],
                cwd=run.project,
                env=environment,
                on_dialog=lambda _: None,
                leaves_open=needs_approval,
            )

    try:
        client = start("--extension")  # OMP adds all that it finds by itself
        try:
            client.request("get_state")  # by now, what it printed at its start has been read
            if failure := _LOAD_FAILURE.search(client.process.first_stderr):
                client.stop(STOP_SECONDS)
                # That line is cut short. With this flag, OMP exits and names the file in full.
                start("--trusted-extension").stop(STOP_SECONDS)
                raise Ending(State.FAILED, redactor_for(run).error(failure[0]))
            yield client
        finally:
            client.stop(STOP_SECONDS)
    finally:
        sweep(marker)


def session_arguments(run: Run, has_history: bool) -> list[str]:
    """The transcript stays with OMP. It writes the file only once the model has said something."""
    folder = transcript_folder(run)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if os.path.isfile(run.session_file):
        return ["--session-dir", folder, "--resume", run.session_file]
    if has_history:
        raise Ending(State.FAILED, f"OMP's session file {run.session_file} is gone")
    return ["--session-dir", folder]


def hold(client: RpcClient, *, is_held: bool) -> None:
    """Between turns, news from a service or an extension must not set the model to work."""
    client.send("set_paused", paused=is_held)  # OMP 18 refuses it, which does no harm


def require_prompt(client: RpcClient, command: str) -> None:
    """One of OMP's own commands, or an extension's, would run in place of a prompt of its name."""
    name = command.split()[0].removeprefix("/")
    for each in (client.request("get_available_commands") or {}).get("commands", ()):
        names = (each.get("name"), *each.get("aliases", ()))
        if name in names and each.get("source") in ("builtin", "extension"):
            raise Ending(State.FAILED, f"OMP has a command /{name}, which hides the prompt")
