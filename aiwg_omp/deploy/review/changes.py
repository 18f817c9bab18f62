"""How the items of two plans differ."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aiwg_omp.deploy.code.powers import powers_gained
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.review.items import Item
from aiwg_omp.markdown.document import Document, parse_document

Versions = tuple[Wanted | None, Wanted | None]  # of a file, before and after. None means absent


class Change(NamedTuple):
    verb: str  # "added", "removed" or "changed"
    subject: str
    sort: str  # as an item's
    bundle: str
    is_code: bool = False
    powers: tuple[str, ...] = ()  # what it may do now, and could not before
    parts: tuple[str, ...] = ()  # what changed in a resource: header keys, its text, its files
    aside: str = ""  # why the change does not reach OMP
    files: Mapping[str, Versions] = {}  # by deployed path

    @property
    def gains_power(self) -> bool:
        return bool(self.powers) or (self.is_code and self.verb != "removed")


def changes_between(old: Mapping[str, Item], new: Mapping[str, Item]) -> Iterator[Change]:
    for subject in sorted({*old, *new}):
        before, after = old.get(subject), new.get(subject)
        item = after or old[subject]
        files = _different_files(before.files if before else {}, after.files if after else {})
        if before and after and not files and before.aside == after.aside:
            continue
        verb = "changed" if before and after else "added" if after else "removed"
        change = Change(
            verb, subject, item.sort, item.bundle, item.is_code, aside=item.aside, files=files
        )
        if after and after.resource and not after.is_code:
            was, now = _document(before), _document(after)
            others = len(files.keys() - {after.resource.path})
            change = change._replace(
                powers=tuple(powers_gained(item.sort, was, now)) if now else (),
                parts=tuple(_parts(was, now, others)) if was and now else (),
            )
        if item.is_a_check and not after and not item.aside:
            change = change._replace(powers=("no longer checks these calls",))
        yield change


def _different_files(old: Mapping[str, Wanted], new: Mapping[str, Wanted]) -> dict[str, Versions]:
    def identity(file: Wanted | None) -> object:
        return file and (file.receipt["hash"], file.receipt.get("executable"))

    pairs = {path: (old.get(path), new.get(path)) for path in sorted({*old, *new})}
    return {path: pair for path, pair in pairs.items() if identity(pair[0]) != identity(pair[1])}


def _document(item: Item | None) -> Document | None:
    if item is None or item.resource is None:
        return None
    return parse_document(item.files[item.resource.path].content(), item.sort)


def _parts(old: Document, new: Document, other_files: int) -> Iterator[str]:
    for key, field in (old.header.fields | new.header.fields).items():
        if old.get(key) != new.get(key):
            yield field.spelling
    if old.body != new.body:
        yield "text"
    if other_files:
        yield "1 file" if other_files == 1 else f"{other_files} files"
