import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.runs.owner import Owner


@pytest.fixture
def owner(omp, project):
    """Call it with the model's script. Whatever still runs at the end is stopped."""
    with ExitStack() as stack:

        def serve(script, **options):
            offline = stack.enter_context(omp.offline(script, **options))
            return stack.enter_context(Owner(project, offline.env, offline.model))

        yield serve


@pytest.fixture
def fake(project, home, tmp_path):
    program = tmp_path / "omp"
    program.write_text(
        f"#!{sys.executable} -S\n{Path(__file__).with_name('fake_omp.py').read_text()}"
    )
    program.chmod(0o755)
    env = {"HOME": str(home), "PATH": os.defpath, "AIWG_OMP_BIN": str(program)}
    env["AIWG_DATA_DIR"] = str(tmp_path / "data")
    with ExitStack() as stack:
        yield lambda fault="", times=0: stack.enter_context(
            Owner(project, env | {"FAULT": fault, "TIMES": str(times)})
        )


@pytest.fixture
def scripted(fake, home):
    """Call it with a shell command for each turn. The stand-in is done after the last one."""

    def serve(*commands):
        (home / "script").write_text(json.dumps(commands))
        return fake("script", len(commands))

    return serve
