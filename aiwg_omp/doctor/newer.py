"""What a newer OMP than we test would miss, going by its changelog. See docs/compatibility.md."""

import os
from collections.abc import Iterator, Sequence

from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.programs import Omp
from aiwg_omp.omp.kinds import AGENT, PROMPT
from aiwg_omp.omp.loader.items import Item
from aiwg_omp.omp.names import LATER_COMMANDS

MOVES_USER_AGENTS_FROM = "18.18.8"


def check_newer_omp(environment: Environment, loaded: Sequence[Item], omp: Omp) -> list[Finding]:
    findings = list(_shadowed_prompts(environment, loaded, omp))
    if not environment.scope.is_project and omp.is_at_least(MOVES_USER_AGENTS_FROM):
        findings += _agents_elsewhere(environment, loaded)
    return findings


def _shadowed_prompts(
    environment: Environment, loaded: Sequence[Item], omp: Omp
) -> Iterator[Finding]:
    for item in loaded:
        since = LATER_COMMANDS.get(item.name)
        if item.kind == PROMPT.name and since and omp.is_at_least(since):
            yield Finding(
                "shadowed",
                environment.show(item.location),
                f"by OMP's own /{item.name}, from {since} on",
                "to use this prompt too, copy it to another name in the same folder",
            )


def _agents_elsewhere(environment: Environment, loaded: Sequence[Item]) -> Iterator[Finding]:
    """The two folders differ only where PI_CODING_AGENT_DIR is set."""
    ours = environment.locate(environment.scope.folders[AGENT.name])
    searched = environment.locate(f"{environment.scope.home}/{AGENT.folder}")
    names = [os.path.basename(item.location) for item in loaded if item.kind == AGENT.name]
    if not all(os.path.isfile(os.path.join(searched, name)) for name in names):
        detail = f"it reads {environment.show(searched)}"
        yield Finding("agents-elsewhere", environment.show(ours), detail)
