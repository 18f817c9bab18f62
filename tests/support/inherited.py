"""Deployments as AIWG's own `omp` provider leaves them."""

import json
import re
import shlex
import shutil

import pytest

from tests.support.deployments import CONTEXT, END, START, sha256
from tests.support.folders import Folder, agent, skill

BLOCK = f"{START}\n@../WORKSPACE.md\n@../AIWG.md\n{END}"
BRIDGE = ".omp/extensions/aiwg-bridge.ts"
LEAD = ".omp/agents/lead.md"
INDEX = ".omp/rules/RULES-INDEX.md"
SDLC = "agentic/code/frameworks/sdlc-complete"
LEAD_BODY = "# Lead\n\nPlan.\n\nName the risks.\n\nReport back.\n"
SUMMARY = "Plans the tests of a change, and says which of them must pass"
# It has the old signature, and nothing else of AIWG's bridge.
OLD_BRIDGE = """\
const waiting = (globalThis.waiting ??= []);
export const registerAiwgHandler = (event, handler) => waiting.push([event, handler]);
export default pi => pi.on("tool_call", call => waiting.map(([, ask]) => ask(call)).find(Boolean));
"""
SOURCE = {
    f"{SDLC}/agents/lead.md": (
        f"---\nname: The Lead\ndescription: {SUMMARY} before anybody merges\n"
        f"tools: Read, Grep, WebFetch\n---\n{LEAD_BODY}\n"
    ),
    f"{SDLC}/commands/ship.md": "---\ndescription: Ship\n---\nCheck.\n\nTag.\n\nShip ${1}.\n",
    f"{SDLC}/rules/RULES-INDEX.md": "# Rules\n",
    f"{SDLC}/rules/style.md": "# Style\n\nBe brief.\n\nBe kind.\n",
    f"{SDLC}/skills/quickref/SKILL.md": skill("quickref", "kernel: true\n"),
    **{f"{SDLC}/skills/{name}/SKILL.md": skill(name) for name in ("release", "audit", "retire")},
    "agentic/code/frameworks/ops-complete/agents/pager.md": agent("pager"),
    "agentic/code/addons/extras/agents/helper.md": agent("helper"),
}
DEPLOYED = {
    LEAD: (
        f"{SDLC}/agents/lead.md",
        f"---\nname: The Lead\ndescription: {SUMMARY}\n  before anybody merges\n"
        f"spawns: []\ntools:\n  - read\n  - grep\n---\n\n{LEAD_BODY}",
    ),
    ".omp/prompts/ship.md": (
        f"{SDLC}/commands/ship.md",
        "---\ndescription: Ship\n---\n\nCheck.\n\nTag.\n\nShip $1.\n",
    ),
    ".omp/rules/style.md": (
        f"{SDLC}/rules/style.md",
        "---\ndescription: style\n---\n\n# Style\n\nBe brief.\n\nBe kind.\n",
    ),
    INDEX: (f"{SDLC}/rules/RULES-INDEX.md", "---\ndescription: RULES-INDEX\n---\n\n# Rules\n"),
    BRIDGE: ("agentic/code/providers/omp/aiwg-bridge.ts", OLD_BRIDGE),
}


def record(project, path, entry, folder=None):
    folder = folder or path.rpartition("/")[0]
    file = f"{folder}/.aiwg-manifest.json"
    manifest = json.loads(project.read(file)) if project.has(file) else {"managed": {}}
    manifest["managed"][path.removeprefix(f"{folder}/")] = {"provider": "omp", **entry}
    project.write({file: json.dumps(manifest, indent=2) + "\n"})


def provide(project, path, origin, text=None, folder=None):
    """One file with its receipt. Without `text`, it is a copy."""
    text = origin.read_bytes() if text is None else text
    entry = {"hash": f"sha256:{sha256(text)}", "source": str(origin), "version": "1.2.3"}
    record(project.write({path: text}), path, entry, folder)


def provide_block(project):
    entry = {"blockHash": f"sha256:{sha256(BLOCK)}", "source": "omp-bootstrap"}
    record(project, CONTEXT, entry | {"transformation": "managed-block"})
    project.write({CONTEXT: f"{BLOCK}\n"})


def printed_command(text):
    """The arguments of the command that takes a deployment over."""
    return shlex.split(re.search(r"to take it over, run `aiwg(?:-omp)? (.*?)`", text)[1])


@pytest.fixture
def aiwg_root(tmp_path):
    return Folder(tmp_path / "npm" / "aiwg root").write(SOURCE)


@pytest.fixture
def provided(project, aiwg_root):
    """After AIWG's `use sdlc`."""
    for path, (origin, text) in DEPLOYED.items():
        provide(project, path, aiwg_root / origin, text)
    quickref = "skills/quickref/SKILL.md"
    provide(project, f".agents/{quickref}", aiwg_root / f"{SDLC}/{quickref}")
    provide_block(project)
    return project.write(dict.fromkeys(["AIWG.md", "WORKSPACE.md"], "<!-- aiwg-managed -->\n"))


@pytest.fixture
def real_deployment(corpora, tmp_path, home):
    """The source and the project of a run of the real provider. Its profile is in `home`."""
    copy = shutil.copytree(corpora / "aiwg-deployed", tmp_path / "real")
    shutil.copytree(copy / "home", home, dirs_exist_ok=True)
    return Folder(copy / "source"), Folder(copy / "project")
