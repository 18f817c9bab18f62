"""Copies in a deployment that has no record of its folders: one by 0.1.0, or by AIWG's provider.

There, only the receipts and their history can tell where a folder was written.
"""

import re
from collections.abc import Iterator, Mapping

from aiwg_omp.deploy.entries.paths import tracked_by_git
from aiwg_omp.deploy.ownership import found_as
from aiwg_omp.deploy.state import FILE, Survey
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.receipts.bases import stored_digests
from aiwg_omp.receipts.ledger import ledger_of
from aiwg_omp.receipts.manifest import Receipt, owner_of
from aiwg_omp.sources.read_facts import read_declared_name
from aiwg_omp.system.files import read_bytes

_MAIN = SKILL.main_file.lstrip("/")
Files = dict[str, Receipt]  # of one resource, by their paths inside its folder


def moved_files(survey: Survey) -> list[str]:
    """Those whose folder was renamed, moved or copied within the deployment."""
    return [*_moved_skill_files(survey), *_moved_extension_files(survey)]


def _by_folder(receipts: Mapping[str, Receipt], top: str) -> dict[str, Files]:
    folders: dict[str, Files] = {}
    for path, receipt in receipts.items():
        name, _, inner = path.removeprefix(f"{top}/").partition("/")
        if path.startswith(f"{top}/") and inner:
            folders.setdefault(f"{top}/{name}", {})[inner] = receipt
    return folders


def _moved_skill_files(survey: Survey) -> Iterator[str]:
    for folder, files in _by_folder(survey.receipts, survey.scope.folders[SKILL.name]).items():
        main, path = files.get(_MAIN), f"{folder}/{_MAIN}"
        if main is None:
            # A removed skill leaves receipts only for its edited files.
            moved = [i for i in files if _is_untouched(survey, f"{folder}/{i}", files[i])]
        elif _was_renamed(survey, folder, main):
            moved = list(files)
        else:
            # The receipt of an edited SKILL.md can be older than a move in the source.
            is_edited = path in survey.disk and not _is_untouched(survey, path, main)
            origins = {
                inner: _source_folder(files[inner], inner) for inner in files if inner != _MAIN
            }
            moved = [
                inner
                for inner, origin in origins.items()
                if origin is None or (origin != _source_of_skill(main) and not is_edited)
            ]
        yield from (f"{folder}/{inner}" for inner in moved)


def _was_renamed(survey: Survey, folder: str, main: Receipt) -> bool:
    """A skill's folder was named as its header says, or else like its folder in the source."""
    path, name = f"{folder}/{_MAIN}", folder.rpartition("/")[2]
    declared, in_source = _declared_name(survey, path), _source_of_skill(main)
    is_untouched = _is_untouched(survey, path, main)
    if is_untouched and declared and owner_of(main):
        return declared != name
    if not in_source or _alike(name, in_source):
        return False
    if declared == name:
        # Whoever copies a skill to make it their own also changes its name.
        twins = [p for p, receipt in survey.receipts.items() if receipt == main and p != path]
        named = (
            twin for twin in twins if twin.endswith(f"/{_declared_name(survey, twin)}/{_MAIN}")
        )
        return not is_untouched and any(named)
    return is_untouched or not declared or _alike(declared, in_source)


def _declared_name(survey: Survey, path: str) -> str:
    return read_declared_name(survey.scope.locate(path)) if survey.disk.get(path) == FILE else ""


def _moved_extension_files(survey: Survey) -> Iterator[str]:
    for folder, files in _by_folder(survey.receipts, survey.scope.folders[EXTENSION.name]).items():
        name = folder.rpartition("/")[2]
        for inner, receipt in files.items():
            origin = _source_folder(receipt, inner)
            prefixed = name.startswith(f"{owner_of(receipt)}-")
            if origin is None or not (_alike(name, origin) or prefixed):
                yield f"{folder}/{inner}"


def skills_from_elsewhere(survey: Survey) -> set[str]:
    """If we know where all the rest came from, a skill of unknown origin was probably copied in."""
    scope = survey.scope
    top = scope.folders[SKILL.name]
    written = stored_digests(ledger_of(scope.locate(scope.home)))
    unknown = {p for p in survey.deployed if survey.receipts.get(p, {}).get("hash") not in written}
    if scope.is_project and not all(path.startswith(f"{top}/") for path in unknown):
        # In a clone, the rest came with it.
        unknown -= tracked_by_git(scope, {path.partition("/")[0] for path in unknown}) or set()
    if not all(path.startswith(f"{top}/") for path in unknown):
        return set()
    return {
        f"{folder}/{inner}"
        for folder, files in _by_folder(survey.receipts, top).items()
        if f"{folder}/{_MAIN}" in unknown
        for inner in files
    }


def _source_folder(receipt: Receipt, inner: str) -> str | None:
    """The name of the resource's folder in the source. None if the file lay elsewhere in it."""
    source = "/" + str(receipt.get("source", "")).replace("\\", "/")
    if not source.endswith(f"/{inner}"):
        return None
    return source.removesuffix(f"/{inner}").rpartition("/")[2]


def _source_of_skill(main: Receipt) -> str:
    """The name of its folder in the source, or of its only file."""
    source = str(main.get("source", "")).replace("\\", "/")
    return re.sub(r"(?i)(?:(?:^|/)skill)?\.md$", "", source).rpartition("/")[2]


def _alike(first: str, second: str) -> bool:
    """A deployed name is its source's, in small letters and with dashes."""
    return re.sub(r"[^a-z0-9]", "", first.lower()) == re.sub(r"[^a-z0-9]", "", second.lower())


def _is_untouched(survey: Survey, path: str, receipt: Receipt) -> bool:
    if survey.disk.get(path) != FILE:
        return False
    return found_as(read_bytes(survey.scope.locate(path)), receipt).matches(receipt)
