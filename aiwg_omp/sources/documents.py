"""Whether a single file is a resource, by its name, its place and its header."""

import re
from typing import NamedTuple

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.sources.conventions import LOOSE, is_about_resources
from aiwg_omp.sources.dialects import (
    AIWG,
    ANY_SUFFIX,
    CLAUDE,
    GEMINI,
    OPENCODE,
    PROJECT_RULES,
    SUFFIXES,
    Dialect,
)
from aiwg_omp.sources.model import Resource
from aiwg_omp.sources.tree import MAX_DOCUMENT_BYTES, Entry, Tree

TOP_BYTES = 65_536
_BEFORE = rb"(?:[\xef\xbb\xbf\xff\xfe\s]|<!--.*?-->)*+"  # a byte order mark, blank lines, comments
_HEADERS = (
    rb"---(.*?)(?:[\r\n]---|\Z)",  # YAML
    rb"\+\+\+(.*?)(?:[\r\n]\+\+\+|\Z)",  # TOML
    rb'(?:;;;\s*)?(\{\s*".*?)(?:\}\s*[\r\n]|\Z)',  # JSON
)
_HEADER = re.compile(_BEFORE + rb"(?:" + rb"|".join(_HEADERS) + rb")", re.DOTALL)


def header_keys(location: str) -> set[bytes]:
    header = _HEADER.match(_top(location))
    text = b"".join(header.groups(b"")).lower() if header else b""
    found = re.findall(rb'[\r\n]([\w-]+) *[:=]|"([\w-]+)" *:', text)
    return {plain or quoted for plain, quoted in found}


def has_stray_keys(location: str) -> bool:
    """Whether an agent's keys are near the top, though not in a header."""
    return re.search(rb"(?im)^\s*(?:description|tools) *:", _top(location)[:1_000]) is not None


def is_disabled(location: str) -> bool:
    header = _HEADER.match(_top(location))
    return bool(header and re.search(rb"(?im)^disable: *true\b", header[0]))


def is_gemini_command(location: str) -> bool:
    return re.search(rb"(?m)^\W*prompt\W*=", _top(location)) is not None


def _top(location: str) -> bytes:
    with open(location, "rb") as file:
        return file.read(TOP_BYTES).replace(b"\0", b"")  # without these, UTF-16 reads as ASCII


# In a resource folder, a file with one of these endings was probably meant as a resource.
_OTHER_FORMATS = (".toml", ".markdown", ".mdx", ".txt", ".yaml", ".yml")


class Place(NamedTuple):
    """What the folders above say about the files below."""

    kind: str = ""
    dialect: Dialect = CLAUDE
    deep: bool = True  # subfolders hold resources too
    aside: str = ""  # why what is here is an extra
    is_home: bool = False  # every Markdown file here is a resource, not a note


def read_document(
    tree: Tree, path: str, entry: Entry, place: Place, bundle: str
) -> Resource | Diagnostic | None:
    """A diagnostic is for a file that only looks like a resource."""
    named = _by_name(path, place, bundle)
    if named is None:
        return _other_format(path, place)
    stem, place = named
    file, fault = tree.file(path, entry, MAX_DOCUMENT_BYTES)
    resource = Resource(
        place.kind or LOOSE, stem, bundle, place.dialect, file, refusal=fault, aside=place.aside
    )
    found = resource if fault else _by_content(resource, place)
    if isinstance(found, Resource) and not fault and (token_fault := tree.token_fault(entry)):
        return found._replace(refusal=token_fault)
    return found


def _by_name(path: str, place: Place, bundle: str) -> tuple[str, Place] | None:
    """The resource's stem, and what its name adds to its place."""
    folder, _, name = path.rpartition("/")
    folder_name = folder.rpartition("/")[2]
    lower = name.lower()
    if name in PROJECT_RULES:
        stem, dialect = PROJECT_RULES[name]
        if place.kind == RULE.name:  # a collection, with a folder for each
            stem = stem if place.is_home else folder_name
        elif folder not in ("", ".github"):
            place = place._replace(aside="own-use")
        return stem, place._replace(kind=RULE.name, dialect=dialect or place.dialect)
    if lower.endswith(ANY_SUFFIX):
        suffix = next(filter(lower.endswith, SUFFIXES))
        stem, (kind, dialect) = name[: -len(suffix)], SUFFIXES[suffix]
        place = place._replace(kind=kind, dialect=dialect or place.dialect)
    elif lower.endswith(".toml") and place.kind == PROMPT.name:
        stem = name[:-5]
    elif not lower.endswith(".md") or is_about_resources(name[:-3], place.kind):
        return None
    elif name == "RULES.md" and place.dialect.is_native and not place.kind:
        return f"{bundle}-rules", place._replace(kind=RULE.name)
    else:
        stem = name[:-3]
    if stem == "RULE":  # Cursor's `<name>/RULE.md`
        stem = folder_name or stem
    return None if stem == "README" else (stem, place)


def _by_content(resource: Resource, place: Place) -> Resource | Diagnostic | None:
    path, location = resource.file.path, resource.file.location
    if path.lower().endswith(".toml"):
        if is_gemini_command(location):
            return resource._replace(dialect=GEMINI)
        return Diagnostic("left-out", path, "a Gemini command needs a `prompt`")
    if place.dialect is OPENCODE and is_disabled(location):
        return resource._replace(aside="disabled")
    if resource.kind not in (AGENT.name, SKILL.name) or path.lower().endswith(ANY_SUFFIX):
        return resource
    # Notes lie among agents too, and each would become one with every tool.
    may_be_note = resource.stem.isupper() or not place.is_home
    needs_header = may_be_note or (resource.kind == SKILL.name and place.dialect is not AIWG)
    if not needs_header or header_keys(location):
        return resource
    if not may_be_note:
        return resource._replace(aside="no-header")
    if has_stray_keys(location):
        return Diagnostic("left-out", path, "its header is not at the top, between two `---` lines")
    return None


def _other_format(path: str, place: Place) -> Diagnostic | None:
    is_codex_label = path.endswith("agents/openai.yaml")
    in_use = place.kind and place.is_home and not place.aside and place.dialect is not AIWG
    if in_use and path.lower().endswith(_OTHER_FORMATS) and not is_codex_label:
        return Diagnostic("left-out", path, "aiwg does not read this format")
    return None
