"""The settings of OMP that something new needs. We never write them, so we say which."""

import json
from collections.abc import Iterator, Sequence

from aiwg_omp.deploy.ownership import WRITES, Step
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT
from aiwg_omp.omp.scope import Scope, user_scope
from aiwg_omp.omp.servers import BROWSER_SETTING, is_browser_server
from aiwg_omp.receipts.paths import server_name

DEPTH_SETTING = "task.maxRecursionDepth"


def needed_settings(steps: Sequence[Step], scope: Scope) -> Iterator[Diagnostic]:
    agents, servers = [], []
    for step in steps:
        if step.action not in WRITES or step.wanted is None:
            continue
        folder, _, file = step.path.rpartition("/")
        if (name := server_name(scope, step.path)) is not None:
            if is_browser_server(name, json.loads(step.wanted.content())):
                servers.append(f"server {name}")
        elif folder == scope.folders[AGENT.name]:
            header = step.wanted.content().partition(b"\n---\n")[0]
            if b"\nspawns: " in header:
                agents.append(f"{AGENT.name}/{file.removesuffix(AGENT.main_file)}")
    if not agents and not servers:
        return
    from aiwg_omp.omp.settings import load_settings, settings_files  # few plans get here

    settings = load_settings(settings_files(user_scope(), scope.base, major=19), major=19)
    # OMP 19 lets a subagent start another only from a depth of 2 on. Below 0 there is no limit.
    if settings.get(DEPTH_SETTING) in (None, 0, 1):
        yield from (Diagnostic("setting-needed", each, f"{DEPTH_SETTING}: 2") for each in agents)
    if settings.get(BROWSER_SETTING) is not False:
        for each in servers:
            yield Diagnostic("setting-needed", each, f"{BROWSER_SETTING}: false")
