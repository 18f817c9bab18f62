"""Find the file and the line that a deploy's diagnostic is about."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from aiwg_omp.build.places import TRANSFORMATION
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.lint.findings import USERS_CHOICES, Finding, file_at, line_at, text_of
from aiwg_omp.sources.extras import REASONS
from aiwg_omp.sources.model import Source, SourceFile

# Why a file may be left out because its author wanted that.
MEANT = (
    *(REASONS[key] for key in ("disabled", "draft", "mirror", "own-use")),
    "among templates or examples",
)
MANIFESTS = (".claude-plugin/plugin.json", "manifest.json", ".claude-plugin/marketplace.json")


def outside_resources(diagnostic: Diagnostic, source: Source) -> Finding:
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
    for resource in (each for bundle in source.bundles for each in bundle.resources):
        if f"{resource.kind}/{resource.stem}" == subject:  # one that is not deployed
            return Finding(resource.file.path, 1, code, detail)
    return _in_a_manifest(diagnostic, source)


def _in_a_manifest(diagnostic: Diagnostic, source: Source) -> Finding:
    """The first of the bundle's manifests that has the text, else the bundle's folder."""
    code, subject, detail = diagnostic
    name = subject.removeprefix("bundle ")
    if server := re.fullmatch(r"server (.*) of (.*)", subject):
        name, detail = server[2], f"{server[1]}: {detail}"
    if listed := re.match(r"lists (.*), which", detail):
        code, detail = "missing-file", listed[1]
    root, paths = "", []
    for bundle in (each for each in source.bundles if each.name == name):
        root, paths = bundle.root, [path for path, *_ in (*bundle.hooks, *bundle.servers)]
    paths += [os.path.join(folder, file) for folder in (root, "") for file in MANIFESTS]
    # The detail starts with the event, the server or the entry that it is about.
    word = re.split(r"[,:] ", detail)[0] or name
    for file in (file_at(source, path) for path in paths):
        if os.path.isfile(file.location) and (index := (text := text_of(file)).find(word)) >= 0:
            return Finding(file.path, line_at(text, index), code, detail)
    return Finding(root or ".", 1, code, f"{subject}: {detail}" if detail else subject)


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


def findings_in(
    diagnostics: Iterable[Diagnostic], source: Source, files: Mapping[str, Sequence[SourceFile]]
) -> Iterator[Finding]:
    """`files` has, by the subject of a diagnostic, the files that it can be about."""
    bundles = {name for bundle in source.bundles for name in bundle.names}
    for code, subject, detail in diagnostics:
        if code in USERS_CHOICES or (code == "dependency-missing" and detail.lower() in bundles):
            continue
        # links.py finds these too, each with its line.
        if code == "script-absent" or (
            code in ("unknown-name", "dead-reference") and subject in files
        ):
            continue
        if subject not in files:
            yield outside_resources(Diagnostic(code, subject, detail), source)
        else:
            file = files[subject][0]
            yield Finding(file.path, _line(code, detail, text_of(file)), code, detail)


def files_by_subject(plan: Plan, source: Source) -> dict[str, Sequence[SourceFile]]:
    """A diagnostic names a resource, one of its support files, or a file that came along."""
    files: dict[str, Sequence[SourceFile]] = {}
    for step in plan.steps:
        if step.wanted and step.wanted.receipt.get("transformation") == TRANSFORMATION:
            files[step.path] = [file_at(source, step.wanted.receipt["source"])]
    for each in plan.contents.resources:
        if each.card.id.source == source.location:
            label, resource = f"{each.card.id.kind}/{each.name}", each.card.resource
            files[label] = resource.files
            files |= {f"{label}/{inner}": [file] for inner, file in resource.support}
    return files


def line_of_key(text: str, key: str, value: str = "") -> int:
    """The line of `value` under this header key, else that of the key, else the first."""
    start = re.search(rf"""(?im)^[\ufeff \t]*["']?(?:{key})["']?[ \t]*[:=]""", text)
    if not start:
        return 1
    end = text.find("\n---", start.end())
    found = text.lower().find(value.lower(), start.end(), max(end, 0)) if value else -1
    return line_at(text, max(found, start.end()))


def _line(code: str, detail: str, text: str) -> int:
    first = detail if code == "prompt-throws" else detail.split(", ")[0]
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
