"""Will the deployed hooks and servers start, here and in a clone? Nothing is run to find out."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from aiwg_omp.bridge import hooks_path
from aiwg_omp.bridge.hooks import Hook, hooks_in
from aiwg_omp.config.location import config_path
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import HAS_MODES
from aiwg_omp.deploy.state import Survey
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import Receipt, owner_of
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.git import GitFailed, run_git

# The shell has these itself, so they need not be on PATH.
_SHELL_WORDS = frozenset(
    {"if", "for", "while", "until", "case", "cd", "exec", "exit", "export", "source", "set"}
    | {"command", "eval", "read", "type", "trap", "unset", "time", "declare", "function"}
)


def deployed_servers(survey: Survey) -> dict[str, dict[str, Any]]:
    """Each entry as it stands in `mcp.json`, by the path of its receipt."""
    observer, servers = Observer(survey), {}
    for path in survey.receipts:
        if server_name(survey.scope, path):
            with suppress(AiwgError):  # a damaged file has its own finding
                servers[path] = json.loads(observer.content(path) or "null")
    return {path: entry for path, entry in servers.items() if isinstance(entry, dict)}


def check_plugins(survey: Survey, servers: Mapping[str, dict[str, Any]]) -> Iterator[Finding]:
    scope = survey.scope
    files = {p: r for p, r in survey.receipts.items() if p.startswith(f"{scope.plugin_files}/")}
    if hooks_path(scope) in survey.receipts:
        for hook in hooks_in(Observer(survey).content(hooks_path(scope)) or b""):
            yield from _unstartable(_program_of(hook, scope), f"a hook of {hook.bundle}", scope)
    for path, entry in servers.items():
        if owner_of(survey.receipts[path]) and "cwd" not in entry:
            program = str(entry.get("command", "")).replace("${HOME}", os.path.expanduser("~"))
            yield from _unstartable(program, f"the server {server_name(scope, path)}", scope)
    yield from _check_files(files, scope)
    if files and scope.is_project:
        yield from _left_out_of_clones(scope)


def _program_of(hook: Hook, scope: Scope) -> str:
    """Empty if only a shell could tell."""
    try:
        program = hook.command if hook.args is not None else shlex.split(hook.command)[0]
    except (ValueError, IndexError):
        return ""
    root = scope.locate(hook.root)
    if os.path.isfile(os.path.join(root, "bin", program)) or program in _SHELL_WORDS:
        return ""
    program = re.sub(r"\$\{?CLAUDE_PLUGIN_ROOT\}?", lambda _: hook.root, program)
    return re.sub(r"\$\{?CLAUDE_PROJECT_DIR\}?", "." if scope.is_project else "$", program)


def _unstartable(program: str, user: str, scope: Scope) -> Iterator[Finding]:
    if not re.fullmatch(r"[\w./ +-]*\w", program):
        return
    if "/" not in program:
        if not shutil.which(program):
            yield Finding("program-missing", program, f"for {user}")
    elif not os.path.isfile(scope.locate(program)):
        yield Finding("program-missing", program, f"for {user}")
    elif not os.access(scope.locate(program), os.X_OK):
        yield Finding("not-executable", scope.show(os.path.normpath(program)))


def _check_files(files: Mapping[str, Receipt], scope: Scope) -> Iterator[Finding]:
    for path, receipt in files.items():
        location = scope.locate(path)
        if not os.path.isfile(location):
            continue
        if HAS_MODES and receipt.get("executable") and not os.access(location, os.X_OK):
            yield Finding("not-executable", scope.show(path))
        folder, name = os.path.split(location)
        if name == "package.json" and not os.path.isdir(os.path.join(folder, "node_modules")):
            with suppress(ValueError, AttributeError, TypeError):
                if packages := json.loads(read_bytes(location)).get("dependencies"):
                    yield Finding("packages-missing", scope.show(path), ", ".join(packages))


def _left_out_of_clones(scope: Scope) -> Iterator[Finding]:
    """Rules such as `lib/` and `bin/` catch a plugin's folders too."""
    options = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
    paths = (scope.plugin_files, config_path(scope))
    try:
        listed = run_git("-C", scope.base, *options, *paths, settings={"core.fsmonitor": "false"})
    except (GitFailed, AiwgError):  # no repository, or no git
        return
    ignored = os.fsdecode(listed).split("\0")[:-1]
    if config_path(scope) not in ignored:  # otherwise the deployment is not meant to be committed
        made_here = re.compile(r"/(node_modules|__pycache__|\.venv)/")
        yield from (Finding("not-in-git", path) for path in ignored if not made_here.search(path))
