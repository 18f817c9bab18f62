"""Which resource a name in a text means. The text's own bundle comes first. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from aiwg_omp.markdown.forms import (
    BARE_COMMAND,
    DELEGATION,
    QUALIFIED,
    QUALIFIED_COMMAND,
    SKILL_URL,
)
from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.sources.catalog import Card

# By the form of a mention, the kinds that it can mean, the likeliest first.
KINDS_MEANT = {
    AGENT.name: (AGENT.name,),
    SKILL.name: (SKILL.name,),
    DELEGATION: (AGENT.name,),
    SKILL_URL: (SKILL.name,),
    QUALIFIED_COMMAND: (PROMPT.name, SKILL.name),
    BARE_COMMAND: (PROMPT.name, SKILL.name),
    QUALIFIED: (SKILL.name, AGENT.name, PROMPT.name),
}


class Directory:
    def __init__(self, cards: Sequence[Card]) -> None:
        self._by_name: dict[tuple[str, str], list[Card]] = {}
        self._cards = cards
        for card in cards:
            spellings = (card.id.name, card.resource.stem, card.facts.declared_name)
            for name in dict.fromkeys(map(str.lower, spellings)):
                self._by_name.setdefault((card.id.kind, name), []).append(card)

    def meant(self, speaker: Card, form: str, typed: str) -> list[Card]:
        """All that fit `typed` in the text of `speaker`, the nearest first."""
        *qualifiers, name = typed.lower().replace("::", ":").split(":")
        found = [
            card
            for kind in KINDS_MEANT.get(form, ())
            for card in self._by_name.get((kind, name), ())
            if _is_qualified_by(card, qualifiers)
            # `db:seed` may as well be a script of npm's, so there only a plugin's name counts.
            and (form != QUALIFIED or qualifiers[0] in card.owner.bundle.names)
        ]
        return sorted(
            found,
            key=lambda card: (
                card.owner is not speaker.owner,
                card.id.source != speaker.id.source,
                card.id.name.lower() != name,
                card.namespace != (qualifiers or speaker.namespace),
            ),
        )

    def holding(self, speaker: Card, path: str) -> Card | None:
        """The resource that has the file or folder at `path` in the source of `speaker`."""
        cards = self._by_path.get((speaker.id.source, path), ())
        # A skill may lie within another, and two bundles may share one.
        return min(
            cards,
            key=lambda card: (
                card is not speaker,
                -len(card.resource.file.path),
                card.owner is not speaker.owner,
            ),
            default=None,
        )

    @cached_property
    def _by_path(self) -> dict[tuple[str, str], list[Card]]:
        by_path: dict[tuple[str, str], list[Card]] = {}
        for card in self._cards:
            if not (card.kind.is_code or card.facts.fault or card.shortcut_to):
                for path in _paths_of(card):
                    by_path.setdefault((card.id.source, path), []).append(card)
        return by_path

    def needed_by(self, card: Card) -> Iterator[Card]:
        """`card`, what it starts or preloads in its own bundle, and so on."""
        queue, seen = [card], {card.id}
        for each in queue:
            yield each
            for target in self._own_targets(each):
                if target.id not in seen:
                    seen.add(target.id)
                    queue.append(target)

    def _own_targets(self, card: Card) -> Iterable[Card]:
        forms = (AGENT.name, SKILL.name, DELEGATION)
        found = (
            self.meant(card, form, typed) for form, typed in card.facts.mentions if form in forms
        )
        return [cards[0] for cards in found if cards and cards[0].owner is card.owner]


def _paths_of(card: Card) -> set[str]:
    """Its files, and for a skill its folders too."""
    paths = {file.path for file in card.resource.files}
    if (top := card.folder) is not None:
        for path in list(paths):
            while path != top and (path := path.rpartition("/")[0]) not in paths:
                paths.add(path)
    return paths


def _is_qualified_by(card: Card, qualifiers: list[str]) -> bool:
    """As in `plugin:name`, `namespace:name` and `plugin:namespace:name`."""
    if not qualifiers or qualifiers == card.namespace:
        return True
    return qualifiers[0] in card.owner.bundle.names and qualifiers[1:] in ([], card.namespace)
