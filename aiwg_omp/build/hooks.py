"""The hooks of one bundle and of its agents and skills, as the extension gets them."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aiwg_omp.bridge.hooks import Hook, NotCarried, parse_hooks
from aiwg_omp.build.names import Named
from aiwg_omp.build.places import ROOT_VARIABLE, Place, pointed_at_copy
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.model import Owner
from aiwg_omp.system.secrets import shaped_secrets


class BundleHooks(NamedTuple):
    hooks: list[Hook]
    headers: list[str]  # the agents and skills whose own hooks were read, as `kind/name`
    faults: list[Diagnostic]  # files that cannot be read
    diagnostics: list[Diagnostic]


def hooks_of(owner: Owner, place: Place, hooked: Sequence[Named], scope: Scope) -> BundleHooks:
    """`hooked` has the agents and skills with hooks in their headers."""
    found = BundleHooks(hooks=[], headers=[], faults=[], diagnostics=[])

    def read(
        path: str, file: str, text: str, subject: str, agent: str = "", skill: str = ""
    ) -> None:
        """Raises AiwgError."""
        parsed = parse_hooks(
            json.loads(text), path, bundle=owner.name, root=place.root, agent=agent, skill=skill
        )
        is_for_a_project = bool(agent or skill) or path.endswith("settings.json")
        for hook in parsed.hooks:
            must_follow = is_for_a_project and not place.in_place
            found.hooks.append(_pointed_at_copy(hook, owner) if must_follow else hook)
        found.diagnostics.extend(_not_carried(subject, file, parsed.not_carried))

    for path, text, fault, line in owner.bundle.hooks:
        try:
            if not fault:
                read(path, path, text, f"bundle {owner.name}")
        except AiwgError as error:
            fault = error.message.removeprefix(f"{path}: ")
        if fault:
            origin = f"{owner.source.location}/{path}"
            found.faults.append(Diagnostic("code-unreadable", origin, fault, (), path, line))
    for resource in hooked:
        is_skill = resource.card.kind is SKILL
        agent = "" if is_skill else resource.name
        skill = f"{scope.folders[SKILL.name]}/{resource.name}" if is_skill else ""
        file = resource.card.resource.file.path
        try:
            read(
                resource.card.origin, file, resource.card.facts.hooks, resource.label, agent, skill
            )
            found.headers.append(resource.label)
        except AiwgError as error:  # an agent is deployed without the tools that they guard
            detail = error.message.removeprefix(f"{resource.card.origin}: ")
            found.diagnostics.append(
                Diagnostic("hook-not-carried", resource.label, detail, file=file)
            )
    return found


def has_credential(hook: Hook) -> bool:
    """A hook from a header does not count, because that file has the same text."""
    text = "" if hook.agent or hook.skill else " ".join([hook.command, *(hook.args or ())])
    return any(True for _ in shaped_secrets(text))


def texts_of(hooks: Sequence[Hook], programs: Sequence[str]) -> list[str]:
    """All text that can name a file of the plugin."""
    commands = ['" "'.join([hook.command, *(hook.args or ())]) for hook in hooks]
    return [*commands, *(f"{ROOT_VARIABLE}/bin/{name}" for name in programs)]


def _pointed_at_copy(hook: Hook, owner: Owner) -> Hook:
    args = hook.args and tuple(pointed_at_copy(word, owner) for word in hook.args)
    return hook._replace(command=pointed_at_copy(hook.command, owner), args=args)


def _not_carried(subject: str, file: str, entries: Sequence[NotCarried]) -> Iterator[Diagnostic]:
    events: dict[str, list[str]] = {}
    for entry in entries:
        events.setdefault(entry.limit.value, []).append(entry.event)
    if events:
        parts = (f"{', '.join(dict.fromkeys(names))}: {why}" for why, names in events.items())
        yield Diagnostic(
            "hook-not-carried",
            subject,
            "; ".join(parts),
            tuple(each.event for each in entries),
            file,
        )
