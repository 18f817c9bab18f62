"""Find and read the files of AIWG's templates, flows and behaviors."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.header import Header, parse_header
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.search.types import MATERIAL_KINDS
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.model import Source
from aiwg_omp.sources.tree import MAX_DOCUMENT_BYTES, Tree, join
from aiwg_omp.system.files import read_bytes

YAML_ENDINGS = (".yaml", ".yml")
NOT_MATERIALS = ("readme.md", "manifest.md", "manifest.json")
BEHAVIOR_FILE = "BEHAVIOR.md"  # makes its folder one behavior

_DOCUMENT_MARK = re.compile(r"^--- *$", re.MULTILINE)
_KEY = re.compile(r"^\w+:", re.MULTILINE)


def find_materials(source: Source, bundle_folders: Sequence[str]) -> list[tuple[Any, ...]]:
    """Rows of folder, kind, stem, name, description, file."""
    tree = Tree(source.root, fetched=source.fetched)
    rows = []
    for folder in bundle_folders:
        for kind in MATERIAL_KINDS:
            for file in _files(tree, join(folder, f"{kind}s"), kind):
                stem = _stem(file.path)
                rows.append((folder, kind, stem, *_about(file, kind, stem), file))
    return rows


def read_material(file: SourceFile) -> Document:
    """A template's header is often full of placeholders, so no fault in it counts."""
    content = read_bytes(file.location)
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    with suppress(Unreadable):
        if file.path.lower().endswith(".md"):
            return parse_document(content, "")
        if file.path.lower().endswith(YAML_ENDINGS):
            first = next((part for part in _DOCUMENT_MARK.split(text) if _KEY.search(part)), "")
            return Document(parse_header(first, 1), text, text)
    return Document(Header({}), text, text)


def _files(tree: Tree, folder: str, kind: str) -> Iterator[SourceFile]:
    listing = tree.list(folder) if tree.is_folder(folder) else {}
    if kind == "behavior" and BEHAVIOR_FILE in listing:
        listing = {BEHAVIOR_FILE: listing[BEHAVIOR_FILE]}
    for name, entry in listing.items():
        path, lower = join(folder, name), name.lower()
        if name.startswith(".") or lower in NOT_MATERIALS:
            continue
        if tree.is_folder(path):
            yield from _files(tree, path, kind)
        elif kind == "template" or lower.endswith((".md", *YAML_ENDINGS)):
            file, fault = tree.file(path, entry, MAX_DOCUMENT_BYTES)
            if not (fault or tree.holds_secret(entry)):
                yield file


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    if name == BEHAVIOR_FILE:
        return posixpath.basename(folder)
    return re.sub(r"\.(playbook|behavior)$", "", posixpath.splitext(name)[0])


def _about(file: SourceFile, kind: str, stem: str) -> tuple[str, str]:
    """Its name and description. A flow has them under `metadata` and `spec`."""
    try:
        document = read_material(file)
    except OSError:  # `show` names the fault
        return stem, ""
    if not file.path.lower().endswith(".md"):
        document = document._replace(body="")  # it has no prose to take a first sentence from
    spec, metadata = document.get("spec"), document.get("metadata")
    name = _text(metadata, "name") if kind == "flow" else ""
    description = _text(spec, "description") or _text(metadata, "description")
    return name or stem, description or " ".join(description_of(document, stem).split())


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return " ".join(value.split()) if isinstance(value, str) else ""
