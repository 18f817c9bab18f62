import os

import pytest

from tests.doctor.examining import STAND_IN
from tests.support.programs import python_program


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
    (programs := tmp_path / "programs").mkdir()
    python_program(programs / "aiwg", "from aiwg_omp.__main__ import run; run()")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")

    def install(body=f"sys.exit({STAND_IN!r})", version="print('omp/18.1.16')"):
        start = f"import os, sys, time\nif '--version' in sys.argv: {version}; sys.exit()"
        program = python_program(tmp_path / "fake-omp", f"{start}\n{body}")
        monkeypatch.setenv("AIWG_OMP_BIN", str(program))

    install()
    return install
