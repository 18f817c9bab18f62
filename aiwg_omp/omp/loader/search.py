"""The folders that OMP searches for each kind, in the order that decides between equal names."""

import os
from typing import NamedTuple

from wcmatch import glob

from aiwg_omp.omp.kinds import AGENT, EXTENSION, RULE, SKILL
from aiwg_omp.omp.loader.items import PATTERNS
from aiwg_omp.omp.scope import Scope, ancestors
from aiwg_omp.omp.settings import Settings


class Place(NamedTuple):
    folder: str
    provider: str = "native"
    level: str = "project"
    commands: bool = False  # slash commands, which run in place of a prompt of the same name


def places(kind: str, start: str, user: Scope, settings: Settings) -> list[Place]:
    """For an OMP that starts in `start`. Those that can beat nothing of ours are left out."""
    above = [folder for folder in ancestors(start) if folder != user.base]
    own = Place(os.path.normpath(user.locate(user.folders[kind])), level="user")
    if kind == AGENT.name:
        return [*map(Place, _nearest(start, ".omp/agents")), own]
    if kind in (RULE.name, EXTENSION.name):
        return [Place(f"{start}/.omp/{kind}s"), own]

    shared = [(folder, name) for folder in above for name in (".agent", ".agents")]
    if kind == SKILL.name:
        custom = settings.listed("skills.customDirectories")
        return [
            *(Place(os.path.join(start, os.path.expanduser(each)), "custom") for each in custom),
            *(Place(f"{folder}/.omp/skills") for folder in above),
            own,
            *_claude_home("skills", user, settings),
            *(Place(f"{folder}/.claude/skills", "claude") for folder in above),
            *(Place(f"{folder}/{name}/skills", "agents") for folder, name in shared),
        ]
    commands = [
        Place(f"{start}/.omp/commands"),
        Place(user.locate(f"{user.home}/commands"), level="user"),
        *_claude_home("commands", user, settings),
        *(Place(f"{start}/.{tool}/commands", tool) for tool in ("claude", "codex", "opencode")),
        *(Place(f"{folder}/{name}/commands", "agents") for folder, name in shared),
        *(Place(user.locate(f"{n}/commands"), "agents", "user") for n in (".agent", ".agents")),
    ]
    return [*(p._replace(commands=True) for p in commands), own, Place(f"{start}/.omp/prompts")]


def files_in(place: Place, kind: str) -> list[str]:
    """In the order in which OMP reads them."""
    flat = place.commands and place.provider != "claude"
    flags = glob.GLOBSTAR | glob.CASE | (glob.DOTGLOB if kind == AGENT.name else 0)
    found = glob.glob(("*.md",) if flat else PATTERNS[kind], root_dir=place.folder, flags=flags)
    # Agents are sorted as in a dictionary: case aside, and `_` before other punctuation.
    found.sort(
        key=lambda n: (n.count(os.sep), n.lower().replace("_", "!") if kind == AGENT.name else n)
    )
    return [os.path.join(place.folder, name) for name in found]


def _nearest(folder: str, inner: str) -> list[str]:
    """This search does not stop at the git root."""
    while not os.path.isdir(f"{folder}/{inner}"):
        if folder == os.path.dirname(folder):
            return []
        folder = os.path.dirname(folder)
    return [f"{folder}/{inner}"]


def _claude_home(name: str, user: Scope, settings: Settings) -> list[Place]:
    """OMP reads Claude Code's user folder only when asked to."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR", "").strip()
    enabled = {"claude", "*", "all"} & set(settings.listed("enabledProviders"))
    if moved or enabled or settings.get(f"{name}.enableClaudeUser") is True:
        return [Place(os.path.join(moved or user.locate(".claude"), name), "claude", "user")]
    return []
