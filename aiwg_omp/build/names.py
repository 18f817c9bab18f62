"""Decide the name that each resource is deployed under, before anything is written. Pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, PROMPT
from aiwg_omp.omp.names import BUNDLED_AGENTS, COMMANDS
from aiwg_omp.sources.catalog import Card, ResourceId
from aiwg_omp.sources.precedence import Precedence
from aiwg_omp.system.filenames import fold

# Equal for resources that would deploy the same files. None for one that cannot be deployed.
Fingerprint = Callable[[Card], object]


class Names(NamedTuple):
    deployed: dict[ResourceId, str]
    stand_ins: dict[
        ResourceId, str
    ]  # for one that is left out, its identical or preferred namesake
    plain_names: dict[str, str]  # for the config: by label, the owner that keeps a shared name
    diagnostics: list[Diagnostic]

    def of(self, card: Card) -> str:
        """What a reference to it must say. Empty if it leads to nothing."""
        return self.deployed.get(card.id) or self.stand_ins.get(card.id, "")


class ClashError(AiwgError):
    """`fixes` holds, by what they do, options that each end every clash."""

    def __init__(self, message: str, fixes: Mapping[str, list[str]]) -> None:
        options = " or ".join(" ".join(words) for words in list(fixes.values())[:2])
        super().__init__(message, f"nothing was written; run `aiwg deploy omp` with {options}")
        self.fixes = fixes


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
                names.diagnostics.append(Diagnostic("prefixed", f"{loser.id.kind}/{name}", detail))
            elif precedence.by_preference(winner) < precedence.by_preference(loser):
                names.stand_ins[loser.id] = winner.id.name
                detail = f"{loser.owner.name} yields to {winner.owner.name}"
                names.diagnostics.append(Diagnostic("outranked", loser.label, detail))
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
    names.diagnostics.append(Diagnostic("prompt-shadowed", f"{PROMPT.name}/{name}", detail))


def _name_beside(keeper: str, group: list[Card], names: Names, taken: set[str]) -> None:
    for card in group:
        name = names.deployed[card.id] = _free_name(card, card.prefixes, taken)
        detail = f"{keeper} keeps {card.id.name}"
        names.diagnostics.append(Diagnostic("prefixed", f"{card.id.kind}/{name}", detail))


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
            names.diagnostics.append(Diagnostic("prefixed", f"{PROMPT.name}/{name}", detail))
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
        if is_namesake and card.resource.dialect != "omp" and not takes_omps_name(card):
            name = names.deployed[card.id] = _free_name(card, card.prefixes, taken)
            detail = f"in place of {card.id.name}"
            names.diagnostics.append(Diagnostic("agent-renamed", f"{AGENT.name}/{name}", detail))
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
