"""Ask the user's OMP what it loads: its loaders alone, or a whole session."""

import json
import os
import tempfile
from collections.abc import Mapping
from time import monotonic
from typing import Any, NamedTuple

from aiwg_omp.deploy.needed_settings import DEPTH_SETTING
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.omp.kinds import KINDS, RULE
from aiwg_omp.omp.rpc.client import RpcClient
from aiwg_omp.omp.rpc.errors import OmpError, OmpExited, OmpTimeout
from aiwg_omp.omp.rpc.process import OmpProcess
from aiwg_omp.omp.rpc.sweep import swept_environment
from aiwg_omp.omp.servers import BROWSER_SETTING
from aiwg_omp.omp.settings import settings_left_in_place
from aiwg_omp.system.files import read_if_present

PROBE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "probe.ts")
NAME = "aiwg-doctor"
QUESTION = "AIWG_DOCTOR_QUESTION"
STOP_SECONDS = 3.0
COMMAND = "command"  # runs in place of a prompt of the same name
# The settings whose defaults decide a finding, with those of the newest OMP that we test.
DEFAULTS = {DEPTH_SETTING: 1, BROWSER_SETTING: True}
# With these, OMP would open the operator's credentials before the probe can stop it.
_WITHHELD = ("OMP_PROFILE", "PI_PROFILE", "PI_CODING_AGENT_DIR", "PI_CONFIG_FILES")
_AUTH_BROKER = "OMP_AUTH_BROKER_URL"
# What a session could otherwise set in motion. None of it bears on which resources load.
OVERLAY = {
    "memory": {"backend": "off"},
    "mcp": {"enableProjectConfig": False},
    "marketplace": {"autoUpdate": "off"},
    # Some versions between 18.1 and 19.9 ask these roles to shorten each skill's description.
    "modelRoles": {"smol": f"{NAME}/none", "tiny": f"{NAME}/none"},
    "startup": {"checkUpdate": False},
}
CANNOT_SEE = (
    "whether MCP servers connect",
    "whether models resolve",
    "what handlers decide",
    "the flags that you start OMP with",
)


class Entry(NamedTuple):
    """One thing that OMP loaded."""

    name: str = ""
    path: str = ""  # empty for what is built in
    error: str | None = None  # why a prompt throws, or an extension did not start
    limited: bool = False  # an agent has a list of tools
    for_some: bool = False  # a rule names the agents that get it


class Answer(NamedTuple):
    version: str
    settings: Mapping[str, Any]  # the effective values of DEFAULTS
    entries: Mapping[str, list[Entry]]  # by kind, and for COMMAND; the first of a name wins
    context: str  # the context files, with their imports expanded
    context_files: list[str]  # all that OMP found, also those that another hides
    broken_headers: list[str]  # loaded files of which OMP keeps only the one-line values
    stderr: str = ""


class BadSettings(OmpError):
    """OMP refuses its settings, and would not start."""


def ask_loaders(binary: str, start: str, timeout: float) -> Answer:
    """Runs nothing of the project, and uses no network.

    OMP starts in an empty folder with an empty profile, so the project's `.env` and `bunfig.toml`
    are not read. The probe is its only extension, and ends it before any session begins.
    """
    deadline = monotonic() + timeout
    with tempfile.TemporaryDirectory() as folder, swept_environment() as variables:
        variables.pop(_AUTH_BROKER, None)
        withheld = {name: variables.pop(name) for name in _WITHHELD if name in variables}
        report = os.path.join(folder, "report.json")
        question = {"report": report, "project": start, "settings": list(DEFAULTS)}
        variables[QUESTION] = json.dumps(question | {"variables": _absolute(withheld)})
        variables["PI_CODING_AGENT_DIR"] = os.path.join(folder, "profile")
        command = [binary, "--mode", "rpc", "--no-session", "--trusted-extension", PROBE]
        process = OmpProcess(command, folder, variables)
        try:
            while process.read(0.1) != b"":
                if monotonic() > deadline:
                    message = f"OMP did not answer within {timeout:g} s"
                    raise OmpTimeout(message, "allow more with --timeout", process.stderr)
            status = process.stop(STOP_SECONDS)
        finally:
            process.stop(0)
        if not (content := read_if_present(report)):
            raise OmpExited(f"OMP exited with status {status}", "", process.stderr)
    found = _parsed(content)
    return Answer(
        found["version"],
        found["settings"],
        {kind: _entries(found, kind) for kind in (*KINDS, COMMAND)},
        found["context"],
        found["contextFiles"],
        found["brokenHeaders"],
    )


def ask_session(environment: Environment, loaders: Answer, timeout: float) -> Answer:
    """Starts OMP in the project, with no credentials and no prompt. Its extensions run."""
    deadline = monotonic() + timeout
    with (
        tempfile.TemporaryDirectory() as folder,
        settings_left_in_place(list(environment.settings.layers)),
        swept_environment() as variables,
    ):
        overlay, report = os.path.join(folder, "overlay.yml"), os.path.join(folder, "report.json")
        with open(overlay, "w", encoding="utf-8") as file:
            json.dump(OVERLAY, file)
        arguments = ["--no-session", "--no-lsp", "--config", overlay, "-e", PROBE]
        client = RpcClient(
            [*arguments, "--model", f"{NAME}/none"],
            cwd=environment.start,
            env=variables | {QUESTION: json.dumps({"report": report})},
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
    found = _parsed(content)
    entries = {**loaders.entries, **{k: _entries(found, k) for k in loaders.entries if k in found}}
    # The session gives no paths for commands, and does not hold the rules of subagents.
    entries[COMMAND] = [*loaders.entries[COMMAND], *entries[COMMAND]]
    entries[RULE.name] += [rule for rule in loaders.entries[RULE.name] if rule.for_some]
    return loaders._replace(entries=entries, context=found["context"], stderr=stderr)


def _absolute(variables: dict[str, str]) -> dict[str, str]:
    """A relative profile counts from here, and not from the empty folder."""
    if folder := variables.get("PI_CODING_AGENT_DIR"):
        return variables | {"PI_CODING_AGENT_DIR": os.path.abspath(folder)}
    return variables


def _parsed(content: bytes) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(content)
    if report.get("inSettings"):
        raise BadSettings(" ".join(report["error"].split()), "")
    if "error" in report:
        message = f"this OMP cannot be inspected: {report['error']}"
        raise OmpError(message, "use a tested version of OMP")
    return report


def _entries(report: Mapping[str, Any], kind: str) -> list[Entry]:
    return [Entry(**each) for each in report[kind]]
