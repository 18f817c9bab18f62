"""A receipt proves something only at the path, and in the deployment, that it was written for."""

from aiwg_omp.deploy.found.model import Survey
from aiwg_omp.deploy.found.old_receipts import is_deployment, moved_files, skills_from_elsewhere


def set_copies_aside(survey: Survey) -> None:
    """Move the receipts that this deployment did not write from `receipts` to `copied`."""
    survey.predates_record = not survey.has_record and is_deployment(survey)
    if survey.predates_record:
        copied = moved_files(survey)
    else:
        known = {None, *survey.marks}
        copied = [
            p for p, receipt in survey.receipts.items() if survey.mark_of(p, receipt) not in known
        ]
    for path in copied:
        # An interrupted run may have saved a receipt, and not yet its mark.
        if path not in survey.claims:
            survey.copied[path] = survey.receipts.pop(path)
    if survey.predates_record:
        survey.doubtful = skills_from_elsewhere(survey) - survey.claims.keys()
