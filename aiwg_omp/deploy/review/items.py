"""What a plan wants, in the units that a reviewer thinks in. The files on disk play no part."""

import posixpath
from typing import NamedTuple

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.entries.paths import server_name
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.sources.model import SourceFile, is_script


class Item(NamedTuple):
    sort: str  # a kind of resource, "hook", "server", "script" or "file"
    bundle: str
    files: dict[str, Wanted]  # by deployed path
    resource: Deployed | None = None
    aside: str = ""  # why it is not deployed

    @property
    def is_code(self) -> bool:
        return self.resource.card.kind.is_code if self.resource else self.sort != "file"


def items_in(plan: Plan) -> dict[str, Item]:
    """By what the review calls them. A skill's script is an item of its own, because it runs."""
    places = {_place(each, plan): each for each in plan.contents.resources}
    items = {
        f"hook {bundle}: {line}": Item("hook", bundle, {})
        for bundle, lines in plan.code.hooks.items()
        for line in lines
    }
    for step in plan.steps:
        # What aiwg generates has no bundle.
        if not step.wanted or not (bundle := step.wanted.receipt.get("bundle")):
            continue
        resource = _holder(step.path, places)
        is_in_code = resource is not None and resource.card.kind.is_code
        if name := server_name(plan.scope, step.path):
            subject, item = f"server {name}", Item("server", bundle, {})
        elif _is_script(step.wanted) and not is_in_code:
            subject, item = f"script {plan.scope.show(step.path)}", Item("script", bundle, {})
        elif resource:
            kind = resource.card.id.kind
            subject, item = f"{kind}/{resource.name}", Item(kind, bundle, {}, resource)
        else:
            subject, item = plan.scope.show(step.path), Item("file", bundle, {})
        items.setdefault(subject, item).files[step.path] = step.wanted
    return items


def _place(resource: Deployed, plan: Plan) -> str:
    """Its folder, or its only file."""
    folder = f"{plan.scope.folders[resource.card.id.kind]}/{resource.name}"
    return folder if resource.path.startswith(f"{folder}/") else resource.path


def _holder(path: str, places: dict[str, Deployed]) -> Deployed | None:
    while path.strip("/") and path not in places:
        path = posixpath.dirname(path)
    return places.get(path)


def _is_script(wanted: Wanted) -> bool:
    receipt = wanted.receipt
    return is_script(SourceFile(receipt.get("source", ""), "", None, "executable" in receipt))
