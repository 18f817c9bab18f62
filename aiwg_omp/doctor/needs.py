"""What is deployed, and does nothing under OMP's present settings."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from aiwg_omp.deploy.entries.paths import server_name
from aiwg_omp.deploy.needed_settings import DEPTH_SETTING
from aiwg_omp.doctor.environment import Environment
from aiwg_omp.doctor.findings import Finding
from aiwg_omp.doctor.probe import DEFAULTS, Answer
from aiwg_omp.omp.kinds import AGENT
from aiwg_omp.omp.loader.items import Item
from aiwg_omp.omp.loader.switches import SERVER, disabling_switch
from aiwg_omp.omp.servers import BROWSER_SETTING, is_browser_server


def check_needs(
    environment: Environment,
    answer: Answer | None,
    loaded: Iterable[Item],
    servers: Mapping[str, Mapping[str, Any]],
) -> Iterator[Finding]:
    scope, settings = environment.scope, environment.settings
    in_files = {key: value for key in DEFAULTS if (value := settings.get(key)) is not None}
    values = answer.settings if answer else DEFAULTS | in_files
    # An agent runs at depth 1, and may spawn only below the limit. A negative one is no limit.
    if values[DEPTH_SETTING] in (0, 1):
        for item in loaded:
            if item.kind == AGENT.name and item.parsed.items("spawns"):
                shown = environment.show(item.location)
                yield Finding("setting-needed", shown, f"{DEPTH_SETTING}: 2")
    for path, entry in servers.items():
        name = server_name(scope, path) or ""
        if off := disabling_switch(settings, SERVER, name, scope.name):
            yield Finding("disabled", scope.show(path), environment.show_switch(off))
        elif values[BROWSER_SETTING] and is_browser_server(name, entry):
            yield Finding("setting-needed", scope.show(path), f"{BROWSER_SETTING}: false")
