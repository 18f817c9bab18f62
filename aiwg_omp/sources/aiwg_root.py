"""The folder that `$AIWG_ROOT` stands for in a source's text."""

import os

from aiwg_omp.config.model import LOCAL, STARTER
from aiwg_omp.sources.model import Source

CODE = "agentic/code"


def aiwg_root_of(source: Source) -> str:
    """The source, or the AIWG root that it is one bundle of. Empty for any other source."""
    if source.location in (LOCAL, STARTER):
        return ""
    if os.path.isdir(os.path.join(source.root, CODE)):
        return source.root
    return source.root.rpartition(os.path.normpath(f"/{CODE}") + os.sep)[0]
