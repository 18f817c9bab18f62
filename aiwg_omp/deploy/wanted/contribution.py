"""What one stage of the pipeline adds to a deployment."""

from typing import NamedTuple

from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.diagnostics import Diagnostic


class Contribution(NamedTuple):
    wanted: dict[str, Wanted]  # by deployed path
    diagnostics: list[Diagnostic]
    held: set[str]  # the deployed paths whose source cannot be read; they stay as they are


def combined(*contributions: Contribution) -> Contribution:
    """If two want one path, the later one gets it."""
    total = Contribution(wanted={}, diagnostics=[], held=set())
    for each in contributions:
        total.wanted.update(each.wanted)
        total.diagnostics.extend(each.diagnostics)
        total.held.update(each.held)
    return total
