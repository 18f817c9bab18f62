"""What tests need of the machine. A test that asks for something absent is skipped here."""

import os
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import filelock
import pytest

IS_WINDOWS = os.name == "nt"
PROGRAMS = ("git", "bash", "sh", "node")
CALLS = {"mkfifo": "named pipes", "openpty": "a terminal"}
# What no call gives away, by a pattern for the test's id below `tests/`.
NOT_ON_WINDOWS = {
    "file modes": [
        "*::test_a_system_without_executable_bits",
        "*::test_an_entry_and_its_receipt_have_aiwgs_format",
        "*::test_bytes_and_the_executable_bit_carry_over",
    ],
    "the time of a file's last change, where its modification time was set back": [
        "*::test_a_same_size_edit_within_one_clock_tick",
        "*::test_a_cached_walk_sees_every_kind_of_change",
        "*::test_the_index_follows_the_source_even_through_a_disguised_edit",
    ],
    "fork": [
        "*::test_an_exit_is_noticed_while_a_child",
    ],
    "file names that Windows forbids, or that differ only in case": [
        "*::test_a_name_that_is_illegal_on_windows",
        "*::test_a_sources_own_receipts_are_not_copied",
    ],
    "sh": ["*::test_run_gives_the_script_its_arguments"],
    "git in a process of its own": ["*::test_the_locale_neither_garbles_text"],
    "a fake disk that closes a file when it is full": ["*::test_a_full_disk_is_one_error_and_a"],
    "signals": ["*::test_a_run_that_is_stopped_at_a_random_moment"],
    "programs without a suffix": [
        "omp/*::test_the_variable_wins_over_path",
        "omp/*::test_a_file_that_is_no_program",
    ],
    "a build of the package": ["release/test_wheel.py", "release/test_stored_state.py"],
}

if IS_WINDOWS:  # there the module cannot be imported
    sys.modules["pty"] = SimpleNamespace(openpty=lambda: os.openpty())


def pytest_collection_modifyitems(items):
    for item in items if IS_WINDOWS else ():
        if item.nodeid.startswith("tests/runs/") and "fake" in item.fixturenames:
            item.add_marker(pytest.mark.skip("needs git in the supervisor, and sh"))
        for need, patterns in NOT_ON_WINDOWS.items():
            if any(fnmatchcase(item.nodeid, f"tests/{pattern}*") for pattern in patterns):
                item.add_marker(pytest.mark.skip(f"needs {need}"))


@pytest.fixture(scope="session", autouse=True)
def skip_at_what_is_absent(tmp_path_factory):
    """The first use decides, by a test or by aiwg, so no list of such tests can go stale."""
    absent = {program for program in PROGRAMS if not shutil.which(program)}
    start = subprocess.Popen.__init__

    def start_or_skip(self, args, *others, **options):
        if isinstance(args, list) and args[0] in absent:
            pytest.skip(f"needs {args[0]}")
        start(self, args, *others, **options)

    with pytest.MonkeyPatch.context() as patch:
        if absent:
            patch.setattr(subprocess.Popen, "__init__", start_or_skip)
        if not _can_link(tmp_path_factory.mktemp("links")):
            patch.setattr(os, "symlink", _skip_at_a_link)
        for name, need in CALLS.items():
            if not hasattr(os, name):
                patch.setattr(os, name, partial(_skip, need), raising=False)
        yield


@pytest.fixture(autouse=True)
def lock_on_a_fake_disk(request, monkeypatch):
    """On Windows filelock goes around pyfakefs, on which no lock holds anyway."""
    if IS_WINDOWS and "fs" in request.fixturenames:
        monkeypatch.setattr(filelock, "FileLock", Mock())


def _skip(need, *_):
    pytest.skip(f"needs {need}")


def _skip_at_a_link(target, link, *_, **__):
    if not str(link).endswith("current"):  # pytest's own, which it can do without
        pytest.skip("needs links")


def _can_link(folder):
    """Wine reports success, and makes no link."""
    try:
        os.symlink("target", folder / "link")
    except OSError:
        return False
    return os.path.islink(folder / "link")
