"""The project's context file: what it imports, and what it hides."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.probe import Answer
from aiwg_omp.omp.loader.imports import MAX_DEPTH, Import, expand, read_text
from aiwg_omp.omp.loader.switches import trust_switch
from aiwg_omp.omp.settings import context_switch, present_context_files
from aiwg_omp.receipts.paths import CONTEXT


class Context(NamedTuple):
    findings: list[Finding]
    texts: dict[str, str]  # what reaches the model, by location


def check_context(environment: Environment, answer: Answer | None) -> Context:
    location = environment.locate(CONTEXT)
    if not environment.scope.is_project or not read_text(location):
        return Context([], {})
    if not (answer and location in answer.context_files):
        settings = environment.settings
        if off := trust_switch(settings) or context_switch(settings, CONTEXT):
            return Context([Finding("disabled", CONTEXT, environment.show_switch(off))], {})
        if answer:
            return Context([Finding("not-loaded", CONTEXT)], {})
    texts, failed = expand(location)
    findings = [_failed(environment, each) for each in failed if each.looks_like_a_path]
    findings += _hidden(environment, answer, texts, {each.target for each in failed})
    lost = _missing_from(answer.context, texts) if answer else []
    findings += [Finding("not-loaded", environment.show(file)) for file in lost]
    return Context(findings, {file: texts[file] for file in texts if file not in lost})


def _missing_from(context: str, texts: dict[str, str]) -> list[str]:
    """OMP tidies white space and tables, and a line with an import changes as it is expanded."""
    loaded = _letters(context)
    return [
        file
        for file, text in texts.items()
        if any(_letters(line) not in loaded for line in text.split("\n") if "@" not in line)
    ]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _failed(environment: Environment, each: Import) -> Finding:
    file = environment.show(each.file)
    if each.open_fence:
        return Finding("import-fenced", f"{file}:{each.open_fence}", f"disables @{each.typed}")
    if each.too_deep:
        detail = f"@{each.typed} is more than {MAX_DEPTH} imports deep"
        fix = f"import it from {CONTEXT} directly"
        return Finding("import-dangling", f"{file}:{each.line}", detail, fix)
    return Finding(
        "import-dangling", f"{file}:{each.line}", f"no file {environment.show(each.target)}"
    )


def _hidden(
    environment: Environment, answer: Answer | None, texts: dict[str, str], attempted: set[str]
) -> Iterator[Finding]:
    """Without ours, OMP would read the first of the project's files, and only that."""
    present = present_context_files(environment.scope.base)
    if answer:
        readable = (name for name in present if environment.locate(name) in answer.context_files)
    else:
        readable = (name for name in present if not context_switch(environment.settings, name))
    name = next(readable, None)
    if name and environment.locate(name) not in attempted:
        own = expand(environment.locate(name)).texts
        # A link to an imported file, or a file that only imports one, adds nothing.
        lines = (line.strip() for text in own.values() for line in text.split("\n"))
        known = "\n".join(texts.values())
        if any(line not in known and not line.startswith("@") for line in lines):
            fix = f"add the line `@../{name}` to {CONTEXT}, outside the markers"
            yield Finding("context-hidden", name, own_fix=fix)
