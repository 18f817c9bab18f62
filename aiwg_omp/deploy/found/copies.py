"""A receipt proves something only at the path, and in the deployment, that it was written for."""

import re
from collections.abc import Iterator, Mapping

from aiwg_omp.deploy.found.model import FILE, Survey
from aiwg_omp.deploy.found.namesakes import read_declared_name
from aiwg_omp.deploy.ownership import found_as
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.receipts.bases import stored_digests
from aiwg_omp.receipts.ledger import ledger_of
from aiwg_omp.receipts.manifest import Receipt, owner_of
from aiwg_omp.system.files import read_bytes

_MAIN = SKILL.main_file.lstrip("/")
Files = dict[str, Receipt]  # of one resource, by their paths inside its folder


def set_copies_aside(survey: Survey) -> None:
    """Move the receipts that this deployment did not write from `receipts` to `copied`."""
    survey.predates_record = not survey.has_record and _is_deployment(survey)
    if survey.predates_record:
        copied = [*_moved_skill_files(survey), *_moved_extension_files(survey)]
    else:
        known = {None, *survey.marks}
        copied = [
            p for p, receipt in survey.receipts.items() if survey.mark_of(p, receipt) not in known
        ]
    for path in copied:
        # An interrupted run may have saved a receipt, and not yet its mark.
        if path not in survey.claims:
            survey.copied[path] = survey.receipts.pop(path)
    if survey.predates_record:
        survey.doubtful = _skills_from_elsewhere(survey) - survey.claims.keys()


# The rest serves deployments without a record, where only the receipts themselves can tell.


def _is_deployment(survey: Survey) -> bool:
    """Each has a bridge or a block, which no bundle owns. Copied resources alone have neither."""
    skills = f"{survey.scope.folders[SKILL.name]}/"
    return any(
        not owner_of(survey.receipts[path]) and not path.startswith(skills)
        for path in survey.deployed.intersection(survey.receipts)
    )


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
    declared = (
        read_declared_name(survey.scope.locate(path)) if survey.disk.get(path) == FILE else ""
    )
    in_source = _source_of_skill(main)
    if declared == name:
        # Whoever copies a skill to make it their own also changes its name.
        twins = (p for p, r in survey.receipts.items() if r == main and p != path)
        return not _is_untouched(survey, path, main) and not _alike(name, in_source) and any(twins)
    if declared and owner_of(main) and _is_untouched(survey, path, main):
        return True
    if not in_source or _alike(name, in_source):
        return False
    return not declared or _alike(declared, in_source) or _is_untouched(survey, path, main)


def _moved_extension_files(survey: Survey) -> Iterator[str]:
    for folder, files in _by_folder(survey.receipts, survey.scope.folders[EXTENSION.name]).items():
        name = folder.rpartition("/")[2]
        for inner, receipt in files.items():
            origin = _source_folder(receipt, inner)
            prefixed = name.startswith(f"{owner_of(receipt)}-")
            if origin is None or not (_alike(name, origin) or prefixed):
                yield f"{folder}/{inner}"


def _skills_from_elsewhere(survey: Survey) -> set[str]:
    """If this machine wrote all the rest, a skill that it never wrote was probably copied in."""
    scope = survey.scope
    written = stored_digests(ledger_of(scope.locate(scope.home)))
    top = scope.folders[SKILL.name]
    unknown = {p for p in survey.deployed if survey.receipts.get(p, {}).get("hash") not in written}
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
