"""Find the file and the line that a deploy's diagnostic is about."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from aiwg_omp.deploy.lint.findings import USERS_CHOICES, Finding, file_at, line_at, text_of
from aiwg_omp.deploy.lint.layout import outside_resources
from aiwg_omp.deploy.lint.links import is_in_library, is_template
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.wanted.plugin_files import TRANSFORMATION
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import KINDS
from aiwg_omp.sources.model import Source, SourceFile
from aiwg_omp.system.lines import matches_on_lines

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
        if code == "script-absent":  # links.py finds it too, with its line
            continue
        if subject not in files:
            yield outside_resources(Diagnostic(code, subject, detail), source)
        elif code in ("unknown-name", "dead-reference"):
            for typed in re.sub(r", and \d+ more$", "", detail).split(", "):
                file, line = _first_mention(files[subject], typed)
                if code == "unknown-name":
                    yield Finding(file.path, line, _code_of_name(typed, bundles), typed)
                elif file is files[subject][0] or not is_template(file.path):
                    is_main = file is files[subject][0] and subject.split("/")[0] in KINDS
                    level = _code_of_path(typed, file, source, is_main=is_main)
                    yield Finding(file.path, line, level, typed)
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


def _code_of_name(typed: str, bundles: set[str]) -> str:
    if typed.startswith("/"):
        return "unknown-command"
    qualifier, colon, _ = typed.partition(":")
    return "outside-name" if colon and qualifier.lower() not in bundles else "unknown-name"


def _code_of_path(typed: str, file: SourceFile, source: Source, *, is_main: bool) -> str:
    """A path is `dead-reference` if only the move to OMP breaks it."""
    if is_in_library(source.root, file.path, typed, is_exact=typed.startswith("../")):
        return "dead-reference"
    return "missing-file" if is_main else "dead-link"


def _first_mention(files: Sequence[SourceFile], typed: str) -> tuple[SourceFile, int]:
    """A name may also be a plain word, so one that follows a key or a scheme comes first."""
    word = rf"(?<![\w./-]){re.escape(typed)}(?![\w-])"
    texts = [
        (file, text_of(file)) for file in files if file.path.endswith((".md", ".mdc", ".toml"))
    ]
    leads = r"subagent_type.{1,12}|^(?:spawns|agents|[\w-]*tools|[\w-]*skills):.*|^ *- +"
    for pattern in (rf"(?m)(?i:{leads}){word}|skill://{re.escape(typed)}(?![\w-])", word):
        for file, text in texts:
            if match := next(matches_on_lines(re.compile(pattern), text, typed), None):
                return file, line_at(text, match.end())
    return files[0], 1
