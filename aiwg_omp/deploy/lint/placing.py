"""Find the file and the line that a deploy's diagnostic is about."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from aiwg_omp.deploy.lint.findings import USERS_CHOICES, Finding, file_at, line_at, text_of
from aiwg_omp.deploy.lint.layout import outside_resources
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.wanted.places import TRANSFORMATION
from aiwg_omp.diagnostics import Diagnostic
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
