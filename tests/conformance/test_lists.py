"""Each list that we keep about OMP, compared with the installed OMP.

When a new release of OMP fails one of these, the failure names what it changed.
"""

import json
import subprocess
from pathlib import Path

from aiwg_omp.build.own_project import FOUND_BY_OMP
from aiwg_omp.omp import header_keys, names, servers
from aiwg_omp.sources.dialects import OWN_FOLDERS
from tests.support.folders import agent

# By list: ours, what only an older OMP has, and what we leave out on purpose.
LISTS = {
    "tools": (names.TOOLS, {"hub"}, set()),
    "commands": (
        names.COMMANDS - {"aiwg-bridge-status", "autoresearch"},  # extensions register these
        {"drop", "reload-plugins"},
        set(),
    ),
    "agents": (names.BUNDLED_AGENTS, set(), set()),
    "roles": (header_keys.MODEL_ROLES, set(), set()),
    "agentKeys": (header_keys.HEADER_KEYS["agent"], set(), {"output", "thinking"}),
    "ruleKeys": (header_keys.HEADER_KEYS["rule"], set(), set()),
    "skillKeys": (
        header_keys.HEADER_KEYS["skill"].keys() - {"enabled"},  # read before the header is typed
        set(),
        {"name", "disableModelInvocation", "globs", "alwaysApply"},
    ),
    "serverKeys": (servers.SERVER_KEYS, set(), set()),
    "browserNames": (servers.BROWSER_NAMES, set(), set()),
    "browserSigns": ((*servers.BROWSER_PACKAGES, *servers.BROWSER_HOSTS), set(), set()),
}


def test_our_lists_are_those_of_omp(omp, project):
    script = Path(__file__).with_name("omp_lists.ts")
    with omp.offline() as offline:
        command = [omp.bun, script, omp.modules]
        done = subprocess.run(
            command, cwd=project, env=offline.env, capture_output=True, timeout=120
        )
    assert done.returncode == 0, done.stderr.decode()
    theirs = json.loads(done.stdout)
    assert theirs.keys() == LISTS.keys()
    changes = {}
    for name, (ours, only_older, left_out) in LISTS.items():
        assert theirs[name], f"the script no longer finds OMP's {name}"
        changes[f"new {name}"] = set(theirs[name]) - set(ours) - left_out
        if omp.major >= 19:  # an older OMP lacks the newer entries
            changes[f"{name} that are gone"] = set(ours) - set(theirs[name]) - only_older
    assert {change: items for change, items in changes.items() if items} == {}


def test_omp_reads_the_context_files_in_our_order(omp, project):
    ours = [n for n in names.CONTEXT_FILES if omp.major < 19 or n not in names.ONLY_OMP_18_READS]
    others = ["GEMINI.md", ".codex/AGENTS.md", ".opencode/AGENTS.md", ".cursor/AGENTS.md"]
    project.write({name: f"<{name}>" for name in (*names.CONTEXT_FILES, *others)}).commit()
    loaded = omp.probe(project)
    hidden = [each for each in loaded["shadowed"] if each["kind"] == "context-files"]
    read = [Path(each["path"]) for each in (*loaded["contextFiles"], *hidden)]
    assert [path.relative_to(project).as_posix() for path in read] == ours


def test_omp_loads_by_itself_the_files_that_we_leave_in_place(omp, project):
    endings = {"agent": ".md", "prompt": ".md", "rule": ".instructions.md", "skill": "/SKILL.md"}
    files = {
        f"own{number}": f"{folder}/own{number}{endings[kind]}"
        for number, (folder, kind) in enumerate(OWN_FOLDERS.items())
    }
    project.write({path: agent(name) for name, path in files.items()}).commit()
    loaded = omp.probe(project)
    kinds = ("agents", "prompts", "commands", "rules", "skills")
    found = {each["name"].partition(".")[0] for kind in kinds for each in loaded[kind]}
    theirs = {path for name, path in files.items() if name in found}
    ours = set(filter(FOUND_BY_OMP.fullmatch, files.values()))
    assert ours <= theirs
    if omp.major >= 19:  # OMP 18 reads more, and there our copy takes the original's place
        assert ours == theirs
