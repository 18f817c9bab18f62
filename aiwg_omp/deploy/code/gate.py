"""Most deployments have no hooks, servers or extensions, and do without their stage."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from aiwg_omp.build.jobs import Work
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.code_kinds import CODE_KINDS, EXTENSIONS
from aiwg_omp.config.model import Config
from aiwg_omp.deploy.code.model import Code, commits_of, extension_path, relies_on_a_hook
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Step
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.wanted.contribution import Contribution, combined
from aiwg_omp.deploy.wanted.stages import Named
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.receipts.paths import mcp_path
from aiwg_omp.render.cached import Renderer

if TYPE_CHECKING:
    from aiwg_omp.deploy.code.stage import CodeStage


class NoCode(NamedTuple):
    """Stands in for the stage."""

    work: list[Work]
    chosen: Chosen

    def files(self, resources: Contribution, renderer: Renderer) -> Contribution:
        return combined()

    def review(self, steps: Sequence[Step]) -> tuple[Code, list[Diagnostic]]:
        return Code(commits=commits_of(self.chosen.choices)), []


def code_stage(
    named: Named, chosen: Chosen, stored: Config | None, observer: Observer
) -> "CodeStage | NoCode":
    if not (_is_offered(named) or _has_consent(chosen) or _may_be_deployed(observer.survey)):
        return NoCode(named.work, chosen)
    from aiwg_omp.deploy.code.stage import CodeStage  # a deployment without code is spared it

    return CodeStage(named.resources, named.work, chosen, stored, observer)


def _is_offered(named: Named) -> bool:
    bundles = (owner.bundle for owner in named.resources.selection.owners)
    return (
        any(bundle.hooks or bundle.servers or bundle.programs for bundle in bundles)
        or any(each.card.facts.hooks for each in named.work)
        or any(each.code == EXTENSIONS.skipped for each in named.resources.diagnostics)
    )


def _has_consent(chosen: Chosen) -> bool:
    """Then code that a new pin changes or removes must be reviewed."""
    return any(sort.allowed_in(choice) for choice in chosen.choices.values() for sort in CODE_KINDS)


def _may_be_deployed(survey: Survey) -> bool:
    path = extension_path(survey.scope)
    if survey.claims or path in survey.disk or path in survey.receipts:
        return True
    # A server or an extension that was edited stays on when its consent is taken back.
    code = (f"{mcp_path(survey.scope)}#", f"{survey.scope.folders[EXTENSION.name]}/")
    return any(
        relies_on_a_hook(receipt) or ("bundle" in receipt and path.startswith(code))
        for path, receipt in survey.receipts.items()
    )
