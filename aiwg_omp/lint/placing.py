"""Turn a build's diagnostics into findings, each at its file and line."""

import os
import re
from collections.abc import Iterable, Iterator

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.lint.findings import USERS_CHOICES, Finding, file_at, line_at, text_of
from aiwg_omp.sources.model import Source

_TOOL_KEYS = r"[\w-]*tools|permissions?"
# By code, the header keys that it is about, as a pattern.
KEYS = {
    "model-not-an-id": "model",
    "tool-omitted": _TOOL_KEYS,
    "tool-denial": _TOOL_KEYS,
    "tools-empty": _TOOL_KEYS,
    "task-removed": _TOOL_KEYS,
    "tool-unguarded": "hooks",
    "hook-not-carried": "hooks",
    "replaces-bundled": "name",
    "prefixed": "name",
}
# Why a file may be left out because its author wanted that.
MEANT = frozenset({"disabled", "draft", "mirror", "own-use", "sample"})
MANIFESTS = (".claude-plugin/plugin.json", "manifest.json", ".claude-plugin/marketplace.json")


def findings_in(diagnostics: Iterable[Diagnostic], source: Source) -> Iterator[Finding]:
    bundles = {name for bundle in source.bundles for name in bundle.names}
    for each in diagnostics:
        code, subject, detail, items, file, line = each
        is_text = os.path.isfile(os.path.join(source.root, file))
        if code in USERS_CHOICES or (code == "dependency-missing" and detail.lower() in bundles):
            continue
        # checks.py finds these too, each with its line.
        if code == "script-absent" or (
            code in ("unknown-name", "dead-reference") and items and is_text
        ):
            continue
        if is_text:
            line = line or _line(each, text_of(file_at(source, file)))
            yield Finding(file, line, code, detail.removeprefix(f"line {line}: "))
        elif code == "left-out":
            # What a manifest does not list in `.claude/` and the like is for work on the library.
            is_own_use = subject.startswith(".") and "unlisted" in items
            is_meant = is_own_use or not MEANT.isdisjoint(items)
            yield Finding(subject, 1, "set-aside" if is_meant else code, detail)
        elif items and file:
            yield _in_a_manifest(each, source)
        else:
            yield Finding(file or _path_of(subject, source), 1, code, detail)


def _path_of(subject: str, source: Source) -> str:
    if os.path.lexists(os.path.join(source.root, subject)):
        return subject
    roots = (bundle.root for bundle in source.bundles if subject == f"bundle {bundle.name}")
    return next(roots, "") or "."


def _in_a_manifest(diagnostic: Diagnostic, source: Source) -> Finding:
    """Its `file` is a bundle's folder, and its item stands in one of that bundle's manifests."""
    code, detail, word = diagnostic.code, diagnostic.detail, diagnostic.items[0]
    if code == "dead-reference":
        code, detail = "missing-file", word
    for folder in (diagnostic.file, ""):
        for file in (
            file_at(source, os.path.normpath(os.path.join(folder, each))) for each in MANIFESTS
        ):
            if os.path.isfile(file.location) and (index := (text := text_of(file)).find(word)) >= 0:
                return Finding(file.path, line_at(text, index), code, detail)
    return Finding(diagnostic.file, 1, code, detail)


def line_of_key(text: str, key: str, value: str = "") -> int:
    """The line of `value` under this header key, else that of the key, else the first."""
    start = re.search(rf"""(?im)^[\ufeff \t]*["']?(?:{key})["']?[ \t]*[:=]""", text)
    if not start:
        return 1
    end = text.find("\n---", start.end())
    found = text.lower().find(value.lower(), start.end(), max(end, 0)) if value else -1
    return line_at(text, max(found, start.end()))


def _line(diagnostic: Diagnostic, text: str) -> int:
    """Of the first thing that it is about."""
    code, first = diagnostic.code, next(iter(diagnostic.items), diagnostic.detail)
    if code in KEYS and not diagnostic.file.endswith(".json"):
        return line_of_key(text, KEYS[code], first)
    if code in ("key-dropped", "duplicate-key"):
        return line_of_key(text, re.escape(first))
    return line_at(text, max(text.find(first, 1), 0)) if first else 1
