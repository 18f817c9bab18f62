"""Conditions of rules that OMP cannot read."""

from collections.abc import Iterable, Iterator

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.lint.findings import Finding, text_of
from aiwg_omp.deploy.lint.placing import line_of_key
from aiwg_omp.omp.conditions import condition_fault, conditions_in
from aiwg_omp.omp.kinds import RULE
from aiwg_omp.sources.markdown.document import parse_document
from aiwg_omp.system.files import read_bytes


def invalid_conditions(resources: Iterable[Deployed]) -> Iterator[Finding]:
    for card in (each.card for each in resources if each.card.kind is RULE):
        if card.facts.fault:
            continue
        file = card.resource.file
        text = text_of(file)
        document = parse_document(read_bytes(file.location), RULE.name, file.path)
        for condition in conditions_in(document.get("condition", "ttsrtrigger")):
            if fault := condition_fault(condition):
                line = line_of_key(text, "condition|ttsr_?trigger", condition)
                yield Finding(file.path, line, "condition-invalid", f"{condition}: {fault}")
