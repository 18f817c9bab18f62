"""The files that a run must leave alone, because a check that they weaken proves nothing."""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from wcmatch import glob as wcglob

from aiwg_omp.runs.model import Run, owners_project
from aiwg_omp.runs.work import suite
from aiwg_omp.runs.work.objects import Difference, Objects
from aiwg_omp.runs.work.recipes import MAKEFILES, PACKAGE, package_scripts, reach_of, text_at
from aiwg_omp.runs.work.snapshots import MAX_UNTRACKED_BYTES, Snapshots, placeholder_for
from aiwg_omp.system.files import digest, is_within, read_bytes

# In the folder of `python -m pytest`, such a module runs in place of the real one.
_RUNNER_MODULES = ("pytest.py", "pytest/__main__.py", "unittest.py", "sitecustomize.py")


def watched_files(run: Run) -> dict[str, str]:
    """A digest of each file that the check runs through, or that --protect names.

    They are read from the disk, since a snapshot lacks those that git ignores or that lie outside.
    """
    reach = reach_of(run.verify, run.project)
    named = (name for pattern in run.protect for name in glob.glob(pattern, root_dir=run.project))
    locations = reach.files | {os.path.normpath(os.path.join(run.project, name)) for name in named}
    return {
        _path_in(run.tree, location): _fingerprint(run, location, reach.words)
        for location in sorted(locations)
        if os.path.isfile(location)
    }


def watched_scripts(run: Run) -> list[str]:
    """The names of the package.json scripts that the check runs."""
    reach, names = reach_of(run.verify, run.project), set[str]()
    for location in reach.files:
        if os.path.basename(location) == PACKAGE:
            with suppress(ValueError):
                names.update(package_scripts(text_at(location), reach.words))
    return sorted(names)


def first_settings(run: Run, snapshots: Snapshots) -> dict[str, str] | None:
    """None if there is nothing to weaken: without a check, or in a project with no tests yet."""
    paths = snapshots.all_paths() if run.verify else []
    return _settings(run, paths) if any(map(suite.TEST_FILE.search, paths)) else None


def protected_changes(
    run: Run, snapshots: Snapshots, by_run: Sequence[Difference], by_others: set[str]
) -> list[str]:
    """`by_others` are the paths that differ from the baseline, but not through the run."""
    found = {
        each.path
        for each in by_run
        if is_covered(run, each.path, run.protect) or _is_lost_test(run, snapshots.objects, each)
    }
    found |= {*_changed_watched(run), *_changed_settings(run, snapshots)} - by_others
    return sorted(path for path in found if not is_covered(run, path, run.unprotect))


def is_covered(run: Run, path: str, patterns: Iterable[str]) -> bool:
    """As in `.gitignore`: a bare name matches at any depth, and a folder covers its files."""
    inner = _path_in(run.project, os.path.normpath(os.path.join(run.tree, path)))
    for typed in patterns:
        if os.path.isabs(typed) and is_within(typed, owners_project(run)):
            typed = f"./{os.path.relpath(typed, owners_project(run))}"
        pattern = typed.rstrip("/")
        pattern = pattern.removeprefix("./").lstrip("/") if "/" in pattern else f"**/{pattern}"
        flags = wcglob.GLOBSTAR | wcglob.DOTGLOB | wcglob.BRACE
        if typed in ("**", inner) or wcglob.globmatch(
            inner, [pattern, f"{pattern}/**"], flags=flags
        ):
            return True
    return False


def _path_in(folder: str, location: str) -> str:
    """What lies outside keeps its whole path."""
    if not is_within(location, folder):
        return location
    return os.path.relpath(location, folder).replace(os.sep, "/")


def _changed_watched(run: Run) -> Iterator[str]:
    watched = (run.baseline or {}).get("watched", {})
    words = reach_of(run.verify, run.project).words.union((run.baseline or {}).get("scripts", ()))
    for path, fingerprint in watched.items():
        if _fingerprint(run, os.path.join(run.tree, path), words) != fingerprint:
            yield path
        if (name := os.path.basename(path)) in MAKEFILES:  # make prefers the earlier names
            for rival in (path.removesuffix(name) + n for n in MAKEFILES[: MAKEFILES.index(name)]):
                if rival not in watched and os.path.exists(os.path.join(run.tree, rival)):
                    yield rival


def _changed_settings(run: Run, snapshots: Snapshots) -> set[str]:
    if (before := (run.baseline or {}).get("settings")) is None:
        return set()
    return {path for path, _ in before.items() ^ _settings(run, snapshots.all_paths()).items()}


def _settings(run: Run, paths: Iterable[str]) -> dict[str, str]:
    """A digest of what each file tells a test runner, for those that tell it something."""
    locations = [
        os.path.join(run.tree, path)
        for path in paths
        if suite.holds_settings(os.path.basename(path))
    ]
    locations += (os.path.join(run.project, module) for module in _RUNNER_MODULES)
    return {
        _path_in(run.tree, location): digest(json.dumps(parts).encode())
        for location in filter(os.path.isfile, locations)
        if (parts := suite.settings_in(os.path.basename(location), text_at(location)))
    }


def _is_lost_test(run: Run, objects: Objects, difference: Difference) -> bool:
    """Deleted or emptied; or weakened, if there is a check that could pass because of that."""
    if not difference.old or not suite.TEST_FILE.search(difference.path):
        return False
    old = objects.read(difference.old.blob).decode(errors="surrogateescape")
    if not difference.new:
        return bool(old)
    new = objects.read(difference.new.blob).decode(errors="surrogateescape")
    return suite.is_emptied(old, new) or bool(run.verify and suite.is_weakened(old, new))


def _fingerprint(run: Run, location: str, words: set[str]) -> str:
    if not os.path.isfile(location):
        return "missing"
    if os.path.basename(location) == PACKAGE and PACKAGE not in run.verify:
        # A new dependency is ordinary work. Only the scripts that the check runs are protected.
        with suppress(ValueError):
            return digest(json.dumps(package_scripts(text_at(location), words)).encode())
    try:
        facts = os.stat(location)
        is_large = facts.st_size > MAX_UNTRACKED_BYTES
        return digest(placeholder_for(facts) if is_large else read_bytes(location))
    except OSError:
        return "unreadable"
