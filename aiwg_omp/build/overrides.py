"""Give each resource the header values that `overrides` in the config sets for it. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.build.model import Project
from aiwg_omp.build.names import Named
from aiwg_omp.build.override_values import typed_values
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import Config
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import near_names
from aiwg_omp.omp.header_keys import HEADER_KEYS
from aiwg_omp.omp.kinds import AGENT, SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS
from aiwg_omp.receipts.paths import label_at
from aiwg_omp.render.job import HeaderValue
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.sources.patterns import cards_matching, matches, matches_prefixed, parse_pattern

# The keys that name other resources, each with the kind that it names.
NAMING_KEYS = {"spawns": AGENT.name, "autoloadSkills": SKILL.name, "skills": SKILL.name}


class Override(NamedTuple):
    pattern: str
    values: Mapping[str, HeaderValue]

    @property
    def subject(self) -> str:
        return f"overrides: {self.pattern}"

    def applies_to(self, resource: Named) -> bool:
        """A resource also answers to the name that it is deployed under."""
        pattern = parse_pattern(self.pattern)
        if pattern.name == resource.name.lower():
            return matches(f"{pattern.bundle}/{pattern.kind}/*", resource.card)
        if self.values.get("name") == resource.name and matches_prefixed(
            self.pattern, resource.card
        ):
            return True
        return matches(self.pattern, resource.card)


def overrides_for(
    named: Sequence[Named], config: Config, offered: Sequence[Card], project: Project
) -> tuple[dict[ResourceId, dict[str, HeaderValue]], list[Diagnostic]]:
    """Also reports each override that has no effect. Raises AiwgError for one that is wrong."""
    where = f"{project.scope.show(config_path(project.scope))}: overrides"
    overrides = [
        Override(pattern, typed_values(pattern, settings, where))
        for pattern, settings in config.overrides.items()
    ]
    labels = [each.label for each in named]
    loaded = {*labels, *(f"{AGENT.name}/{name}" for name in BUNDLED_AGENTS)}
    loaded.update(label_at(path, project.scope) for path in project.operators_files)
    diagnostics = [
        diagnostic
        for override in overrides
        for diagnostic in (*_unused(override, named, offered, labels), *_dead(override, loaded))
    ]
    overrides.sort(key=_exactness)
    return {each.card.id: _values_for(each, overrides) for each in named}, diagnostics


def _exactness(override: Override) -> tuple[bool, bool]:
    """A full name outranks a glob, wherever it stands. Among equals, the later one wins."""
    pattern = parse_pattern(override.pattern)
    return pattern.is_exact, pattern.bundle != "*"


def _values_for(resource: Named, overrides: Sequence[Override]) -> dict[str, HeaderValue]:
    return {
        key: value
        for override in overrides
        if override.applies_to(resource)
        for key, value in override.values.items()
        if key in HEADER_KEYS.get(resource.card.id.kind, ()) and key != "name"
    }


def _unused(
    override: Override, named: Sequence[Named], offered: Sequence[Card], labels: list[str]
) -> Iterator[Diagnostic]:
    kinds = {each.card.id.kind for each in named if override.applies_to(each)}
    keys = {key for kind in kinds for key in HEADER_KEYS.get(kind, ())}
    if kinds:
        details = [f"nothing that it matches has `{k}`" for k in override.values if k not in keys]
    elif cards_matching(override.pattern, offered):
        details = ["what it matches is not deployed"]
    else:
        details = [f"it matches nothing; {near_names(override.pattern, labels)}"]
    return (Diagnostic("choice-unused", override.subject, detail) for detail in details)


def _dead(override: Override, loaded: set[str]) -> Iterator[Diagnostic]:
    for key, kind in NAMING_KEYS.items():
        names = override.values.get(key)
        for name in names if isinstance(names, tuple) else ():
            if "*" not in name and f"{kind}/{name}" not in loaded:
                detail = f"`{key}` names the {kind} {name}, which is not deployed"
                yield Diagnostic("choice-unused", override.subject, detail)
