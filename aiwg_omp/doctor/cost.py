"""An estimate of what the deployment adds to every request."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aiwg_omp.omp.cost import tokens_in
from aiwg_omp.omp.kinds import RULE
from aiwg_omp.omp.loader.items import Item, in_every_request


class Cost(NamedTuple):
    kind: str
    items: list[tuple[str, int]]  # name and tokens, the largest first

    @property
    def tokens(self) -> int:
        return sum(tokens for _, tokens in self.items)


def estimate(loaded: Iterable[Item], context: Mapping[str, str]) -> list[Cost]:
    """The most costly kind first. `context` holds each file's text by name."""
    texts = {"context": dict(context)}
    for item in loaded:
        if text := in_every_request(item):
            is_always_on = item.kind == RULE.name and item.always_on
            kind = "always-on rules" if is_always_on else f"{item.kind}s"
            texts.setdefault(kind, {})[item.name] = text
    costs = []
    for kind, by_name in texts.items():
        items = [(name, tokens_in(text)) for name, text in by_name.items()]
        costs.append(Cost(kind, sorted(items, key=lambda item: -item[1])))
    return sorted((cost for cost in costs if cost.items), key=lambda cost: -cost.tokens)
