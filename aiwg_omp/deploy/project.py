"""What a build may know of the deployment."""

import os
from collections.abc import Iterator

from aiwg_omp.bridge import hooks_path
from aiwg_omp.build.model import Origin, Output, Project
from aiwg_omp.deploy.entries.block import operator_text
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action
from aiwg_omp.deploy.plan import Plan, steps_for
from aiwg_omp.deploy.state import FOLDER
from aiwg_omp.omp.kinds import PROMPT
from aiwg_omp.receipts.manifest import Receipt, owner_of
from aiwg_omp.receipts.paths import CONTEXT, GUIDE, WORKSPACE, server_name
from aiwg_omp.system.templates import read_template


def summarise(observer: Observer) -> Project:
    survey, scope = observer.survey, observer.survey.scope
    # An interrupted run was about to write the claims.
    receipts = {path: claims[-1] for path, claims in survey.claims.items() if claims}
    receipts |= survey.receipts
    origins = {path: _origin_in(receipts[path], path in survey.disk) for path in survey.deployed}
    others = [path for path in survey.disk if path.endswith(".md") and path not in origins]
    project = Project(
        scope,
        origins,
        frozenset({*others, *_in_folders_of_prompts(observer)} - {CONTEXT, GUIDE, WORKSPACE}),
        can_write_hooks=_can_write_hooks(observer),
    )
    if not scope.is_project:
        return project
    workspace = (observer.host(WORKSPACE) or b"").replace(b"\r\n", b"\n")
    return project._replace(
        operators_text=operator_text(observer.host(CONTEXT) or b"").strip(),
        has_own_workspace=WORKSPACE in survey.disk
        and workspace != read_template(WORKSPACE).encode(),
    )


def after_applying(plan: Plan, project: Project) -> Project | None:
    """None if an output is not in place. The operator may well have root files of their own."""
    receipts, injected = plan.receipts_after, plan.survey.injected
    if plan.build.outputs.keys() - receipts.keys() - {GUIDE, WORKSPACE}:
        return None
    origins = {
        path: _origin_in(receipt, is_on_disk=server_name(plan.scope, path) is None)
        for path, receipt in receipts.items()
        if path not in injected
    }
    others = project.operators_files - origins.keys()
    return project._replace(origins=origins, operators_files=others)


def _origin_in(receipt: Receipt, is_on_disk: bool) -> Origin:
    source, transformation = receipt.get("source", ""), receipt.get("transformation", "")
    return Origin(owner_of(receipt), source, transformation, is_on_disk)


def _in_folders_of_prompts(observer: Observer) -> Iterator[str]:
    """We never deploy there, so the survey does not look. But OMP does."""
    scope, disk = observer.survey.scope, observer.survey.disk
    top = f"{scope.folders[PROMPT.name]}/"
    for folder in (path for path in disk if disk[path] == FOLDER and path.startswith(top)):
        for _, _, names in os.walk(scope.locate(folder)):
            yield from (f"{folder}/{name}" for name in names if name.endswith(PROMPT.main_file))


def _can_write_hooks(observer: Observer) -> bool:
    survey, path = observer.survey, hooks_path(observer.survey.scope)
    if path not in survey.disk and path not in survey.foreign:
        return True
    steps = steps_for(observer, {path: Output({"hash": "any"}, b"")}, ())
    return all(step.action != Action.KEEP for step in steps if step.path == path)
