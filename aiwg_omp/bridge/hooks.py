"""Claude Code's command hooks as records, and the extension that runs them in OMP."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from types import MappingProxyType
from typing import NamedTuple

from aiwg_omp.bridge import joined_modules
from aiwg_omp.errors import AiwgError
from aiwg_omp.system.templates import render_template

TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
AGENT_EVENTS = (*TOOL_EVENTS, "SubagentStop")
EVENTS = (*AGENT_EVENTS, "SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
# How long OMP waits for one handler of an extension.
MAX_SECONDS = 30
MAX_SECONDS_AT_EXIT = 2
HANDLER_SECONDS: float = MAX_SECONDS - 2
# For the hooks that decide whether something happens, several handlers wait in turn.
DECIDING_EVENTS = ("PreToolUse", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact")
MAX_SECONDS_TO_DECIDE = 600
_LONGEST = {
    "SessionEnd": MAX_SECONDS_AT_EXIT,
    **dict.fromkeys(DECIDING_EVENTS, MAX_SECONDS_TO_DECIDE),
}
# Over RPC, a blocked prompt has no `agent_end`. A notice that starts like this is its only end.
PROMPT_BLOCKED = "AIWG hooks: the prompt was blocked: "


class Hook(NamedTuple):
    event: str
    command: str
    bundle: str
    root: str  # the plugin's folder, relative to the project, or to the home folder in user scope
    matcher: str = ""
    args: tuple[str, ...] | None = None  # with these, the command runs without a shell
    timeout: float | None = None  # in seconds
    condition: str = ""  # Claude's `if`, such as `Bash(git *)`
    background: bool = False  # Claude's `async`
    agent: str = ""  # the deployed name of the one agent that it guards
    skill: str = ""  # the folder of the skill whose use switches it on, as `root` is given
    once: bool = False  # a skill's hook that ends with its first success


class Limit(Enum):
    """Why a hook does not work as it does in Claude Code. The value is the text for the user."""

    EVENT = "does not run, because this event is not carried to OMP"
    AGENT_EVENT = "does not run, because an agent has no such event"
    TYPE = "does not run, because only hooks of type `command` do"
    SHELL = "does not run, because it needs another shell than bash"
    OPTION = "does not run, because it needs a plugin option"
    CONDITION = "does not run, because `if` applies only to tool events"
    TIMEOUT = "is given up before its timeout, because OMP does not wait that long"
    REWAKE = "runs in the background, but cannot wake an idle agent"


class NotCarried(NamedTuple):
    event: str
    matcher: str
    limit: Limit

    @property
    def still_runs(self) -> bool:
        return self.limit in (Limit.TIMEOUT, Limit.REWAKE)


class ParsedHooks(NamedTuple):
    hooks: tuple[Hook, ...]
    not_carried: tuple[NotCarried, ...]


class Names(NamedTuple):
    """What hooks call things, and what they are deployed as."""

    agents: Mapping[str, str] = MappingProxyType({})  # {"plugin:reviewer": "plugin-reviewer"}
    servers: Mapping[str, str] = MappingProxyType({})  # {"mcp__plugin_p_db__": key in mcp.json}


NO_NAMES = Names()


def parse_hooks(
    section: object, where: str, *, bundle: str, root: str, agent: str = "", skill: str = ""
) -> ParsedHooks:
    """Read the `hooks` object of the hooks.json, manifest, settings or header at `where`."""
    hooks = []
    not_carried = []
    for event, matcher, handler in _handlers(section, where):
        # In an agent's header, `Stop` is the end of that agent.
        own_event = "SubagentStop" if agent and event == "Stop" else event
        if limit := _why_it_cannot_run(own_event, handler, agent):
            not_carried.append(NotCarried(event, matcher, limit))
            continue
        hook = _with_handler(
            Hook(own_event, "", bundle, root, matcher, agent=agent, skill=skill), handler, where
        )
        hooks.append(hook)
        longest = _LONGEST.get(event, MAX_SECONDS)
        if handler.get("asyncRewake"):
            not_carried.append(NotCarried(event, matcher, Limit.REWAKE))
        elif hook.timeout and hook.timeout > longest and not hook.background:
            not_carried.append(NotCarried(event, matcher, Limit.TIMEOUT))
    return ParsedHooks(tuple(dict.fromkeys(hooks)), tuple(not_carried))


def render_hooks(
    hooks: Iterable[Hook], scope_name: str, names: Names = NO_NAMES, other_roots: Iterable[str] = ()
) -> bytes:
    """The whole extension. A source's text enters it only as JSON.

    The `bin/` of each hook's plugin joins PATH. `other_roots` adds plugins that have no hook.
    """
    unique = list(dict.fromkeys(hooks))
    return render_template(
        "aiwg-hooks.ts",
        scope=scope_name,
        hooks=[hook._asdict() for hook in unique],
        roots=sorted({*other_roots, *(hook.root for hook in unique)}),
        agents=dict(names.agents),
        servers=dict(names.servers),
        prompt_blocked=PROMPT_BLOCKED,
        handler_seconds=HANDLER_SECONDS,
        longest_seconds=MAX_SECONDS_TO_DECIDE,
        literal=json.dumps,
        modules=joined_modules("calls", "hook_runner"),
    ).encode()


def hooks_in(extension: bytes) -> list[Hook]:
    """The hooks that `render_hooks` wrote into an extension. An edited line is passed over."""
    hooks = []
    for line in re.findall(rb'(?m)^ +(\{"event": .*\}),\r?$', extension):
        with suppress(ValueError, TypeError):
            hook = Hook(**json.loads(line))
            hooks.append(hook._replace(args=None if hook.args is None else tuple(hook.args)))
    return hooks


def _handlers(section: object, where: str) -> Iterator[tuple[str, str, Mapping[str, object]]]:
    """Each handler, with its event and matcher."""
    if not section:
        return
    if not isinstance(section, Mapping):
        raise _malformed(where, "hooks", "a mapping of events")
    for event, groups in section.items():
        for group in _mappings(groups or [], where, f"hooks.{event}"):
            matcher = group.get("matcher") or ""
            if not isinstance(matcher, str):
                raise _malformed(where, f"hooks.{event}.matcher", "text")
            for handler in _mappings(group.get("hooks"), where, f"hooks.{event}.hooks"):
                yield str(event), matcher, handler


def _mappings(value: object, where: str, key: str) -> list[Mapping[str, object]]:
    if not isinstance(value, list) or not all(isinstance(item, Mapping) for item in value):
        raise _malformed(where, key, "a list of mappings")
    return value


def _why_it_cannot_run(event: str, handler: Mapping[str, object], agent: str) -> Limit | None:
    if event not in EVENTS:
        return Limit.EVENT
    if agent and event not in AGENT_EVENTS:
        return Limit.AGENT_EVENT
    if handler.get("type", "command") != "command":
        return Limit.TYPE
    if handler.get("shell", "bash") != "bash":
        return Limit.SHELL
    if "${user_config." in str([handler.get("command"), handler.get("args")]):
        return Limit.OPTION
    if handler.get("if") and event not in TOOL_EVENTS:
        return Limit.CONDITION
    return None


def _with_handler(hook: Hook, handler: Mapping[str, object], where: str) -> Hook:
    key = f"hooks.{hook.event}.hooks"
    command, args, timeout = handler.get("command"), handler.get("args"), handler.get("timeout")
    condition = handler.get("if") or ""
    if not isinstance(command, str) or not command.strip():
        raise _malformed(where, f"{key}.command", "a command")
    if args is not None and not isinstance(args, list):
        raise _malformed(where, f"{key}.args", "a list")
    if isinstance(timeout, str) and re.fullmatch(r"\s*[0-9]{1,9}(\.[0-9]+)?\s*", timeout):
        timeout = float(timeout)
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise _malformed(where, f"{key}.timeout", "a number of seconds")
    if not isinstance(condition, str):
        raise _malformed(where, f"{key}.if", "one rule, such as Bash(git *)")
    return hook._replace(
        command=str(command),
        args=None if args is None else tuple(map(str, args)),
        timeout=None if timeout is None else float(timeout),
        condition=str(condition),
        background=bool(handler.get("async") or handler.get("asyncRewake")),
        once=bool(hook.skill) and handler.get("once") in (True, "true"),
    )


def _malformed(where: str, key: str, expected: str) -> AiwgError:
    return AiwgError(
        f"{where}: {key}: expected {expected}",
        'write it like {"Stop": [{"hooks": [{"type": "command", "command": "./check.sh"}]}]}',
    )


def describe_hook(hook: Hook) -> str:
    """One line with all that decides what runs, and when."""
    when = [hook.event]
    if hook.matcher:
        when.append(f"on {hook.matcher}")
    if hook.condition:
        when.append(f"if {hook.condition}")
    if hook.agent:
        when.append(f"in the agent {hook.agent}")
    if hook.skill:
        when.append(f"after the skill {hook.skill.rpartition('/')[2]} is used")
    if hook.once:
        when.append("until its first success")
    if hook.background:
        when.append("in the background")
    if hook.timeout:
        when.append(f"for at most {hook.timeout:g} s")
    command = hook.command if hook.args is None else shlex.join([hook.command, *hook.args])
    return f"{' '.join(when)}: {command}"
