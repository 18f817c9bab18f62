"""The files that a run must leave alone, because a check that they weaken proves nothing."""

import glob
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from wcmatch import glob as wcglob

from aiwg_omp.runs.model import Run, owners_project
from aiwg_omp.runs.work.objects import Difference
from aiwg_omp.runs.work.snapshots import MAX_UNTRACKED_BYTES, placeholder_for
from aiwg_omp.system.files import digest, is_within, read_bytes

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|(?:[._-](?:test|spec)s?|Tests?|Spec)\.\w+$"
)
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_PACKAGE = "package.json"
# The files in which these programs find what to run.
_RECIPES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile"),
    "tox": ("tox.ini",),
    "nox": ("noxfile.py",),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), (_PACKAGE,)),
}
_OUTPUT_FILE = re.compile(r"(?:>>?|\btee(?: +-a)?) *[^\s;|&]+")


def watched_files(run: Run) -> dict[str, str]:
    """A digest of each file that the owner named, in the check or with --protect.

    They are read from the disk, since a snapshot lacks those that git ignores or that lie outside.
    """
    named = [*_named_by_check(run)]
    for pattern in run.protect:
        named += glob.glob(pattern, root_dir=run.project)
    locations = {os.path.normpath(os.path.join(run.project, name)) for name in named}
    return {
        _path_in(run.tree, location): _fingerprint(run, location)
        for location in sorted(locations)
        if os.path.isfile(location)
    }


def protected_changes(run: Run, by_run: Sequence[Difference], by_others: set[str]) -> list[str]:
    """`by_others` are the paths that differ from the baseline, but not through the model."""
    found = {
        each.path
        for each in by_run
        if _is_lost_test(each) or is_covered(run, each.path, run.protect)
    }
    for path, fingerprint in (run.baseline or {}).get("watched", {}).items():
        if path not in by_others and _fingerprint(run, os.path.join(run.tree, path)) != fingerprint:
            found.add(path)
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


def _is_lost_test(difference: Difference) -> bool:
    """Deleted, or emptied."""
    old, new = difference.old, difference.new
    had_content = old is not None and old.blob != _EMPTY_BLOB
    has_content = new is not None and new.blob != _EMPTY_BLOB
    return had_content and not has_content and bool(_TEST_FILE.search(difference.path))


def _words_of(command: str) -> set[str]:
    """Both with quotes, for a name with spaces, and without, for a command inside a command."""
    command = _OUTPUT_FILE.sub(" ", command)
    words = set(re.split(r"""[\s;|&<>()"'`=,]+|::""", command))
    with suppress(ValueError):
        words.update(shlex.split(command))
    return {os.path.expanduser(os.path.expandvars(word)) for word in words if word}


def _named_by_check(run: Run) -> Iterator[str]:
    words = _words_of(run.verify)
    # The check may change into any folder that it names.
    folders = ["", *(word for word in words if os.path.isdir(os.path.join(run.project, word)))]
    for word in words:
        module = f"{word.replace('.', '/')}.py"
        for folder in folders:
            for name in (word, *_RECIPES.get(os.path.basename(word), ())):
                yield os.path.join(folder, name)
            if _TEST_FILE.search(module):
                yield os.path.join(folder, module)
        if "*" in word:
            yield from filter(_TEST_FILE.search, glob.glob(word, root_dir=run.project))


def _fingerprint(run: Run, location: str) -> str:
    try:
        facts = os.stat(location)
        if facts.st_size > MAX_UNTRACKED_BYTES:
            return digest(placeholder_for(facts))
        content = read_bytes(location)
    except OSError:
        return "missing"
    if os.path.basename(location) == _PACKAGE and _PACKAGE not in run.verify:
        # A new dependency is ordinary work. Only the scripts that the check runs are protected.
        with suppress(ValueError, AttributeError):
            scripts = json.loads(content).get("scripts", {})
            content = json.dumps([scripts.get(w) for w in sorted(_words_of(run.verify))]).encode()
    return digest(content)
