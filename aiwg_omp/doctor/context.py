"""The project's context file: what it imports, and what it hides."""

from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.deploy.entries.paths import CONTEXT
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.omp.loader.imports import MAX_DEPTH, Import, expand
from aiwg_omp.omp.loader.items import read_text
from aiwg_omp.omp.settings import context_switch, present_context_files


class Context(NamedTuple):
    findings: list[Finding]
    texts: dict[str, str]  # what reaches the model, by location


def check_context(environment: Environment) -> Context:
    location = environment.locate(CONTEXT)
    if not environment.scope.is_project or not read_text(location):
        return Context([], {})
    if off := context_switch(environment.settings, CONTEXT):
        return Context([Finding("disabled", CONTEXT, environment.show_switch(off))], {})
    texts, failed = expand(location)
    findings = [_failed(environment, each) for each in failed if each.looks_like_a_path]
    findings += _hidden(environment, texts, {each.target for each in failed})
    return Context(findings, texts)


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
    environment: Environment, texts: dict[str, str], attempted: set[str]
) -> Iterator[Finding]:
    """Without ours, OMP would read the first of the project's files, and only that."""
    present = present_context_files(environment.scope.base)
    name = next((name for name in present if not context_switch(environment.settings, name)), None)
    if name and environment.locate(name) not in attempted:
        own = expand(environment.locate(name)).texts
        # A link to an imported file, or a file that only imports one, adds nothing.
        lines = (line.strip() for text in own.values() for line in text.split("\n"))
        known = "\n".join(texts.values())
        if any(line not in known and not line.startswith("@") for line in lines):
            fix = f"add the line `@../{name}` to {CONTEXT}, outside the markers"
            yield Finding("context-hidden", name, own_fix=fix)
