"""The review of an update: the build at the old pins, compared with the build at the new ones.

Both are what the sources ask for, so the operator's edits do not show in it.
"""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.bridge.hooks import describe_hook
from aiwg_omp.build.cache import cached_build
from aiwg_omp.build.model import Build, Deployed, Output, Project
from aiwg_omp.choices.pins import Pin
from aiwg_omp.choices.request import Request
from aiwg_omp.config.code_kinds import POWERS
from aiwg_omp.config.model import Config
from aiwg_omp.deploy.building import build_for
from aiwg_omp.deploy.edits.diff import Side, unified_diffs
from aiwg_omp.deploy.moved_pins import powers_gained
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.errors import AiwgError
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.omp.kinds import KINDS, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.sources.files import has_script_name, is_only_text
from aiwg_omp.system.cache import Cache

# Whatever is in these, but for its documents, is a program or steers one.
_CODE_FOLDERS = frozenset({"scripts", "bin"})

Versions = tuple[Output | None, Output | None]  # of a file, before and after. None means absent


class Item(NamedTuple):
    """Outputs in the unit that a reviewer thinks in."""

    kind: str  # of a resource, or "hook", "server", "script" or "file"
    bundle: str
    files: dict[str, Output]  # by deployed path
    resource: Deployed | None = None
    aside: str = ""  # why it is not deployed
    is_a_check: bool = False  # a hook that can refuse a tool call

    @property
    def is_code(self) -> bool:
        return KINDS[self.kind].is_code if self.resource else self.kind != "file"


class Change(NamedTuple):
    verb: str  # "added", "removed" or "changed"
    subject: str
    kind: str  # as an item's
    bundle: str
    is_code: bool = False
    powers: tuple[str, ...] = ()  # what it may do now, and could not before
    parts: tuple[str, ...] = ()  # what changed in a resource: header keys, its text, its files
    aside: str = ""  # why the change does not reach OMP
    files: Mapping[str, Versions] = {}  # by deployed path

    @property
    def gains_power(self) -> bool:
        return bool(self.powers) or (self.is_code and self.verb != "removed")


class Review(NamedTuple):
    pins: Sequence[Pin]
    changes: Sequence[Change]  # what gains power comes first
    tokens_before: int  # in every request
    tokens_after: int
    fault: str = ""  # why the old pins cannot be read. Everything then counts as added
    code_follows: bool = False  # the question about changed code lists further changes


def review_of(plan: Plan, pins: Sequence[Pin], stored: Config | None, cache: Cache) -> Review:
    """`plan` is the one at the new pins."""
    project, tokens = plan.project, _tokens(plan.build)
    if not any(pin.is_behind for pin in pins) or project is None:
        return Review(pins, [], tokens, tokens)

    def items_at(commits: Mapping[str, str], build: Build) -> dict[str, Item]:
        left_out = _left_out(build, Request(pins=commits), stored, project, cache)
        return dict(left_out) | _items_in(build, project.scope)

    new = items_at({pin.source: pin.new for pin in pins}, plan.build)
    old_pins = {pin.source: pin.old for pin in pins if pin.old}
    try:
        build = cached_build(plan.config_text, project)
        build = build or build_for(Request(pins=old_pins), stored, project, cache)[0]
        old, tokens_before, fault = items_at(old_pins, build), _tokens(build), ""
    except AiwgError as error:  # a forced push can take a commit away, and only an update helps
        old, tokens_before, fault = {}, 0, error.message
    changes = [_with_what_stays(each, plan) for each in _changes_between(old, new)]
    changes.sort(key=lambda change: (not change.gains_power, not change.is_code, change.verb))
    return Review(pins, changes, tokens_before, tokens, fault)


def _left_out(
    build: Build, request: Request, stored: Config | None, project: Project, cache: Cache
) -> Iterator[tuple[str, Item]]:
    """`discover` serves a skill that is not copied, and one flag deploys code that has no consent.

    So they are reviewed too, from a build that has them and is never deployed.
    """
    consents = [(offer.source, offer.kind.field, offer.bundle) for offer in build.code.offers]
    if not (consents or build.skills_not_copied):
        return
    request = request._replace(consents=consents, on_collision="prefix")
    if build.skills_not_copied:
        request = request._replace(skills="listed")
    scope, waiting = project.scope, {offer.bundle for offer in build.code.offers}
    for subject, item in _items_in(build_for(request, stored, project, cache)[0], scope).items():
        # Other resources can only be new there because a clash now ends in a prefix.
        if item.is_code or item.kind in (SKILL.name, "file"):
            is_skills = any(path.startswith(f"{scope.folders[SKILL.name]}/") for path in item.files)
            lacks_consent = item.bundle in waiting and not is_skills
            yield subject, item._replace(aside="no consent" if lacks_consent else "not copied")


def _tokens(build: Build) -> int:
    return sum(each.tokens for each in build.resources)


def _items_in(build: Build, scope: Scope) -> dict[str, Item]:
    """By what the review calls them. A skill's script is an item of its own, because it runs."""
    places = {_place(each, scope): each for each in build.resources}
    items = {
        f"hook {hook.bundle}: {describe_hook(hook)}": Item(
            "hook", hook.bundle, {}, is_a_check=hook.event == "PreToolUse"
        )
        for hook in build.code.hooks
    }
    running = {*build.code.hook_lines, *build.code.server_lines}
    for path, output in sorted(build.outputs.items()):
        if not (bundle := output.receipt.get("bundle")):  # what aiwg generates has none
            continue
        resource = _holder(path, places)
        is_in_code = resource is not None and KINDS[resource.kind].is_code
        # A hook or a server may read any file of its plugin.
        may_run = bundle in running and path.startswith(f"{scope.plugin_files}/")
        if name := server_name(scope, path):
            subject, item = f"server {name}", Item("server", bundle, {})
        elif _is_script(scope.show(path), may_run=may_run) and not is_in_code:
            subject, item = f"script {scope.show(path)}", Item("script", bundle, {})
        elif resource:
            subject, item = resource.label, Item(resource.kind, bundle, {}, resource)
        else:
            subject, item = scope.show(path), Item("file", bundle, {})
        items.setdefault(subject, item).files[path] = output
    return items


def _place(resource: Deployed, scope: Scope) -> str:
    """Its folder, or its only file."""
    folder = f"{scope.folders[resource.kind]}/{resource.name}"
    return folder if resource.path.startswith(f"{folder}/") else resource.path


def _holder(path: str, places: dict[str, Deployed]) -> Deployed | None:
    while path.strip("/") and path not in places:
        path = posixpath.dirname(path)
    return places.get(path)


def _is_script(path: str, *, may_run: bool) -> bool:
    """When in doubt it is one, since a review must hide none."""
    *folders, name = path.split("/")
    if is_only_text(name) or (name.endswith(".txt") and not may_run):
        return False
    return may_run or has_script_name(name) or not _CODE_FOLDERS.isdisjoint(folders)


def _changes_between(old: Mapping[str, Item], new: Mapping[str, Item]) -> Iterator[Change]:
    for subject in sorted({*old, *new}):
        before, after = old.get(subject), new.get(subject)
        item = after or old[subject]
        files = _different_files(before.files if before else {}, after.files if after else {})
        if before and after and not files and before.aside == after.aside:
            continue
        verb = "changed" if before and after else "added" if after else "removed"
        change = Change(
            verb, subject, item.kind, item.bundle, item.is_code, aside=item.aside, files=files
        )
        if after and after.resource and not after.is_code:
            was, now = _document(before), _document(after)
            others = len(files.keys() - {after.resource.path})
            change = change._replace(
                powers=tuple(powers_gained(item.kind, was, now)) if now else (),
                parts=tuple(_parts(was, now, others)) if was and now else (),
            )
        if item.is_a_check and not after and not item.aside:
            change = change._replace(powers=("no longer checks these calls",))
        yield change


def _different_files(old: Mapping[str, Output], new: Mapping[str, Output]) -> dict[str, Versions]:
    def identity(file: Output | None) -> object:
        return file and (file.receipt["hash"], file.receipt.get("executable"))

    pairs = {path: (old.get(path), new.get(path)) for path in sorted({*old, *new})}
    return {path: pair for path, pair in pairs.items() if identity(pair[0]) != identity(pair[1])}


def _document(item: Item | None) -> Document | None:
    if item is None or item.resource is None:
        return None
    return parse_document(item.files[item.resource.path].content(), item.kind)


def _parts(old: Document, new: Document, other_files: int) -> Iterator[str]:
    for key, field in (old.header.fields | new.header.fields).items():
        if old.get(key) != new.get(key):
            yield field.spelling
    if old.body != new.body:
        yield "text"
    if other_files:
        yield "1 file" if other_files == 1 else f"{other_files} files"


def _with_what_stays(change: Change, plan: Plan) -> Change:
    """A file that was edited, or whose new source cannot be read, is not deleted."""
    if change.verb == "removed" and not change.files.keys().isdisjoint(plan.receipts_after):
        return change._replace(aside="its deployed file is kept")
    return change


def without_code_to_accept(review: Review, plan: Plan) -> Review:
    """For a run that goes on to ask about this code, and shows it then."""
    paths = {change.path for change in plan.code_changes if change.kind is not POWERS}
    hooks = {change.subject for change in plan.code_changes if not change.path}
    others = [
        change
        for change in review.changes
        if change.subject.removeprefix("hook ") not in hooks
        and not (change.files and change.files.keys() <= paths)
    ]
    return review._replace(changes=others, code_follows=len(others) < len(review.changes))


def diffs_in(review: Review, plan: Plan) -> list[str]:
    """The text of each change, in their order."""

    def side(name: str, file: Output | None) -> Side:
        return Side(name, file.content() if file else None)

    texts = iter(
        unified_diffs(
            (plan.scope.show(path), side("old", old), side("new", new))
            for change in review.changes
            for path, (old, new) in change.files.items()
        )
    )
    return ["".join(next(texts) for _ in change.files) for change in review.changes]
