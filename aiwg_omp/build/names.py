"""Decide the name that each resource is deployed under, before anything is written. Pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from aiwg_omp.build.model import Project
from aiwg_omp.build.select import Selected
from aiwg_omp.config.model import Config
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import ClashError
from aiwg_omp.omp.kinds import AGENT, PROMPT
from aiwg_omp.omp.names import BUNDLED_AGENTS, COMMANDS
from aiwg_omp.receipts.paths import label_at
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.filenames import fold

# Equal for resources that would deploy the same files. None for one that cannot be deployed.
Fingerprint = Callable[[Card], object]


class Named(NamedTuple):
    card: Card
    name: str  # as it is deployed

    @property
    def label(self) -> str:
        return f"{self.card.id.kind}/{self.name}"


class Names(NamedTuple):
    deployed: dict[ResourceId, str]
    # For one that is left out, the name of its identical or preferred namesake.
    stand_ins: dict[ResourceId, str]
    plain_names: dict[str, str]  # for the config: by label, the owner that keeps a shared name
    diagnostics: list[Diagnostic]

    def of(self, card: Card) -> str:
        """What a reference to it must say. Empty if it leads to nothing."""
        return self.deployed.get(card.id) or self.stand_ins.get(card.id, "")


def name_resources(
    selected: Selected, config: Config, project: Project, fingerprint: Fingerprint
) -> Names:
    scope, deployed = project.scope, {}
    for card in selected.wanted:
        path = f"{scope.folders[card.id.kind]}/{card.id.name}{card.kind.main_file}"
        if (origin := project.origins.get(path)) and card.is_origin_of(
            origin.bundle, origin.source
        ):
            deployed[card.id] = card.id.name
    # OMP names a prompt without its subfolder.
    operators_prompts = {
        fold(f"{PROMPT.name}/{path.rpartition('/')[2].removesuffix(PROMPT.main_file)}")
        for path in project.operators_files
        if path.startswith(f"{scope.folders[PROMPT.name]}/")
    }

    def takes_omps_name(card: Card) -> bool:
        from aiwg_omp.build.override_values import has_its_name_back  # few agents have such a name

        return has_its_name_back(card, config)

    return decide_names(
        selected.wanted,
        Precedence(config.prefer, config.plain_names, deployed, selected.selection.asked),
        fingerprint,
        operators_prompts,
        may_prefix=config.on_collision == "prefix",
        in_place=selected.in_place,
        held={label_at(path, scope) for path in selected.failed.paths(project)},
        takes_omps_name=takes_omps_name,
    )


def decide_names(
    cards: Sequence[Card],
    precedence: Precedence,
    fingerprint: Fingerprint,
    operators_prompts: set[str],
    *,
    may_prefix: bool,
    in_place: Sequence[Card] = (),
    held: Collection[str] = (),
    takes_omps_name: Callable[[Card], bool] = lambda card: False,
) -> Names:
    """Raises ClashError if two bundles that were both asked for have different namesakes.

    OMP loads the cards `in_place` by itself, so they keep their names. So do the deployed
    resources whose labels are `held`.
    """
    groups: dict[str, list[Card]] = {}
    shortcuts: dict[str, list[Card]] = {}
    for card in cards:
        if card.shortcut_to:
            shortcuts.setdefault(fold(card.label), []).append(card)
        # One that cannot be read keeps its place in a recorded clash, so that no name moves.
        elif not card.facts.fault or fold(card.label) in precedence.plain_names:
            groups.setdefault(fold(card.label), []).append(card)
    keepers = {fold(label): "a bundle that cannot be read" for label in held}
    keepers |= {fold(card.label): card.resource.file.path for card in reversed(in_place)}
    taken = {*groups, *keepers}
    names = Names(deployed={}, stand_ins={}, plain_names={}, diagnostics=[])
    names.stand_ins.update((card.id, card.id.name) for card in in_place)
    recorded = precedence.plain_names
    names.plain_names.update(
        (label, recorded[label]) for label in map(fold, held) if label in recorded
    )
    clashes = []

    for label, group in groups.items():
        group = _without_namespaced_prompts(group, names, taken)
        group = _without_namesakes_of_omps_agents(group, names, taken, takes_omps_name)
        if label in keepers:
            _name_beside(keepers[label], group, names, taken)
        if label in keepers or not group:
            continue
        originals = _originals(group, precedence, fingerprint)
        winner, *losers = rivals = [card for key, card in originals.items() if key == card.id]
        names.deployed[winner.id] = winner.id.name
        asked = [card for card in rivals if card.owner.name in precedence.asked]
        for loser in losers:
            # A bundle that only came along must not stop the one that the operator asked for.
            is_contested = (
                loser.owner.name in precedence.asked
                and len(asked) > 1
                and fingerprint(loser) is not None
            )
            if may_prefix or not is_contested:
                name = _free_name(loser, _prefixes(loser, winner), taken)
                names.deployed[loser.id] = name
                names.plain_names[label] = winner.owner.name
                detail = f"{winner.owner.name} keeps {winner.id.name}"
                names.diagnostics.append(_about(loser, name, "prefixed", detail))
            elif precedence.by_preference(winner) < precedence.by_preference(loser):
                names.stand_ins[loser.id] = winner.id.name
                detail = f"{loser.owner.name} yields to {winner.owner.name}"
                names.diagnostics.append(_about(loser, loser.id.name, "outranked", detail))
            else:
                clashes.append(asked)
                break
        names.stand_ins.update(
            (key, names.of(original)) for key, original in originals.items() if key != original.id
        )
    if clashes:
        raise _clash_error(clashes)
    _name_shortcuts(shortcuts, names, precedence, fingerprint, taken | operators_prompts)
    return names


def _name_shortcuts(
    groups: Mapping[str, list[Card]],
    names: Names,
    precedence: Precedence,
    fingerprint: Fingerprint,
    real: set[str],
) -> None:
    """They yield to every real prompt, and never clash. `/NAME` starts the skill called NAME."""
    taken = real | set(groups)
    for label, group in groups.items():
        if label in real:
            continue
        by_skill = {card.shortcut_to.id: card for card in group if card.shortcut_to}
        skills = [card.shortcut_to for card in group if card.shortcut_to]
        originals = _originals(skills, precedence, fingerprint)
        winner, *losers = [by_skill[key] for key, skill in originals.items() if key == skill.id]
        if winner.id.name in COMMANDS:
            _name_beside_omps_command(winner, names, taken)
        else:
            names.deployed[winner.id] = winner.id.name
        for loser in losers:
            names.deployed[loser.id] = _free_name(loser, _prefixes(loser, winner), taken)


def _name_beside_omps_command(card: Card, names: Names, taken: set[str]) -> None:
    name = names.deployed[card.id] = _free_name(card, card.prefixes, taken)
    detail = f"in place of /{card.id.name}"
    names.diagnostics.append(_about(card, name, "prompt-shadowed", detail))


def _about(card: Card, name: str, code: str, detail: str) -> Diagnostic:
    return Diagnostic(code, f"{card.id.kind}/{name}", detail, file=card.resource.file.path)


def _name_beside(keeper: str, group: list[Card], names: Names, taken: set[str]) -> None:
    for card in group:
        name = names.deployed[card.id] = _free_name(card, card.prefixes, taken)
        detail = f"{keeper} keeps {card.id.name}"
        names.diagnostics.append(_about(card, name, "prefixed", detail))


def _without_namespaced_prompts(group: list[Card], names: Names, taken: set[str]) -> list[Card]:
    """Name the prompts that had no clash at home, as `/kit:review`, and return the other cards."""
    others = []
    for card in group:
        own = [other for other in group if other.owner is card.owner]
        if card.kind is not PROMPT or card.facts.fault:
            others.append(card)
        elif card.id.name in COMMANDS:
            _name_beside_omps_command(card, names, taken)
        elif card.namespace and any(other.namespace != card.namespace for other in own):
            name = names.deployed[card.id] = _free_name(card, card.prefixes, taken)
            detail = f"another namespace has /{card.id.name} too"
            names.diagnostics.append(_about(card, name, "prefixed", detail))
        else:
            others.append(card)
    return others


def _without_namesakes_of_omps_agents(
    group: list[Card], names: Names, taken: set[str], takes_omps_name: Callable[[Card], bool]
) -> list[Card]:
    """Another harness's `scout` must not replace the read-only agent that OMP ships."""
    others = []
    for card in group:
        is_namesake = card.kind is AGENT and card.id.name in BUNDLED_AGENTS and not card.facts.fault
        if is_namesake and not card.resource.dialect.is_native and not takes_omps_name(card):
            name = names.deployed[card.id] = _free_name(card, card.prefixes, taken)
            detail = f"in place of {card.id.name}"
            names.diagnostics.append(_about(card, name, "agent-renamed", detail))
        else:
            others.append(card)
    return others


def _originals(
    group: list[Card], precedence: Precedence, fingerprint: Fingerprint
) -> dict[ResourceId, Card]:
    """For each card, the first that is identical with it. The one that keeps the name is first."""
    if len(group) == 1:
        return {group[0].id: group[0]}
    group = sorted(
        group, key=lambda c: (precedence.of(c), c.owner.bundle.name, c.resource.file.path)
    )
    by_content: dict[object, Card] = {}
    return {card.id: by_content.setdefault(fingerprint(card) or card.id, card) for card in group}


def _free_name(card: Card, prefixes: Sequence[str], taken: set[str]) -> str:
    """Adds its label to `taken`."""
    names = [f"{prefix}-{card.id.name}" for prefix in prefixes]
    numbered = (f"{names[-1]}-{number}" for number in count(2))
    name = next(n for n in chain(names, numbered) if fold(f"{card.id.kind}/{n}") not in taken)
    taken.add(fold(f"{card.id.kind}/{name}"))
    return name


def _prefixes(loser: Card, winner: Card) -> list[str]:
    """Within one bundle, it is the folder that tells namesakes apart."""
    shared = {loser.id.name, *winner.resource.file.path.lower().split("/")}
    folders = [f for f in loser.resource.file.path.lower().split("/")[:-1] if f not in shared]
    if loser.owner is winner.owner and folders and folders[-1].replace("-", "").isalnum():
        return [f"{loser.owner.bundle.name}-{folders[-1]}", *loser.prefixes]
    return loser.prefixes


def _clash_error(clashes: Sequence[Sequence[Card]]) -> ClashError:
    counted = "1 name" if len(clashes) == 1 else f"{len(clashes)} names"
    lines = [f"{counted} would be deployed more than once"]
    for clash in clashes:
        lines.append(f"  {clash[0].label}")
        lines += [f"    {card.owner.name}: {card.origin}" for card in clash]

    fixes = {"deploy all, the others as <bundle>-<name>": ["--on-collision", "prefix"]}
    # The other two fixes go by bundle, so they cannot tell namesakes within one apart.
    if all(len({card.owner.name for card in clash}) == len(clash) for clash in clashes):
        winners = dict.fromkeys(clash[0].owner.name for clash in clashes)
        fixes["let these bundles win"] = [word for name in winners for word in ("--prefer", name)]
        losers = [str(card.id) for clash in clashes for card in clash[1:]]
        fixes["leave these out"] = [word for name in losers for word in ("--exclude", name)]
    return ClashError("\n".join(lines), fixes)
