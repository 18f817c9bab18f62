"""What could not be read is not "no longer wanted": its deployed files stay as they are."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.build.select import Resources, excluding
from aiwg_omp.choices.bundles import Selection
from aiwg_omp.config.model import OWN, Config
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.wanted.files import Files
from aiwg_omp.deploy.wanted.recorded import label_at, receipts_in
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import EXTENSION, SKILL
from aiwg_omp.receipts.manifest import Receipt, owner_of
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import Owner


class Problem(NamedTuple):
    diagnostic: Diagnostic
    paths: Sequence[str]  # the deployed files that stay because of it


def unreadable(
    resources: Resources, files: Files, config: Config, survey: Survey
) -> tuple[list[Diagnostic], set[str]]:
    """The errors, and the deployed paths that stay because of them."""
    receipts = receipts_in(survey)
    unwanted = {path: receipts[path] for path in sorted(receipts.keys() - files.wanted.keys())}
    problems = [
        *_broken(resources, files, config, receipts),
        *_vanished(resources.selection, unwanted, survey),
    ]
    held = {path for problem in problems for path in problem.paths}
    held |= resources.failed.paths(survey)
    # A text that stays still needs the files that it refers to.
    bundles = {owner_of(receipts[path]) for path in held}
    held.update(
        path
        for path, receipt in unwanted.items()
        if path.startswith(f"{survey.scope.plugin_files}/") and owner_of(receipt) in bundles
    )
    return [problem.diagnostic for problem in problems], held


def _broken(
    resources: Resources, files: Files, config: Config, receipts: Mapping[str, Receipt]
) -> Iterator[Problem]:
    wanted = {card.id for card in resources.wanted}
    faulty = [
        card for card in resources.offered if card.facts.fault and not excluding(config, card)
    ]
    broken = [*((card, card.facts.fault) for card in faulty), *files.broken]
    by_name = _by_name_in_source(receipts) if broken else {}
    for card, fault in broken:
        near = {path for own in card.paths for path in by_name.get(own.rpartition("/")[2], ())}
        paths = [path for path in sorted(near) if card.is_origin_of(receipts[path])]
        # An `only` pattern may have matched the name in the header that is now broken.
        if paths or card.id in wanted:
            yield Problem(Diagnostic(_code(card), card.origin, fault), paths)


def _by_name_in_source(receipts: Mapping[str, Receipt]) -> dict[str, list[str]]:
    """The deployed paths, under each name on the way to their origin. The source's top is ""."""
    by_name: dict[str, list[str]] = {}
    for path, receipt in receipts.items():
        for name in ("", *receipt.get("source", "").split("/")):
            by_name.setdefault(name, []).append(path)
    return by_name


def _vanished(
    selection: Selection, unwanted: Mapping[str, Receipt], survey: Survey
) -> Iterator[Problem]:
    for name, siblings in selection.missing.items():
        paths = [p for p, r in unwanted.items() if r.get("bundle", "").rpartition("/")[2] == name]
        if not paths:  # then it may be a misspelling of a bundle that is deployed
            paths = [p for p, r in unwanted.items() if any(_is_from(o, r) for o in siblings)]
        yield Problem(Diagnostic("bundle-missing", name), paths)
    for owner in selection.owners:
        its_own = {
            path: receipt
            for path, receipt in unwanted.items()
            if path in survey.disk
            and _is_from(owner, receipt)
            and not owner.source.leaves_out(receipt.get("source", ""))
        }
        # The project's own folders may well become empty.
        if its_own and owner.bundle.is_empty and owner.source.location != OWN:
            yield Problem(Diagnostic("bundle-missing", owner.name), list(its_own))
        elif its_own:
            yield from _unrecognised(owner, its_own, survey)


def _code(card: Card) -> str:
    return "refused" if card.resource.refusal else "unreadable"


def _is_from(owner: Owner, receipt: Receipt) -> bool:
    bundle = receipt.get("bundle", "")
    return bundle.rpartition("/")[2] == owner.bundle.name and owner.answers_to(bundle)


def _unrecognised(
    owner: Owner, unwanted: Mapping[str, Receipt], survey: Survey
) -> Iterator[Problem]:
    """Files that are still in the source, where a broken header or manifest now hides them."""
    source = owner.source
    known = {
        file.path
        for bundle in source.bundles
        for resource in bundle.resources
        for file in resource.files
    }
    for path, receipt in unwanted.items():
        origin = receipt.get("source", "")
        is_extension = path.startswith(f"{survey.scope.folders[EXTENSION.name]}/")
        is_main = is_extension or label_at(path, survey.scope)
        if is_main and origin not in known and os.path.lexists(f"{source.root}/{origin}"):
            folder = path.removesuffix(SKILL.main_file)  # a skill's support files stay with it
            paths = [each for each in unwanted if each == path or each.startswith(f"{folder}/")]
            yield Problem(Diagnostic("unrecognised", f"{source.location}/{origin}"), paths)
