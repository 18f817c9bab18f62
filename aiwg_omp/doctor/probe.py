"""Start the user's OMP, with no credentials and no prompt, and learn what it loaded."""

import json
import os
import tempfile
from time import monotonic
from typing import Any, NamedTuple

from aiwg_omp.doctor.environment import Environment
from aiwg_omp.omp.rpc.client import RpcClient
from aiwg_omp.omp.rpc.errors import OmpError, OmpTimeout
from aiwg_omp.omp.rpc.sweep import swept_environment
from aiwg_omp.omp.settings import settings_files, settings_left_in_place
from aiwg_omp.system.files import read_if_present

PROBE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "probe.ts")
NAME = "aiwg-doctor"
STOP_SECONDS = 3.0
# What a start could otherwise set in motion. None of it bears on which resources load.
OVERLAY = {
    "memory": {"backend": "off"},
    "mcp": {"enableProjectConfig": False},
    "marketplace": {"autoUpdate": "off"},
    # Newer versions ask these roles to shorten each skill's description.
    "modelRoles": {"smol": f"{NAME}/none", "tiny": f"{NAME}/none"},
    "startup": {"checkUpdate": False},
}


class Answer(NamedTuple):
    report: dict[str, Any]  # as probe.ts writes it
    stderr: str


def ask_omp(environment: Environment, timeout: float) -> Answer:
    deadline = monotonic() + timeout
    with (
        tempfile.TemporaryDirectory() as folder,
        settings_left_in_place(settings_files(environment.user, environment.start)),
        swept_environment() as variables,
    ):
        overlay, report = os.path.join(folder, "overlay.yml"), os.path.join(folder, "report.json")
        with open(overlay, "w", encoding="utf-8") as file:
            json.dump(OVERLAY, file)
        arguments = ["--no-session", "--no-lsp", "--config", overlay, "-e", PROBE]
        client = RpcClient(
            [*arguments, "--model", f"{NAME}/none"],
            cwd=environment.start,
            env=variables | {"AIWG_DOCTOR_REPORT": report},
            ready_timeout=timeout,
            on_dialog=lambda _: None,
        )
        try:
            for frame in client.events(deadline - monotonic()):
                if frame.get("message") == NAME:
                    break
        finally:
            client.stop(STOP_SECONDS)
        content = read_if_present(report)
    stderr = client.process.stderr
    if not content:
        hint = "an extension may be hanging; try `omp --no-extensions`"
        raise OmpTimeout(f"OMP did not start its session within {timeout:g} s", hint, stderr)
    answer = Answer(json.loads(content), stderr)
    if "error" in answer.report:
        message = f"this OMP cannot be inspected: {answer.report['error']}"
        raise OmpError(message, "use a tested version of OMP")
    return answer
