"""Which resource a name in a text means. The text's own bundle comes first. Pure."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.facts import DELEGATION, QUALIFIED, SKILL_URL, SLASH_COMMAND

# By the form of a mention, the kinds that it can mean, the likeliest first.
KINDS_MEANT = {
    AGENT.name: (AGENT.name,),
    SKILL.name: (SKILL.name,),
    DELEGATION: (AGENT.name,),
    SKILL_URL: (SKILL.name,),
    SLASH_COMMAND: (PROMPT.name, SKILL.name),
    QUALIFIED: (SKILL.name, AGENT.name, PROMPT.name),
}


class Directory:
    def __init__(self, cards: Sequence[Card]) -> None:
        self._by_name: dict[tuple[str, str], list[Card]] = {}
        self._by_folder: dict[tuple[str, str], Card] = {}
        for card in cards:
            spellings = (card.id.name, card.resource.stem, card.facts.declared_name)
            for name in dict.fromkeys(map(str.lower, spellings)):
                self._by_name.setdefault((card.id.kind, name), []).append(card)
            if card.kind is SKILL and card.folder is not None:
                self._by_folder[card.id.source, card.folder] = card

    def meant(self, speaker: Card, form: str, typed: str) -> list[Card]:
        """All that fit `typed` in the text of `speaker`, the nearest first."""
        *qualifiers, name = typed.lower().replace("::", ":").split(":")
        found = [
            card
            for kind in KINDS_MEANT.get(form, ())
            for card in self._by_name.get((kind, name), ())
            if _is_qualified_by(card, qualifiers)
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

    def skill_holding(self, source: str, path: str) -> Card | None:
        """The skill whose folder is `path`, or holds it."""
        while path and (source, path) not in self._by_folder:
            path = posixpath.dirname(path)
        return self._by_folder.get((source, path)) if path else None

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


def _is_qualified_by(card: Card, qualifiers: list[str]) -> bool:
    """As in `plugin:name`, `namespace:name` and `plugin:namespace:name`."""
    if not qualifiers or qualifiers == card.namespace:
        return True
    return qualifiers[0] in card.owner.bundle.names and qualifiers[1:] in ([], card.namespace)
