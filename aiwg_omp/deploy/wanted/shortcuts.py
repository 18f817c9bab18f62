"""A shortcut is the small prompt that lets `/NAME` start an AIWG skill with a `commandHint`."""

import os

from aiwg_omp.deploy.state import Survey
from aiwg_omp.omp.kinds import PROMPT
from aiwg_omp.system.filenames import fold


def operators_prompts(survey: Survey) -> set[str]:
    """The labels of the prompts that are not ours. OMP names a prompt without its subfolder."""
    folder = survey.scope.folders[PROMPT.name]
    location = survey.scope.locate(folder)
    ours = survey.receipts.keys() | survey.claims.keys()
    return {
        fold(f"{PROMPT.name}/{name.removesuffix(PROMPT.main_file)}")
        for inner, _, names in os.walk(location)
        for name in names
        if name.endswith(PROMPT.main_file) and (inner != location or f"{folder}/{name}" not in ours)
    }
