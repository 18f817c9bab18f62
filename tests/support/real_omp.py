"""The `omp` fixture: the real OMP, in the scratch home, able to reach only a mock model."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.mock_model import MockModel, tool_results

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 120
OFFLINE_SETTINGS = {
    "modelRoles": {"default": "mock/alpha"},
    # OMP probes these local servers at start, and a proxy does not cover loopback.
    "disabledProviders": ["ollama", "llama.cpp", "lm-studio"],
    "startup": {"checkUpdate": False},
    "marketplace": {"autoUpdate": "off"},
    "retry": {"enabled": False},
    "dev": {"autoqa": False},
}


class Run(NamedTuple):
    returncode: int
    stdout: str
    stderr: str
    requests: list[dict]

    @property
    def tool_results(self):
        """What the last request told the model about each tool call."""
        return tool_results(self.requests[-1])


class Offline(NamedTuple):
    """A running mock, and the entire environment of an OMP that can reach nothing else."""

    model: MockModel
    env: dict[str, str]


class RealOmp:
    """Everywhere, `settings` adds to OMP's config.yml and `env` adds to its environment."""

    def __init__(self, modules, home):
        self.modules = modules
        self.home = home
        self.bin = modules / ".bin" / "omp"
        self.bun = modules / ".bin" / "bun"
        package = modules / "@oh-my-pi" / "pi-coding-agent" / "package.json"
        self.version = json.loads(package.read_text("utf-8"))["version"]
        self.major = int(self.version.split(".")[0])

    @contextmanager
    def offline(self, script=(), settings=None, env=None):
        """Serve `script` as mock/alpha and mock/beta, for tests that start OMP themselves."""
        with MockModel(script) as model:
            path = [Path(sys.executable).parent, self.bin.parent, os.environ["PATH"]]
            environment = {
                "HOME": str(self.home),
                "PATH": os.pathsep.join(map(str, path)),
                # The mock refuses CONNECT, so OMP's catalog refresh never leaves the machine.
                "HTTPS_PROXY": model.url.removesuffix("/v1"),
                "AWS_EC2_METADATA_DISABLED": "true",
                # Otherwise Bun transpiles OMP again for each scratch home.
                "BUN_RUNTIME_TRANSPILER_CACHE_PATH": str(self.modules / ".cache" / "bun"),
                **{name: str(value) for name, value in (env or {}).items()},
            }
            _configure(_agent_folder(environment), model.url, settings or {})
            yield Offline(model, environment)

    def run(self, project, prompt, script, *args, settings=None, env=None):
        """One print-mode run. `script` is replies in order, or a function of the request."""
        with self.offline(script, settings, env) as offline:
            done = _complete([self.bin, *args, "-p", prompt], project, offline.env)
        return Run(done.returncode, done.stdout, done.stderr, offline.model.requests)

    def probe(self, project, env=None, settings=None):
        """What OMP's own loaders find in `project`; see omp_probe.ts for the keys."""
        probe = Path(__file__).with_name("omp_probe.ts")
        with self.offline(settings=settings, env=env) as offline:
            done = _complete([self.bun, probe, self.modules, project], project, offline.env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def _agent_folder(env):
    """The settings must go where this OMP will look, or it would start without them."""
    root = Path(env["HOME"], env.get("PI_CONFIG_DIR", ".omp"))
    profile = env.get("OMP_PROFILE", env.get("PI_PROFILE", ""))
    if profile not in ("", "default"):
        return root / "profiles" / profile / "agent"
    return Path(env.get("PI_CODING_AGENT_DIR", root / "agent"))


def _configure(folder, url, settings):
    cost = {"input": 1, "output": 2, "cacheRead": 0, "cacheWrite": 0}  # USD per million tokens
    # Without `reasoning`, OMP asks the model whether it can think, and that uses up the script.
    model = {"contextWindow": 200_000, "cost": cost, "reasoning": False}
    models = [{"id": name, **model} for name in ("alpha", "beta")]
    provider = {"baseUrl": url, "api": "openai-completions", "auth": "none", "models": models}
    folder.mkdir(parents=True, exist_ok=True)
    # JSON is valid YAML.
    (folder / "models.yml").write_text(json.dumps({"providers": {"mock": provider}}), "utf-8")
    (folder / "config.yml").write_text(json.dumps(OFFLINE_SETTINGS | settings), "utf-8")


def _complete(command, cwd, env):
    return subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,  # Print mode reads an open stdin to its end first.
        capture_output=True,
        encoding="utf-8",
        timeout=TIME_LIMIT,
    )


@pytest.fixture(scope="session")
def omp_modules():
    """The node_modules folder that holds OMP, Bun and tsc."""
    install = ROOT / os.environ.get("AIWG_TEST_OMP", ".tools/omp-19.9.4")
    modules = install / "node_modules"
    if not (modules / ".bin" / "omp").exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"OMP is not installed in {install}; run `make omp`, which needs npm")
    return modules


@pytest.fixture
def omp(omp_modules, home):
    return RealOmp(omp_modules, home)


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if "omp_modules" in getattr(item, "fixturenames", ()):
            item.add_marker("omp")
