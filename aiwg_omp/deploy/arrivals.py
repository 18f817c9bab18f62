"""What a plan brings that was not there before: its cost, and what is worth saying of it."""

from collections import Counter
from typing import NamedTuple

from aiwg_omp.build.model import Deployed
from aiwg_omp.deploy.ownership import Action
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.diagnostics import Diagnostic, is_lasting
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL

COSTLY = 15_000  # tokens in every request; `add` asks before it adds more
MANY_FILES, MANY_MEGABYTES = 500, 5  # on a terminal, it also asks before it writes more
BUNDLES_LISTED = 20

# What to type in OMP, the easiest first. Rules and extensions work by themselves.
THINGS_TO_TRY = {
    PROMPT.name: "/{name}",
    SKILL.name: "/skill:{name}",
    AGENT.name: "Have the {name} agent look at this project",
    RULE.name: "Which rules apply here? Read rule://{name}",
}


class Arrivals(NamedTuple):
    resources: list[Deployed]  # without the kernel that every deployment has
    tokens: int
    files: int
    size: int  # in bytes

    @property
    def volume(self) -> str:
        return f"{self.files:,} files, {max(self.size / 1e6, 0.1):.1f} MB"

    @property
    def is_large(self) -> bool:
        return self.files > MANY_FILES or self.size > MANY_MEGABYTES * 1e6

    @property
    def tokens_by_bundle(self) -> Counter[str]:
        costs: Counter[str] = Counter()
        for each in self.resources:
            costs[each.bundle] += each.tokens
        return costs

    @property
    def thing_to_try(self) -> str:
        usable = [each for each in self.resources if each.kind in THINGS_TO_TRY]
        best = min(usable, key=_rank_to_try, default=None)
        return THINGS_TO_TRY[best.kind].format(name=best.name) if best else ""


class TooCostly(AiwgError):
    pass


def _rank_to_try(resource: Deployed) -> tuple[int, ...]:
    """A library's own help is the safest start, and then what has the library's name."""
    return (
        resource.comes_along,
        resource.own_name.rpartition("-")[2] != "help",
        resource.own_name != resource.bundle.rpartition("/")[2],
        resource.hidden,
        list(THINGS_TO_TRY).index(resource.kind),
    )


def arrivals_in(plan: Plan) -> Arrivals:
    created = {step.path for step in plan.steps if step.action == Action.CREATE}
    new = [each for each in plan.build.resources if each.path in created]
    chosen = [each for each in new if each.bundle in plan.build.bundles]
    sizes = [step.wanted.size for step in plan.steps if step.wanted and step.path in created]
    return Arrivals(chosen, sum(each.tokens for each in new), len(sizes), sum(sizes))


def require_fair_cost(plan: Plan) -> None:
    arrivals = arrivals_in(plan)
    if arrivals.tokens <= COSTLY:
        return
    costs = arrivals.tokens_by_bundle
    lines = [f"this would add about {arrivals.tokens:,} tokens to every request"]
    if arrivals.is_large:
        lines[0] += f", and write {arrivals.volume}"
    lines += [f"{tokens:>8,}  {name}" for name, tokens in costs.most_common(BUNDLES_LISTED)]
    if len(costs) > BUNDLES_LISTED:
        lines.append(f"{'':>8}  and {len(costs) - BUNDLES_LISTED} smaller bundles")
    if len(costs) > 1:
        advice = "name the bundles that you want after the source"
    else:
        advice = "choose resources with --only"
    raise TooCostly(
        "\n".join(lines),
        f"nothing was written; {advice}, or pass --yes",
        tokens=arrivals.tokens,
        tokensByBundle=dict(costs.most_common()),
    )


def require_fair_size(plan: Plan) -> None:
    if (arrivals := arrivals_in(plan)).is_large:
        raise TooCostly(
            f"this would write {arrivals.volume}",
            "nothing was written; name fewer bundles, choose resources with --only, or pass --yes",
        )


def news_in(plan: Plan) -> tuple[Diagnostic, ...]:
    """What concerns this run's changes. The rest was said when it was deployed."""
    changed = {step.path for step in plan.steps if step.changes}
    unchanged = {each.label for each in plan.build.resources if each.path not in changed}
    # A bundle's diagnostics are news when something of the bundle changes.
    quiet_bundles = set(plan.build.bundles).difference(
        (step.after or step.before or {}).get("bundle") for step in plan.steps if step.changes
    )
    unchanged |= {f"bundle {name}" for name in quiet_bundles if plan.config is None}
    is_idle = plan.idle  # it goes through every step
    return tuple(
        each
        for each in plan.diagnostics
        if is_lasting(each) or (not is_idle and each.subject not in unchanged)
    )
