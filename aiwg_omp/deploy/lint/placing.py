"""Find the file and the line that a deploy's diagnostic is about."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.lint.findings import USERS_CHOICES, Finding, line_at, text_of
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.extras import REASONS
from aiwg_omp.sources.model import Source, SourceFile

_TOOL_KEYS = r"[\w-]*tools|permissions?"
# By code, the header keys that it is about, as a pattern.
KEYS = {
    "model-not-an-id": "model",
    "tool-omitted": _TOOL_KEYS,
    "tool-denial": _TOOL_KEYS,
    "tools-empty": _TOOL_KEYS,
    "task-removed": _TOOL_KEYS,
    "tool-unguarded": "hooks",
    "replaces-bundled": "name",
    "prefixed": "name",
}
# Why a file may be left out because its author wanted that.
MEANT = (
    *(REASONS[key] for key in ("disabled", "draft", "mirror", "own-use")),
    "among templates or examples",
)


def findings_in(
    diagnostics: Iterable[Diagnostic], source: Source, resources: Sequence[Deployed]
) -> Iterator[Finding]:
    cards = {f"{each.card.id.kind}/{each.name}": each.card for each in resources}
    bundles = {name for bundle in source.bundles for name in bundle.names}
    for code, subject, detail in diagnostics:
        if code in USERS_CHOICES or (code == "dependency-missing" and detail.lower() in bundles):
            continue
        label = "/".join(subject.split("/")[:2])
        if card := cards.get(label):
            inner = subject.removeprefix(label).lstrip("/")
            if code == "unknown-name":
                yield from (_unknown(card, name, bundles) for name in detail.split(", "))
            else:
                file = dict(card.resource.support).get(inner, card.resource.file)
                yield Finding(file.path, _line(code, detail, text_of(file)), code, detail)
        else:
            yield _of_the_source(Diagnostic(code, subject, detail), source)


def line_of_key(text: str, key: str, value: str = "") -> int:
    """The line of `value` under this header key, else that of the key, else the first."""
    start = re.search(rf"""(?im)^[\ufeff \t]*["']?(?:{key})["']?[ \t]*[:=]""", text)
    if not start:
        return 1
    end = text.find("\n---", start.end())
    found = text.lower().find(value.lower(), start.end(), max(end, 0)) if value else -1
    return line_at(text, max(found, start.end()))


def _line(code: str, detail: str, text: str) -> int:
    first = detail.split(", ")[0]
    if code in KEYS:
        return line_of_key(text, KEYS[code], first)
    if code in ("key-dropped", "duplicate-key"):
        return line_of_key(text, re.escape(first))
    if code == "hidden-characters":
        first = chr(int(first.removeprefix("U+"), 16))
    elif code == "html-comment":
        first = "<!--"
    elif code == "reference-rewritten":
        first = first.partition(" is ")[0]
    return line_at(text, max(text.find(first, 1), 0)) if first else 1


def _unknown(card: Card, name: str, bundles: set[str]) -> Finding:
    qualifier, colon, _ = name.partition(":")
    code = "unknown-name"
    if name.startswith("/"):
        code = "unknown-command"
    elif colon and qualifier.lower() not in bundles:
        code = "outside-name"
    documents = [file for file in card.resource.files if file.path.endswith(".md")]
    file, line = _first_mention(documents, name) or (card.resource.file, 1)
    return Finding(file.path, line, code, name)


def _first_mention(files: Iterable[SourceFile], name: str) -> tuple[SourceFile, int] | None:
    """A name may also be a plain word, so one that follows a key or a scheme comes first."""
    word = rf"(?<![\w-]){re.escape(name)}(?![\w-])"
    texts = [(file, text_of(file)) for file in files]
    leads = r"subagent_type.{1,12}|skill://|^(?:spawns|agents|[\w-]*tools|[\w-]*skills):.*|^ *- +"
    for pattern in (rf"(?im)(?:{leads}){word}", word):
        for file, text in texts:
            if match := re.search(pattern, text):
                return file, line_at(text, match.end())
    return None


def _of_the_source(diagnostic: Diagnostic, source: Source) -> Finding:
    """It is about a bundle, or a file that gave no resource."""
    code, subject, detail = diagnostic
    # What a manifest does not list in `.claude/` and the like is for work on the library.
    is_own_use = subject.startswith(".") and detail.endswith(REASONS["unlisted"])
    if code == "left-out" and (is_own_use or detail.endswith(MEANT)):
        code = "set-aside"
    path = subject.removeprefix(f"{source.location.rstrip('/')}/")
    if os.path.lexists(os.path.join(source.root, path)) and code != "plugin-elsewhere":
        numbered = re.search(r"\bline (\d+)", detail)
        line = int(numbered[1]) if numbered else 1
        return Finding(path, line, code, re.sub(r"^line \d+: ", "", detail))
    return _in_a_manifest(diagnostic, source)


def _in_a_manifest(diagnostic: Diagnostic, source: Source) -> Finding:
    code, subject, detail = diagnostic
    name = subject.removeprefix("bundle ")
    paths = [r.file.path for b in source.bundles for r in b.resources if b.name == name]
    paths = paths or [
        r.file.path for b in source.bundles for r in b.resources if f"{r.kind}/{r.stem}" == subject
    ]
    if paths and name == subject:  # a resource that is not deployed
        return Finding(paths[0], 1, code, detail)
    parts = paths[0].split("/")[:-1] if paths else []
    folders = ["/".join([*parts[:depth], ""]) for depth in range(len(parts), -1, -1)]
    names = (".claude-plugin/plugin.json", "manifest.json", ".claude-plugin/marketplace.json")
    listed = re.match(r"lists (.*), which", detail)
    if listed:
        code = "missing-file"
    for path in (folder + name for folder in folders for name in names):
        if os.path.isfile(location := os.path.join(source.root, path)):
            text = text_of(SourceFile(path, location, None, False))
            index = text.find(listed[1] if listed else detail or name)
            if index >= 0:
                return Finding(path, line_at(text, index), code, listed[1] if listed else detail)
    return Finding(folders[0] or ".", 1, code, f"{subject}: {detail}" if detail else subject)
