"""Settle which resource gets each name, before anything is written. Pure."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from aiwg_omp.config.model import Config
from aiwg_omp.deploy.found.observe import fold
from aiwg_omp.deploy.wanted.bundles import Selected
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.render.cached import Rendered
from aiwg_omp.sources.model import Resource


class Candidate(NamedTuple):
    selected: Selected
    resource: Resource
    rendered: Rendered
    new_name: str = ""  # where it cannot have its own

    @property
    def label(self) -> str:
        return f"{self.resource.kind}/{self.rendered.name}"

    @property
    def origin(self) -> str:
        return f"{self.selected.source.location.rstrip('/')}/{self.resource.file.path}"


class ClashError(AiwgError):
    """`fixes` holds, by what they do, options that each settle every clash."""

    def __init__(self, message: str, fixes: Mapping[str, list[str]]) -> None:
        options = " or ".join(" ".join(words) for words in list(fixes.values())[:2])
        super().__init__(message, f"nothing was written; run `aiwg deploy omp` with {options}")
        self.fixes = fixes


class Settled(NamedTuple):
    candidates: list[Candidate]
    plain_names: dict[str, str]
    diagnostics: list[Diagnostic]


def settle_names(
    candidates: Sequence[Candidate],
    config: Config,
    fingerprint: Callable[[Candidate], object],
    deployed_from: Callable[[Candidate], bool],
) -> Settled:
    """Candidates with equal fingerprints have identical content."""
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(fold(candidate.label), []).append(candidate)
    taken = set(groups)
    settled, clashes = Settled([], {}, []), []

    for label, group in groups.items():
        if len(group) == 1:
            settled.candidates.append(group[0])
            continue
        group.sort(key=lambda candidate: _rank(candidate, label, config, deployed_from))
        distinct: dict[object, Candidate] = {}
        for candidate in group:
            distinct.setdefault(fingerprint(candidate), candidate)
        winner, *others = distinct.values()
        settled.candidates.append(winner)
        asked = [other for other in distinct.values() if other.selected.asked]
        for other in others:
            contested = other.selected.asked and len(asked) > 1 and not other.rendered.fault
            if config.on_collision == "prefix" or not contested:
                name = next(
                    n for n in _prefixed(other, winner) if _claim(taken, other.resource.kind, n)
                )
                settled.candidates.append(other._replace(new_name=name))
                settled.plain_names[label] = winner.resource.bundle
                detail = f"{winner.resource.bundle} keeps {winner.rendered.name}"
                subject = f"{other.resource.kind}/{name}"
                settled.diagnostics.append(Diagnostic("prefixed", subject, detail))
            elif _preference(winner, config) < _preference(other, config):
                detail = f"{other.resource.bundle} yields to {winner.resource.bundle}"
                settled.diagnostics.append(Diagnostic("outranked", other.label, detail))
            elif asked not in clashes:
                clashes.append(asked)
    if clashes:
        raise _clash_error(clashes)
    return settled


def _preference(candidate: Candidate, config: Config) -> int:
    bundle = candidate.selected.bundle
    if (place := bundle.place_in(config.prefer)) < len(config.prefer):
        return place
    return len(config.prefer) + (candidate.rendered.name not in bundle.overrides)


def _rank(
    candidate: Candidate, label: str, config: Config, deployed_from: Callable[[Candidate], bool]
) -> tuple[object, ...]:
    return (
        _preference(candidate, config),
        config.plain_names.get(label) != candidate.resource.bundle,
        not deployed_from(candidate),
        candidate.selected.bundle.role != "framework",
        not candidate.selected.asked,
        candidate.resource.bundle,
        candidate.resource.file.path,
    )


def _prefixed(candidate: Candidate, winner: Candidate) -> Iterator[str]:
    """Within one bundle, it is the folder that tells namesakes apart."""
    bundle, name = candidate.resource.bundle, candidate.rendered.name
    theirs = {name, *winner.resource.file.path.lower().split("/")}
    folders = [f for f in candidate.resource.file.path.lower().split("/")[:-1] if f not in theirs]
    if candidate.selected is winner.selected and folders and folders[-1].replace("-", "").isalnum():
        yield f"{bundle}-{folders[-1]}-{name}"
    yield f"{bundle}-{name}"
    yield from (f"{bundle}-{name}-{number}" for number in count(2))


def _claim(taken: set[str], kind: str, name: str) -> bool:
    label = fold(f"{kind}/{name}")
    is_free = label not in taken
    taken.add(label)
    return is_free


def _clash_error(clashes: Sequence[Sequence[Candidate]]) -> ClashError:
    lines = [f"{len(clashes)} name{'s' * (len(clashes) > 1)} would be deployed more than once"]
    for clash in clashes:
        lines.append(f"  {clash[0].label}")
        lines += [f"    {each.resource.bundle}: {each.origin}" for each in clash]

    fixes = {"deploy all, the others as <bundle>-<name>": ["--on-collision", "prefix"]}
    # The other two fixes go by bundle, so they cannot tell namesakes within one apart.
    if all(len({each.resource.bundle for each in clash}) == len(clash) for clash in clashes):
        winners = dict.fromkeys(clash[0].resource.bundle for clash in clashes)
        fixes["let these bundles win"] = [word for name in winners for word in ("--prefer", name)]
        losers = [f"{c.resource.bundle}/{c.label}" for clash in clashes for c in clash[1:]]
        fixes["leave these out"] = [word for name in losers for word in ("--exclude", name)]
    return ClashError("\n".join(lines), fixes)
