"""The code of the chosen bundles: what has consent, and what is only on offer."""

from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.bridge.hooks import Hook
from aiwg_omp.build import hooks, servers
from aiwg_omp.build.jobs import Work
from aiwg_omp.build.places import Place, place_of
from aiwg_omp.build.select import Resources
from aiwg_omp.build.servers import Server
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.choices.consent import is_chosen_from
from aiwg_omp.config.code_kinds import EXTENSIONS, HOOKS, SERVERS, CodeKind
from aiwg_omp.config.model import Config, SourceChoice, location_of
from aiwg_omp.deploy.code.model import Offer
from aiwg_omp.deploy.state import Survey
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import owner_of
from aiwg_omp.sources.model import Owner


class BundleCode(NamedTuple):
    """Only what has consent."""

    owner: Owner
    place: Place
    hooks: Sequence[Hook] = ()
    headers: Sequence[str] = ()  # the agents and skills whose own hooks are among them
    programs: Sequence[str] = ()  # in its `bin/`
    servers: Sequence[Server] = ()
    unreadable: Sequence[CodeKind] = ()  # what it had deployed of these stays


class Declared(NamedTuple):
    bundles: list[BundleCode]
    offers: list[Offer]
    diagnostics: list[Diagnostic]


def declared_code(
    resources: Resources,
    work: Sequence[Work],
    chosen: Chosen,
    stored: Config | None,
    survey: Survey,
) -> Declared:
    declared = Declared(bundles=[], offers=[], diagnostics=[])
    before = {location_of(choice): choice for choice in stored.sources} if stored else {}
    arriving = {each.card.owner.name for each in work}
    arriving -= set(map(owner_of, survey.receipts.values()))
    hooked = [each for each in work if each.card.facts.hooks]
    skipped = {each.subject for each in resources.diagnostics if each.code == EXTENSIONS.skipped}
    extensions = [card for card in resources.offered if skipped and card.label in skipped]

    for owner in resources.selection.owners:
        location = owner.source.location
        choice = chosen.choices[location]
        its_own = [each for each in hooked if each.card.owner is owner]
        code, withheld, diagnostics = _code_of(owner, its_own, choice, survey.scope)
        if not EXTENSIONS.is_allowed(choice, owner.name):
            withheld[EXTENSIONS] = [card.origin for card in extensions if card.owner is owner]
        is_news = owner.name in arriving or _is_newly_chosen(owner, choice, before.get(location))
        if not is_chosen_from(owner, choice, chosen.catalog):
            withheld = {}
        for sort, lines in withheld.items():
            if lines:
                declared.offers.append(Offer(location, owner.name, sort, lines, is_news))
            if lines and sort is not EXTENSIONS:  # each of those is named as a resource
                diagnostics.append(Diagnostic(sort.skipped, f"bundle {owner.name}"))
        declared.diagnostics.extend(diagnostics)
        if code.hooks or code.programs or code.servers or code.unreadable:
            declared.bundles.append(code)
    return declared


def _code_of(
    owner: Owner, hooked: Sequence[Work], choice: SourceChoice, scope: Scope
) -> tuple[BundleCode, dict[CodeKind, list[str]], list[Diagnostic]]:
    """What has consent, a line for each thing that has none, and what cannot be carried."""
    place = place_of(owner, scope)
    its_hooks = hooks.hooks_of(owner, place, hooked, scope)
    its_servers = servers.servers_of(owner, place, scope)
    code, withheld, diagnostics = BundleCode(owner, place), {}, []
    programs = owner.bundle.programs

    if HOOKS.is_allowed(choice, owner.name):
        code = code._replace(hooks=its_hooks.hooks, headers=its_hooks.headers, programs=programs)
    else:
        lines = [*map(hooks.describe, its_hooks.hooks), *(f"On PATH: bin/{p}" for p in programs)]
        withheld[HOOKS] = lines
    if SERVERS.is_allowed(choice, owner.name):
        code = code._replace(servers=its_servers.servers)
    else:
        withheld[SERVERS] = list(map(servers.describe, its_servers.servers))

    for sort, read in ((HOOKS, its_hooks), (SERVERS, its_servers)):
        if sort.is_allowed(choice, owner.name):
            diagnostics += [*read.faults, *read.diagnostics]
            if read.faults:
                code = code._replace(unreadable=(*code.unreadable, sort))
        elif not withheld[sort]:  # no flag would bring them, so they are named now
            diagnostics += [each._replace(code="not-carried") for each in read.faults]
            diagnostics += read.diagnostics
    return code, withheld, diagnostics


def _is_newly_chosen(owner: Owner, choice: SourceChoice, before: SourceChoice | None) -> bool:
    if before is None or before.commit != choice.commit:
        return True
    return owner.bundle.name in set(choice.bundles) - set(before.bundles)
