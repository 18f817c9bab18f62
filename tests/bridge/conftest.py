import json
import subprocess
from contextlib import contextmanager

import pytest

from aiwg_omp.bridge import BRIDGE_FILE, GUARD_FILES, HOOK_FILES, bridge_source
from aiwg_omp.bridge.hooks import NO_NAMES, render_hooks
from aiwg_omp.bridge.policy import parse_policy, render_guard
from aiwg_omp.omp.rpc.client import RpcClient
from tests.bridge.hook_steps import KIT


@pytest.fixture
def project(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def extensions(project):
    """The project's extensions folder, holding the bridge as every deployment does."""
    folder = project / ".omp" / "extensions"
    folder.mkdir(parents=True)
    (folder / BRIDGE_FILE).write_bytes(bridge_source())
    return folder


@pytest.fixture
def guard(extensions):
    def deploy(**section):
        (extensions / GUARD_FILES["project"]).write_bytes(
            render_guard(parse_policy(section, "aiwg.yml"))
        )
        return extensions / GUARD_FILES["project"]

    return deploy


@pytest.fixture
def session(omp, project):
    """Start OMP in RPC mode, which has a UI. Yields the client and the mock model."""

    @contextmanager
    def start(script=(), *args, settings=None, **options):
        with (
            omp.offline(script, settings) as offline,
            RpcClient(["--no-session", *args], cwd=project, env=offline.env, **options) as client,
        ):
            yield client, offline.model

    return start


ASK = """
const { decide, POLICY } = await import(process.argv[1]);
const { calls, place } = await Bun.stdin.json();
const verdicts = calls.map(([tool, input]) => decide(POLICY, tool, input, place).verdict);
console.log(JSON.stringify(verdicts));
"""


@pytest.fixture
def check(omp, project, guard):
    """Check calls, listed by verdict. A call is a bash command or a (tool, input) pair."""

    def check_calls(policy, **by_verdict):
        cases = [(verdict, call) for verdict, calls in by_verdict.items() for call in calls]
        calls = [
            ("bash", {"command": call}) if isinstance(call, str) else call for _, call in cases
        ]
        question = json.dumps({"calls": calls, "place": {"cwd": str(project), "home": "/home/ada"}})
        command = [omp.bun, "-e", ASK, guard(**policy)]
        answer = subprocess.check_output(
            command, input=question, env={"HOME": str(omp.home)}, text=True, timeout=60
        )
        verdicts = zip(cases, json.loads(answer), strict=True)
        assert [(call, got) for (want, call), got in verdicts if want not in (got, "any")] == []

    return check_calls


@pytest.fixture
def hooks(project):
    """Deploy the plugin `kit`, with neither the bridge nor the guard."""

    def deploy(*records, names=NO_NAMES):
        folder = project / ".omp" / "extensions"
        folder.mkdir(parents=True, exist_ok=True)
        (project / KIT).mkdir(parents=True, exist_ok=True)
        (folder / HOOK_FILES["project"]).write_bytes(render_hooks(records, "project", names))

    return deploy
