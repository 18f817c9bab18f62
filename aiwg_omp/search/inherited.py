"""Searching in a deployment that AIWG's own provider made, which has no config yet."""

from aiwg_omp.config.model import Config, SourceChoice
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.search.deployed import deployed_origins
from aiwg_omp.sources.inherited import not_taken_over, origins_of, sources_here
from aiwg_omp.system.cache import Cache


def inherited_config(scope: Scope, cache: Cache, notices: list[AiwgError]) -> Config | None:
    """The sources that its receipts name and this machine has. Adds how to take it over."""
    origins = origins_of(deployed_origins([scope], cache))
    if not origins:
        return None
    notices.append(not_taken_over(scope, origins))
    found = tuple(map(SourceChoice, filter(None, sources_here(origins).values())))
    return Config(sources=found) if found else None
