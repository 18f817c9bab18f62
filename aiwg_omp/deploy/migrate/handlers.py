"""The operator's extensions that were written for AIWG's bridge.

With ours they fail to load, and OMP then runs without whatever they blocked.
"""

import os
import re
from collections.abc import Iterator

from aiwg_omp.bridge import BRIDGE_FILE
from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.deploy.ownership import WRITES
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.omp.settings import load_settings, settings_files
from aiwg_omp.system.files import read_bytes

# The one rule: outside a comment line, the name is imported as it is, or called in the new form.
_OLD_USE = (
    r"(?m)^(?![ \t]*//).*?\b(?:dispatchAiwgEvent\b|registerAiwgHandler\b"
    r"""(?!\s*[,}]|\(\s*\w+\s*,\s*["'`]\w+["'`]\s*,))"""
)
_SCRIPT = r"\.[cm]?[jt]sx?\Z"
_HOW_TO_CHANGE = """\
nothing was written; change these lines, and run this command again before you start OMP
dispatchAiwgEvent is gone; write each other call like this, inside the default export:
  export default function (pi) { registerAiwgHandler(pi, "tool_call", handler); }"""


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
    lines = []
    for script in sorted(set(_scripts_of(scope)) - {scope.locate(path)}):
        text = read_bytes(script).decode(errors="replace")
        shown = scope.show(script.removeprefix(scope.base + os.sep).replace(os.sep, "/"))
        for use in re.finditer(_OLD_USE, text):
            line = text.count("\n", 0, use.end()) + 1
            lines.append(f"{shown}:{line}: {use[0].strip()[-60:]}")
    if lines:
        fault = "these extensions use AIWG's bridge, and with the new one they would block nothing"
        raise AiwgError("\n  ".join([fault, *lines]), _HOW_TO_CHANGE)


def _scripts_of(scope: Scope) -> Iterator[str]:
    """Those in its own folders of code, and those that the setting `extensions` lists."""
    project = scope.base if scope.is_project else os.getcwd()
    places = [scope.locate(f"{scope.home}/{name}") for name in ("extensions", "hooks", "tools")]
    for file in settings_files(user_scope(), project):
        listed = load_settings([file]).listed("extensions")
        places += [os.path.join(project, os.path.expanduser(each)) for each in listed]
    for place in places:
        inner = (
            os.path.join(folder, name)
            for folder, _, names in os.walk(place)
            for name in names
            if "node_modules" not in folder.removeprefix(place)
        )
        yield from (
            each for each in (place, *inner) if re.search(_SCRIPT, each) and os.path.isfile(each)
        )
