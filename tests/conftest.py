import os
from pathlib import Path

import pytest

pytest_plugins = [
    "tests.support.folders",
    "tests.support.deployments",
    "tests.support.real_omp",
    "tests.support.inherited",
]

OUTSIDE_SETTINGS = ("AIWG_", "OMP_", "PI_", "XDG_", "GIT_", "NO_COLOR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home, and none of the developer's own settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(OUTSIDE_SETTINGS) and not name.startswith("AIWG_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture(scope="session")
def corpora():
    """Public resource collections, which are not part of this repository."""
    folder = os.environ.get("AIWG_TEST_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("AIWG_TEST_CORPORA does not name a folder of public collections")
    return Path(folder).resolve()
