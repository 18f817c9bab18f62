"""Give each resource the header values that `overrides` in the config sets for it. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.build.jobs import Work
from aiwg_omp.build.override_values import typed_values
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import CONFIG_FILE, Config
from aiwg_omp.deploy.state import Survey
from aiwg_omp.deploy.wanted.recorded import label_at
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import near_names
from aiwg_omp.omp.header_keys import HEADER_KEYS
from aiwg_omp.omp.kinds import AGENT, SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS
from aiwg_omp.render.job import HeaderValue
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.patterns import cards_matching, matches, matches_prefixed, parse_pattern

# The keys that name other resources, each with the kind that it names.
NAMING_KEYS = {"spawns": AGENT.name, "autoloadSkills": SKILL.name, "skills": SKILL.name}


class Override(NamedTuple):
    pattern: str
    values: Mapping[str, HeaderValue]

    @property
    def subject(self) -> str:
        return f"overrides: {self.pattern}"

    def applies_to(self, work: Work) -> bool:
        """A resource also answers to the name that it is deployed under."""
        pattern = parse_pattern(self.pattern)
        if pattern.name == work.name.lower():
            return matches(f"{pattern.bundle}/{pattern.kind}/*", work.card)
        if self.values.get("name") == work.name and matches_prefixed(self.pattern, work.card):
            return True
        return matches(self.pattern, work.card)


def with_overrides(
    work: list[Work], config: Config, offered: Sequence[Card], survey: Survey
) -> tuple[list[Work], list[Diagnostic]]:
    """Also reports each override that has no effect. Raises AiwgError for one that is wrong."""
    if not config.overrides:
        return work, []
    where = f"{survey.scope.show(config_path(survey.scope))}: overrides"
    overrides = [
        Override(pattern, typed_values(pattern, settings, where))
        for pattern, settings in config.overrides.items()
    ]
    labels = [f"{each.card.id.kind}/{each.name}" for each in work]
    loaded = {*labels, *(f"{AGENT.name}/{name}" for name in BUNDLED_AGENTS)}
    loaded.update(label_at(path, survey.scope) for path in survey.disk.keys() - survey.paths)
    diagnostics = [
        diagnostic
        for override in overrides
        for diagnostic in (*_unused(override, work, offered, labels), *_dead(override, loaded))
    ]
    overrides.sort(key=_exactness)
    return [_overridden(each, overrides) for each in work], diagnostics


def has_its_name_back(card: Card, config: Config) -> bool:
    """`name` lets an agent replace the one of OMP's that it shares its name with."""
    for pattern, settings in config.overrides.items():
        name = typed_values(pattern, settings, f"{CONFIG_FILE}: overrides").get("name")
        if name == card.id.name and (matches(pattern, card) or matches_prefixed(pattern, card)):
            return True
    return False


def _exactness(override: Override) -> tuple[bool, bool]:
    """A full name outranks a glob, wherever it stands. Among equals, the later one wins."""
    pattern = parse_pattern(override.pattern)
    return pattern.is_exact, pattern.bundle != "*"


def _overridden(work: Work, overrides: Sequence[Override]) -> Work:
    values = {
        key: value
        for override in overrides
        if override.applies_to(work)
        for key, value in override.values.items()
        if key in HEADER_KEYS.get(work.card.id.kind, ()) and key != "name"
    }
    main, *support = work.parts
    if not values or main.job is None:
        return work
    hidden = bool(values.get("hide", main.job.hidden))
    job = main.job._replace(overrides=tuple(sorted(values.items())), hidden=hidden)
    # A rule's digest must follow it, or turning the rule off would leave the digest on.
    support = [
        part._replace(job=part.job._replace(overrides=job.overrides))
        if part.job and part.job.core_part
        else part
        for part in support
    ]
    return work._replace(parts=[main._replace(job=job), *support])


def _unused(
    override: Override, work: Sequence[Work], offered: Sequence[Card], labels: list[str]
) -> Iterator[Diagnostic]:
    kinds = {each.card.id.kind for each in work if override.applies_to(each)}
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
