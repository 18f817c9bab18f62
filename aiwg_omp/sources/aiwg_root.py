"""The folder that `$AIWG_ROOT` stands for in a source's text, and the bundles in it."""

import os

from aiwg_omp.config.model import LOCAL, STARTER
from aiwg_omp.sources.model import Source
from aiwg_omp.system import inputs

CODE = "agentic/code"
ROLE_FOLDERS = {"frameworks": "framework", "addons": "addon", "extensions": "extension"}
# AIWG's command line knows these; no manifest does.
BUILT_IN_ALIASES = {
    "sdlc-complete": ("sdlc", "both"),
    "media-marketing-kit": ("marketing", "mmk"),
    "research-complete": ("research",),
    "forensics-complete": ("forensics", "dfir"),
    "ops-complete": ("ops",),
    "knowledge-base": ("kb",),
    "writing-quality": ("writing",),
    "ring-methodology": ("ring",),
}


def aiwg_root_of(source: Source) -> str:
    """The source, or the AIWG root that it is one bundle of. Empty for any other source."""
    if source.location in (LOCAL, STARTER):
        return ""
    if inputs.is_folder(os.path.join(source.root, CODE)):
        return source.root
    return source.root.rpartition(os.path.normpath(f"/{CODE}") + os.sep)[0]
