"""What OMP makes of one resource file: its name, whether it is dropped, and what the model sees."""

import os
from typing import NamedTuple

from wcmatch import glob

from aiwg_omp.omp.cost import agent_listing, rule_listing, skill_listing
from aiwg_omp.omp.kinds import AGENT, EXTENSION, KINDS, RULE, SKILL
from aiwg_omp.omp.loader.frontmatter import Parsed, parse_frontmatter
from aiwg_omp.omp.loader.ignores import glob_matches
from aiwg_omp.omp.loader.imports import read_text
from aiwg_omp.omp.names import RESERVED_AGENTS


class Item(NamedTuple):
    kind: str
    location: str
    name: str
    text: str
    parsed: Parsed

    @property
    def switched_off(self) -> bool:
        return self.kind in (RULE.name, SKILL.name) and self.parsed.fields.get("enabled") is False

    @property
    def always_on(self) -> bool:
        return self.parsed.fields.get("alwaysApply") is True

    @property
    def triggered(self) -> bool:
        """Such a rule is injected when the model's output matches, and not before."""
        keys = ("condition", "ttsr_trigger", "ttsrTrigger", "astCondition")
        return self.kind == RULE.name and any(map(self.parsed.items, keys))

    @property
    def for_main_session(self) -> bool:
        agents = self.parsed.items("agents") if self.kind == RULE.name else []
        return not agents or any(glob_matches("main", name.lower()) for name in agents)

    @property
    def has_every_tool(self) -> bool:
        return self.parsed.fields.get("tools") != [] and not self.parsed.items("tools")


def files_in(folder: str, kind: str) -> list[str]:
    found = glob.glob(KINDS[kind].patterns, root_dir=folder, flags=glob.GLOBSTAR | glob.CASE)
    return [os.path.join(folder, name) for name in sorted(found)]


def read_item(kind: str, location: str) -> Item:
    text = read_text(location) or ""
    # Only the loader of agents trips over a byte order mark.
    visible = text if kind == AGENT.name else text.removeprefix("\ufeff")
    parsed = Parsed({}, None, text) if kind == EXTENSION.name else parse_frontmatter(visible)
    name = os.path.splitext(os.path.basename(location))[0]
    folder = os.path.basename(os.path.dirname(location))
    if kind == AGENT.name:
        name = parsed.text("name")
    elif kind == SKILL.name:
        name = parsed.text("name").strip() or folder
    elif kind == EXTENSION.name and name == "index":
        name = folder
    return Item(kind, location, name, text, parsed)


def why_dropped(item: Item, *, native: bool) -> str:
    """Empty if OMP accepts the file. `native` folders are OMP's own, where skills need more."""
    parsed, described = item.parsed, item.parsed.text("description")
    if not item.text:
        return "empty or unreadable"
    if item.kind == AGENT.name and item.text.startswith("\ufeff"):
        return "starts with a byte order mark"
    if item.kind == AGENT.name and item.name.strip().lower() in RESERVED_AGENTS:
        return f"OMP reserves the name {item.name}"
    lacks = ""
    if item.kind == AGENT.name:
        lacks = "`name`" if not item.name else "" if described else "`description`"
    elif item.kind == SKILL.name and native and not parsed.fields.get("description"):
        lacks = "`description`"
    elif item.kind == RULE.name and not parsed.body:
        return "no text below the header"
    elif item.kind == RULE.name and not (described or item.always_on or item.triggered):
        lacks = "`description` or `alwaysApply: true`"
    if lacks and parsed.header is None:
        return "no header that opens with --- on line 1 and closes"
    return lacks and f"no usable {lacks}"


def in_every_request(item: Item) -> str:
    """The text that an accepted item adds to each request of the main session."""
    parsed, description = item.parsed, item.parsed.text("description")
    if item.kind == AGENT.name:
        return agent_listing(item.name, description, parsed.items("tools"), parsed.items("model"))
    if item.kind == SKILL.name:
        hidden = any(parsed.fields.get(key) is True for key in ("hide", "disableModelInvocation"))
        return "" if hidden else skill_listing(item.name, description)
    if item.kind != RULE.name or item.triggered or not item.for_main_session:
        return ""
    if item.always_on:
        return f"{parsed.body}\n"
    return rule_listing(item.name, parsed.items("globs"), description)
