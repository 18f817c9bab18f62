"""The operator's extensions that were written for AIWG's bridge.

With ours they fail to load, and OMP then runs without whatever they blocked.
"""

import os
import re
from collections.abc import Iterator

from aiwg_omp.bridge import BRIDGE_FILE
from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.deploy.migrate.scripts import imported_from, scripts_of
from aiwg_omp.deploy.ownership import WRITES
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope

_REGISTER, _DISPATCH = "registerAiwgHandler", "dispatchAiwgEvent"
_OTHER_NAME = re.compile(
    rf"\b{_REGISTER}\s*(?:\sas\s|:)\s*([\w$]+)|([\w$]+)\s*=\s*[\w$.]*{_REGISTER}\b(?!\s*\()"
)
# What follows the name in `f(`, `f<T>(`, `f?.(`, `bridge["f"](` and `f.call(null,`.
_BEFORE_ARGUMENTS = r"""(?:["'`]\])?\s*(?:(?:<[^()]*>|\?\.)?\(|\.(?:call|apply)\([^,()]*,)"""
# `pi`, an event and a third argument.
_NEW_ARGUMENTS = re.compile(r"""\s*[\w$.]+\s*,\s*(?:["'`]\w+["'`]|[\w$.]+)[\w\s]*,\s*[^\s)]""")
_HOW_TO_CHANGE = f"""\
nothing was written; change these lines, and run this command again before you start OMP
make each call inside the extension's default export, and give it that function's `pi`:
  export default function (pi) {{ {_REGISTER}(pi, "tool_call", handler); }}"""


def require_working_handlers(plan: Plan) -> None:
    path = f"{plan.scope.folders[EXTENSION.name]}/{BRIDGE_FILE}"
    bridge = next(
        (
            s
            for s in plan.steps
            if s.path == path and is_inherited((s.before or {}).get("source", ""))
        ),
        None,
    )
    if bridge is None or bridge.action not in WRITES or bridge.found is None:
        return
    scope = plan.scope
    scripts = _scripts_using(os.path.realpath(scope.locate(bridge.path)), scope)
    lines = [
        f"{_shown(location, scope)}:{line}: {change}"
        for location, text in sorted(scripts.items())
        for line, change in sorted(_changes(text))
    ]
    if lines:
        fault = "these extensions use AIWG's bridge, and with the new one they would block nothing"
        raise AiwgError("\n  ".join([fault, *lines]), _HOW_TO_CHANGE)


def _scripts_using(bridge: str, scope: Scope) -> dict[str, str]:
    """With all that they import, since one file may pass the bridge's functions on to another."""
    using: dict[str, str] = {}
    for script in scripts_of(scope):
        texts = imported_from(script, bridge)
        if bridge in texts:
            using |= texts
    using.pop(bridge, None)
    return using


def _changes(text: str) -> Iterator[tuple[int, str]]:
    """Each line that must change, and how."""
    names = {_REGISTER, *(first or second for first, second in _OTHER_NAME.findall(text))}
    calls = rf"(?<![\w$])({'|'.join(map(re.escape, names))})(?:{_BEFORE_ARGUMENTS})"
    for call in re.finditer(calls, text):
        if not _NEW_ARGUMENTS.match(text, call.end()):
            event = " ".join(text[call.end() :].partition(",")[0].split())[:40]
            change = f"{call[1]}({event}, ...) becomes {call[1]}(pi, {event}, ...)"
            yield _line_at(text, call.start()), change
    if use := re.search(rf"\b{_DISPATCH}\b", text):
        yield _line_at(text, use.start()), f"{_DISPATCH} is gone, since OMP calls each handler"


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _shown(location: str, scope: Scope) -> str:
    return scope.show(location.removeprefix(scope.base + os.sep).replace(os.sep, "/"))
