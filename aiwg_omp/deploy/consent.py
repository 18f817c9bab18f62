"""What the operator must be asked about code, and what still runs without a yes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from aiwg_omp.bridge import hooks_path
from aiwg_omp.build.model import Offer
from aiwg_omp.config.code_kinds import EXTENSIONS, SERVERS
from aiwg_omp.config.model import Config, location_of
from aiwg_omp.deploy.ownership import Action, Step
from aiwg_omp.deploy.plan import CodeChange, Plan
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, EXTENSION
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import has_diagnostic, owner_of
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.system.files import cache_folder, read_if_present, replace_user_file, short_key


def new_offers(plan: Plan, stored: Config | None) -> tuple[Offer, ...]:
    """Those of a bundle that has just arrived, or whose pin has moved."""
    build = plan.build
    if not build.code.offers:
        return ()
    before = {location_of(choice): choice for choice in stored.sources} if stored else {}
    arriving = {each.bundle for each in build.resources}
    arriving -= set(map(owner_of, plan.survey.receipts.values()))

    def is_new(offer: Offer) -> bool:
        old, new = before.get(offer.source), build.suppliers[offer.bundle].choice
        if offer.bundle in arriving or old is None or old.commit != new.commit:
            return True
        return offer.bundle.rpartition("/")[2] in set(new.bundles) - set(old.bundles)

    return tuple(filter(is_new, build.code.offers))


def code_to_accept(plan: Plan, stored: Config | None) -> tuple[CodeChange, ...]:
    """What differs because a pin moves."""
    now = {location_of(choice): choice for choice in plan.build.config.sources}
    changes: list[CodeChange] = []
    for old in stored.sources if stored else ():
        new = now.get(location_of(old))
        # A pin that was typed in has another check, or none.
        if new and new.commit and (old.commit, old.pin_check) != (new.commit, new.pin_check):
            from aiwg_omp.deploy.moved_pins import changes_of  # it parses, and pins rarely move

            changes += changes_of(old, new, plan)
    return tuple(changes)


def code_diagnostics(plan: Plan) -> Iterator[Diagnostic]:
    """What is wrong once the steps are carried out."""
    scope, extension = plan.scope, hooks_path(plan.scope)
    kept = [step for step in plan.steps if step.action == Action.KEEP]
    guarded = {hook.agent for hook in plan.build.code.hooks}
    for step in (each for each in kept if each.path == extension):
        guarded = set()
        code = "hooks-not-in-force" if step.wanted else "hooks-still-on"
        yield Diagnostic(code, scope.show(step.path), step.reason)
    for step in plan.steps:
        if (
            step.after
            and "diagnostics" in step.after
            and has_diagnostic(step.after, "tool-guarded")
        ):
            name = step.path.rpartition("/")[2].removesuffix(AGENT.main_file)
            if name not in guarded:
                yield Diagnostic("agent-unguarded", scope.show(step.path), step.reason)
    for step in kept:
        if not step.wanted and _runs_without_consent(step, plan):
            yield Diagnostic("code-still-on", scope.show(step.path))


def _runs_without_consent(step: Step, plan: Plan) -> bool:
    """A server or an extension stays on when its consent is taken back, if it was edited."""
    bundle = owner_of(step.before or {})
    if bundle not in plan.build.suppliers:
        return False
    if server_name(plan.scope, step.path) is not None:
        entry = json.loads(plan.observer.content(step.path) or b"{}")
        kind, is_on = SERVERS, isinstance(entry, dict) and entry.get("enabled") is not False
    else:
        kind, is_on = EXTENSIONS, step.path.startswith(f"{plan.scope.folders[EXTENSION.name]}/")
    return is_on and not kind.is_allowed(plan.build.suppliers[bundle].choice, bundle)


def shown_commit(scope: Scope, source: str) -> str:
    """The one whose changed code the operator last saw, so that `--accept-code` means that one."""
    return (read_if_present(_location(scope, source)) or b"").decode(errors="replace")


def remember_shown(scope: Scope, source: str, commit: str) -> None:
    replace_user_file(_location(scope, source), commit.encode())


def forget_shown(scope: Scope, source: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_location(scope, source))


def _location(scope: Scope, source: str) -> str:
    key = short_key(f"{scope.locate(scope.home)}\n{source}")
    return os.path.join(cache_folder(), "shown-code", key)
