import os
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

import aiwg_omp

pytest_plugins = [
    "tests.support.folders",
    "tests.support.deployments",
    "tests.support.real_omp",
    "tests.support.needs",
    "tests.support.inherited",
]

OUTSIDE_SETTINGS = ("AIWG_", "OMP_", "PI_", "XDG_", "GIT_", "NO_COLOR")


@pytest.fixture(scope="session", autouse=True)
def imported_program():
    """A module that is first imported under pyfakefs would keep that test's fake `os`."""
    for module in pkgutil.walk_packages(aiwg_omp.__path__, "aiwg_omp."):
        if not module.name.endswith("__main__"):
            import_module(module.name)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch home, and none of the developer's own settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(OUTSIDE_SETTINGS) and not name.startswith("AIWG_TEST_"):
            monkeypatch.delenv(name)
    if os.name == "nt":
        monkeypatch.setenv = _moving_all_with_home(monkeypatch.setenv)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


def _moving_all_with_home(set_variable):
    """Windows ignores HOME, with which tests give themselves another user's folders."""

    def setenv(name, value, *others):
        set_variable(name, value, *others)
        if name == "HOME":
            set_variable("USERPROFILE", value)
            set_variable("AIWG_CACHE_DIR", str(Path(value, ".cache/aiwg-omp")))
            set_variable("AIWG_DATA_DIR", str(Path(value, ".local/share/aiwg-omp")))

    return setenv


@pytest.fixture(scope="session")
def corpora():
    """Public resource collections, which are not part of this repository."""
    folder = os.environ.get("AIWG_TEST_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("AIWG_TEST_CORPORA does not name a folder of public collections")
    return Path(folder).resolve()
