"""What a plan wants, in the units that a reviewer thinks in. The files on disk play no part."""

import posixpath
from typing import NamedTuple

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.ownership import Wanted
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.sources.model import has_script_name, is_only_text

# Whatever is in these, but for its documents, is a program or steers one.
_CODE_FOLDERS = frozenset({"scripts", "bin"})


class Item(NamedTuple):
    sort: str  # a kind of resource, "hook", "server", "script" or "file"
    bundle: str
    files: dict[str, Wanted]  # by deployed path
    resource: Deployed | None = None
    aside: str = ""  # why it is not deployed
    is_a_check: bool = False  # a hook that can refuse a tool call

    @property
    def is_code(self) -> bool:
        return self.resource.card.kind.is_code if self.resource else self.sort != "file"


def items_in(plan: Plan) -> dict[str, Item]:
    """By what the review calls them. A skill's script is an item of its own, because it runs."""
    places = {_place(each, plan): each for each in plan.contents.resources}
    items = {
        f"hook {bundle}: {line}": Item("hook", bundle, {}, is_a_check=line.startswith("PreToolUse"))
        for bundle, lines in plan.code.hooks.items()
        for line in lines
    }
    servers = (s.wanted for s in plan.steps if s.wanted and server_name(plan.scope, s.path))
    running = {*plan.code.hooks, *(server.receipt.get("bundle") for server in servers)}
    for step in plan.steps:
        # What aiwg generates has no bundle.
        if not step.wanted or not (bundle := step.wanted.receipt.get("bundle")):
            continue
        resource = _holder(step.path, places)
        is_in_code = resource is not None and resource.card.kind.is_code
        # A hook or a server may read any file of its plugin.
        may_run = bundle in running and step.path.startswith(f"{plan.scope.plugin_files}/")
        if name := server_name(plan.scope, step.path):
            subject, item = f"server {name}", Item("server", bundle, {})
        elif _is_script(step.path, plan, may_run=may_run) and not is_in_code:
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


def _is_script(path: str, plan: Plan, *, may_run: bool) -> bool:
    """When in doubt it is one, since a review must hide none."""
    *folders, name = plan.scope.show(path).split("/")
    if is_only_text(name) or (name.endswith(".txt") and not may_run):
        return False
    return may_run or has_script_name(name) or not _CODE_FOLDERS.isdisjoint(folders)
