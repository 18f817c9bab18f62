"""How the config and the receipts of earlier runs bear on this one."""

import os
from collections.abc import Mapping

from aiwg_omp.build.select import Resources
from aiwg_omp.choices.request import Request
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import Config
from aiwg_omp.config.writing import config_bytes
from aiwg_omp.deploy.migrate.aiwg_sources import not_taken_over, origins_of
from aiwg_omp.deploy.plan import Edit
from aiwg_omp.deploy.state import Survey
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import KINDS
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import Receipt
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.cache import Cache


class NotDeployed(AiwgError):
    pass


def require_start(stored: Config | None, survey: Survey, request: Request) -> None:
    """Without a config, only a command that names its sources can go on."""
    if stored is not None:
        return
    scope = survey.scope
    deploy = "aiwg deploy omp" if scope.is_project else "aiwg deploy omp --scope user"
    if survey.receipts.keys() - survey.injected and not request.sources:
        if origins := origins_of(each.get("source", "") for each in survey.receipts.values()):
            if request.may_start and os.environ.get("AIWG_ROOT"):
                return
            raise not_taken_over(scope, origins)
        raise AiwgError(
            f"{scope.show(config_path(scope))} is missing, so the sources of the deployed files "
            "are unknown",
            f"name them with `{deploy} --source PATH`, or run `aiwg remove omp`",
        )
    if request.may_start:
        return
    if scope.is_project:
        hint = f"run `{deploy}`; --scope user means your OMP profile instead"
        raise NotDeployed(f"nothing is deployed in {scope.base}", hint)
    raise NotDeployed(f"nothing is deployed in {scope.show(scope.home)}", f"run `{deploy}`")


def receipts_in(survey: Survey) -> Mapping[str, Receipt]:
    """By path, with those that an interrupted run was about to write."""
    intended = {path: claims[-1] for path, claims in survey.claims.items() if claims}
    return intended | survey.receipts


def label_at(path: str, scope: Scope) -> str:
    """`kind/name` if `path` is the main document of a resource, and else empty."""
    for kind in KINDS.values():
        folder, _, name = path.removesuffix(kind.main_file).rpartition("/")
        if (
            path.endswith(kind.main_file)
            and folder == scope.folders[kind.name]
            and not kind.is_code
        ):
            return f"{kind.name}/{name}"
    return ""


def precedence_in(survey: Survey, config: Config, resources: Resources) -> Precedence:
    receipts, folders = receipts_in(survey), survey.scope.folders
    deployed = {}
    for card in resources.wanted:
        receipt = receipts.get(f"{folders[card.id.kind]}/{card.id.name}{card.kind.main_file}")
        if receipt and card.is_origin_of(receipt):
            deployed[card.id] = card.id.name
    return Precedence(config.prefer, config.plain_names, deployed, resources.selection.asked)


def config_edit(
    scope: Scope, text: bytes | None, stored: Config | None, config: Config, cache: Cache
) -> Edit | None:
    if config == stored:
        return None
    return Edit(config_path(scope), text, config_bytes(scope, text, stored, config, cache))
