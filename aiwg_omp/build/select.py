"""From the chosen bundles to the resources that are to be deployed."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from aiwg_omp.bridge import (
    BRIDGE_FILE,
    CONTEXT_FILE,
    GUARD_FILES,
    HOOK_FILES,
    ROOT_FILE,
    SUBFOLDERS_FILE,
)
from aiwg_omp.build.directory import Directory
from aiwg_omp.build.model import Project
from aiwg_omp.choices.bundles import Selection, find_bundles, select_bundles
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.choices.only import asks_for_skills
from aiwg_omp.choices.opening import Choices
from aiwg_omp.config.code_kinds import EXTENSIONS, HOOKS
from aiwg_omp.config.model import OWN, STARTER, Config, SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.cost import skill_listing, tokens_in
from aiwg_omp.omp.kinds import EXTENSION, RULE, SKILL
from aiwg_omp.sources.catalog import Card, Catalog, shortcuts_to
from aiwg_omp.sources.model import Owner, ResourceId
from aiwg_omp.sources.patterns import matches, matches_prefixed, parse_pattern

OUR_EXTENSIONS = frozenset(
    name.removesuffix(".ts")
    for name in (
        BRIDGE_FILE,
        CONTEXT_FILE,
        ROOT_FILE,
        SUBFOLDERS_FILE,
        *GUARD_FILES.values(),
        *HOOK_FILES.values(),
    )
)


class Failed(NamedTuple):
    """The bundles that cannot be read now. All that they deployed stays, and keeps its name."""

    owners: Collection[Owner] = ()
    # While a source is out of reach, any bundle but these may be one that it brought along.
    others: Collection[str] | None = None

    def has(self, bundle: str) -> bool:
        """`bundle` is an owner's name, as a receipt or a deployed hook has it."""
        if any(owner.answers_to(bundle) for owner in self.owners):
            return True
        is_known = self.others is None or bundle.rpartition("/")[2] in self.others
        return bool(bundle) and not is_known

    def paths(self, project: Project) -> set[str]:
        if not self.owners:
            return set()
        return {path for path, origin in project.origins.items() if self.has(origin.bundle)}

    def companions(self, project: Project) -> set[str]:
        """What aiwg itself adds for some sources, which may be the one that is out of reach."""
        if self.others is None:
            return set()
        starter = {path for path, origin in project.origins.items() if origin.bundle == STARTER}
        return {*starter, f"{project.scope.folders[EXTENSION.name]}/{ROOT_FILE}"}


class Selected(NamedTuple):
    selection: Selection
    failed: Failed
    offered: list[Card]  # all that the chosen bundles and the starter's kernel hold
    directory: Directory  # of those
    wanted: list[Card]  # with those that cannot be read
    in_place: list[Card]  # the project's own, which OMP loads where they are
    hidden: set[ResourceId]  # the wanted skills that OMP is not to list
    skills_not_copied: int
    diagnostics: list[Diagnostic]


def select_resources(chosen: Chosen, project: Project) -> Selected:
    config, choices, catalog = chosen.config, chosen.choices, chosen.catalog
    selection = select_bundles(choices, catalog, config.utils)
    kernel = [card for card in catalog.cards(catalog.owners_in(STARTER)) if card.facts.kernel]
    kernel_ids = {card.id for card in kernel}
    cards = [card for card in catalog.cards(selection.owners) if card.id not in kernel_ids]
    offered = [*cards, *kernel]
    directory = Directory(offered)

    diagnostics = [each for owner in selection.owners for each in owner.bundle.diagnostics]
    diagnostics += _about_sources(catalog, selection)
    diagnostics += selection.diagnostics
    own_cards = [card for card in cards if card.id.source == OWN and not excluding(config, card)]
    in_place: list[Card] = []
    loaded_by_omp: set[ResourceId] = set()
    if own_cards:
        from aiwg_omp.build.own_project import sort_own  # only for the source `.`

        in_place, loaded_by_omp, about_own = sort_own(own_cards, project, catalog.cache)
        diagnostics += about_own
    wanted, skills = [], []
    for card in cards:
        choice = choices[card.id.source]
        if card.id in loaded_by_omp or not _passes_patterns(card, choice, config):
            continue
        if reason := _reason_to_leave_out(card, choice):
            diagnostics.append(reason)
        elif card.kind is SKILL and not card.facts.fault:
            skills.append(card)
        else:
            wanted.append(card)
    listed, hidden, not_copied = sort_skills(skills, choices, config)
    wanted += [*listed, *hidden]
    preloaded = _preloaded_skills(wanted, directory, config)
    preloaded = [card for card in preloaded if card.id not in loaded_by_omp]
    wanted += preloaded
    hidden += preloaded
    shortcuts = shortcuts_to(cards)
    wanted += [card for card in shortcuts if _wants_shortcut(card, choices[card.id.source], config)]

    unlisted = [*hidden, *not_copied]
    if not _has_more_to_discover(unlisted, selection, catalog):
        kernel = [card for card in kernel if card.kind is not RULE]
    # The kernel comes with every deployment, and yields to any other resource of its name.
    present = [*wanted, *in_place]
    taken = {card.label for card in present if not (card.facts.fault or card.shortcut_to)}
    wanted += [card for card in kernel if card.label not in taken and not excluding(config, card)]
    return Selected(
        selection,
        _failed_in(selection, chosen),
        offered=[*offered, *shortcuts],
        directory=directory,
        wanted=wanted,
        in_place=in_place,
        hidden={card.id for card in hidden},
        skills_not_copied=len({card.label for card in not_copied} - taken),
        diagnostics=diagnostics,
    )


def _failed_in(selection: Selection, chosen: Chosen) -> Failed:
    if all(owner.source.root for owner in selection.failed):
        return Failed(selection.failed)
    at_hand = (owner.bundle.name for owner in chosen.catalog.owners)
    return Failed(selection.failed, {*chosen.earlier_bundles, *at_hand})


def _about_sources(catalog: Catalog, selection: Selection) -> Iterator[Diagnostic]:
    """What lies outside every bundle matters only to someone who wants the whole source."""
    chosen = {owner.name for owner in selection.owners}
    for source in catalog.sources:
        everything = find_bundles(catalog.owners_in(source.location), "*")
        is_whole = all(owner.name in chosen for owner in everything)
        yield from (each for each in source.diagnostics if is_whole or each.code != "left-out")


def excluding(config: Config, card: Card) -> list[str]:
    """The `exclude` patterns that leave it out."""
    return [text for text in config.exclude if matches(text, card) or matches_prefixed(text, card)]


def _passes_patterns(card: Card, choice: SourceChoice, config: Config) -> bool:
    if card.kind.is_code and card.resource.stem.lower() in OUR_EXTENSIONS:
        return False  # the source was itself deployed by aiwg
    if choice.only and not any(matches(text, card) for text in choice.only):
        return False
    return not excluding(config, card)


def _wants_shortcut(card: Card, choice: SourceChoice, config: Config) -> bool:
    """It comes and goes with its skill, and `prompt/NAME` means it alone."""
    both = (card, card.shortcut_to or card)
    if any(excluding(config, each) for each in both):
        return False
    return any(_passes_patterns(each, choice, config) for each in both)


def _reason_to_leave_out(card: Card, choice: SourceChoice) -> Diagnostic | None:
    if card.facts.fault:
        return None
    exact = [text for text in choice.only if parse_pattern(text).is_exact]
    is_named = any(matches(text, card) for text in exact)
    if card.kind.is_code and card.resource.stem in card.owner.bundle.twins and not is_named:
        allowed = [kind for kind in (HOOKS, EXTENSIONS) if kind.is_allowed(choice, card.owner.name)]
        if allowed != [EXTENSIONS]:
            return Diagnostic("extension-is-twin", card.label, file=card.resource.file.path)
    if card.kind.is_code and not EXTENSIONS.is_allowed(choice, card.owner.name):
        return Diagnostic("extension-skipped", card.label, file=card.resource.file.path)
    # A source that is recorded without `skills` has always had its drafts too.
    if card.facts.unpublished and choice.skills and not is_named:
        return Diagnostic("unpublished", card.label, file=card.resource.file.path)
    return None


def _preloaded_skills(wanted: Sequence[Card], directory: Directory, config: Config) -> list[Card]:
    """An agent needs the skills that it preloads, even where skills are not copied."""
    present = {card.id for card in wanted}
    needed: dict[ResourceId, Card] = {}
    for agent in wanted:
        for form, typed in agent.facts.mentions:
            for skill in directory.meant(agent, form, typed)[:1] if form == SKILL.name else ():
                if skill.id not in present and not excluding(config, skill):
                    needed[skill.id] = skill
    return list(needed.values())


def _has_more_to_discover(unlisted: Sequence[Card], selection: Selection, catalog: Catalog) -> bool:
    """Whether the kernel's rule, which sends agents to `discover`, is worth its tokens."""
    chosen = {owner.name for owner in selection.owners}
    others = (o for o in catalog.owners if o.name not in chosen and o.source.location != STARTER)
    return any(not card.facts.user_only for card in unlisted) or any(
        resource.kind == SKILL.name for owner in others for resource in owner.bundle.resources
    )


LISTING_BUDGET = 4_000  # tokens in every request, for the skills of one source


class Skills(NamedTuple):
    listed: list[Card]
    hidden: list[Card]  # OMP reaches them by name, and does not list them
    not_copied: list[Card]


def sort_skills(skills: Sequence[Card], choices: Choices, config: Config) -> Skills:
    costs: Counter[str] = Counter()
    # A skill that several bundles ship is deployed once, so it counts once.
    listings = {
        (card.id.source, skill_listing(card.id.name, card.facts.description))
        for card in skills
        if choices[card.id.source].skills == "auto" and not card.facts.hides_itself
    }
    for source, listing in listings:
        costs[source] += tokens_in(listing)

    result = Skills(listed=[], hidden=[], not_copied=[])
    for card in skills:
        choice = choices[card.id.source]
        is_named = any(asks_for_skills(text) and matches(text, card) for text in choice.only)
        mode = _mode(choice, config, costs[card.id.source])
        if mode == "none" and not (card.facts.kernel or is_named):
            result.not_copied.append(card)
        elif card.facts.hides_itself or (mode == "hidden" and not (card.facts.kernel or is_named)):
            result.hidden.append(card)
        else:
            result.listed.append(card)
    return result


def _mode(choice: SourceChoice, config: Config, cost: int) -> str:
    if choice.skills in ("listed", "hidden", "none"):
        return choice.skills
    if config.copy_all:
        return "listed"
    if choice.skills == "auto":
        return "listed" if cost <= LISTING_BUDGET else "hidden"
    return "none"
