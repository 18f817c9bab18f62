import os
import sys
from pathlib import Path

import pytest


@pytest.fixture
def offline(omp, monkeypatch):
    """The doctor finds the real OMP, and hands it an environment that reaches only the mock."""
    with omp.offline() as running:
        for name in os.environ.keys() - running.env.keys():
            monkeypatch.delenv(name)
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running
        assert running.model.requests == []


@pytest.fixture
def fake_omp(tmp_path, monkeypatch):
    """A stand-in that gives a version, and otherwise runs `body`."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    program = tmp_path / "fake-omp"
    monkeypatch.setenv("AIWG_OMP_BIN", str(program))

    def install(body="", version="print('omp/18.1.16')"):
        start = f"import os, sys, time\nif '--version' in sys.argv: {version}; sys.exit()"
        program.write_text(f"#!{sys.executable}\n{start}\n{body}\n")
        program.chmod(0o755)

    install()
    return install
