"""Resolve what a text refers to against the names that resources are deployed under. Pure."""

import posixpath
from collections.abc import Container
from typing import NamedTuple

from aiwg_omp.deploy.wanted.directory import Directory
from aiwg_omp.deploy.wanted.names import Names
from aiwg_omp.omp.kinds import AGENT, PROMPT, SKILL
from aiwg_omp.omp.names import BUNDLED_AGENTS
from aiwg_omp.render.job import References
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.facts import DELEGATION, QUALIFIED, RELATIVE_PATH, SLASH_COMMAND, Mentions

# The agents that Claude Code and OpenCode ship, and OMP's own that can do no more than they can.
BUILT_IN_AGENTS = {
    "general-purpose": "task",
    "general": "task",
    "explore": "scout",
    "plan": "scout",
}


class Resolved(NamedTuple):
    references: References
    dead: list[str]  # as they were typed


class Resolver(NamedTuple):
    directory: Directory
    names: Names
    labels: Container[str]  # of all that OMP will load: ours as deployed, and the operator's
    bundles: Container[str]  # the names of all bundles in the sources, chosen or not

    def resolve(self, card: Card, inner: str, mentions: Mentions) -> Resolved:
        """`inner` is the path of a support file in its skill, and empty for the main file."""
        references: list[tuple[str, str, str]] = []
        dead = []
        for form, typed in mentions:
            if form == RELATIVE_PATH:
                references += self._path(card, inner, typed)
                continue
            new, is_dead = self._name(card, form, typed)
            if new != typed:
                references.append((form, typed, new))
            if is_dead:
                dead.append(f"/{typed}" if form == SLASH_COMMAND else typed)
        return Resolved(tuple(references), list(dict.fromkeys(dead)))

    def _name(self, speaker: Card, form: str, typed: str) -> tuple[str, bool]:
        """What to write, and whether that leads to nothing."""
        meant = self.directory.meant(speaker, form, typed)
        own = [card for card in meant if card.owner is speaker.owner]
        qualifier, colon, _ = typed.partition(":")
        if form == SLASH_COMMAND and not colon:
            # It may be no command at all, so it changes only with the bundle's own prompt.
            prompts = [card for card in own if card.kind is PROMPT]
            return (prompts and self.names.of(prompts[0])) or typed, False
        if form == SLASH_COMMAND and qualifier == SKILL.name:  # OMP's own spelling
            return typed, False
        if form == QUALIFIED and qualifier.lower() not in self.bundles and not own:
            return typed, False

        is_agent = form in (AGENT.name, DELEGATION)
        if is_agent and not own and typed.lower() in BUILT_IN_AGENTS:
            return BUILT_IN_AGENTS[typed.lower()], False
        for card in own or meant:
            if name := self.names.of(card):
                is_skill_command = form == SLASH_COMMAND and card.kind is SKILL
                return f"skill:{name}" if is_skill_command else name, False
        is_loaded = f"{AGENT.name if is_agent else SKILL.name}/{typed}" in self.labels
        if own and is_loaded:
            # Its own is not deployed, and the bare name would start another bundle's in its place.
            return f"{speaker.owner.bundle.name}:{typed}", True
        return typed, not (is_loaded or (is_agent and typed in BUNDLED_AGENTS))

    def _path(self, speaker: Card, inner: str, typed: str) -> References:
        """Skills are deployed side by side, whatever folders lay between them in the source."""
        if speaker.kind is not SKILL:
            return ()
        start = posixpath.dirname(speaker.resource.file.path)
        path = posixpath.normpath(posixpath.join(start, posixpath.dirname(inner), typed))
        skill = self.directory.skill_holding(speaker.id.source, path)
        name = self.names.of(skill) if skill else ""
        if not skill or not name or skill.id == speaker.id:
            return ()
        rest = path.removeprefix(skill.folder or "") + ("/" if typed.endswith("/") else "")
        new = "../" * (inner.count("/") + 1) + name + rest
        is_alive = (SKILL.name, name, name)  # tells the render's check that `../NAME/` leads there
        if new == typed:
            return (is_alive,)
        return () if speaker.has_own_text else (is_alive, (RELATIVE_PATH, typed, new))
