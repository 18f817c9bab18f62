import json
import re
import subprocess
from pathlib import Path

import pytest

import aiwg_omp
from tests.bridge.hook_steps import hook

MANUAL = Path(__file__).parents[2] / "docs" / "bridge.md"
TOOL_IN_CONTEXT = """\
import { registerAiwgTool } from "./aiwg-bridge.ts";
declare const pi: import("@oh-my-pi/pi-coding-agent").ExtensionAPI;
"""
WRONG = """\
import type { ExtensionAPI } from "@oh-my-pi/pi-coding-agent";
import { registerAiwgHandler, registerAiwgTool } from "./aiwg-bridge.ts";
export default function (pi: ExtensionAPI) {
  registerAiwgHandler(pi, "tool_call", event => ({ block: event.toolName === "bash" }));
  registerAiwgHandler(pi, "tool_call", () => ({ block: "yes" })); // wrong
  registerAiwgHandler(pi, "agent_end", event => void event.toolName); // wrong
  registerAiwgHandler(pi, "permission_request", () => {}); // wrong
  const parameters = pi.arktype({ word: "string" });
  const execute = async () => ({ content: [] });
  const tool = { name: "t", label: "T", description: "", parameters, execute };
  registerAiwgTool(pi, tool, input => input.word !== "", result => result.content.length > 0);
  registerAiwgTool(pi, tool, input => input.verb !== "", () => true); // wrong
}
"""


def test_the_typescript_fits_omps_types_and_wrong_use_does_not(
    omp, project, extensions, guard, hooks
):
    if omp.major < 19:
        pytest.skip("written for the types of OMP 19; test_omps_lists.py has what 18 lacks")
    hooks(hook("Stop", "true"), hook("PreToolUse", "sh", args=("a",), timeout=1.0, agent="sql"))
    guard(alwaysDeny={"bash": "git push"})
    (extensions / "wrong.ts").write_text(WRONG)
    policy, tool = re.findall(r"```ts\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (extensions / "policy.ts").write_text(policy)
    (extensions / "tool.ts").write_text(TOOL_IN_CONTEXT + tool)
    types = omp.modules / "@oh-my-pi" / "pi-coding-agent" / "dist" / "types" / "index.d.ts"
    options = {
        "strict": True,
        "noUncheckedIndexedAccess": True,
        "noUnusedLocals": True,
        "noEmit": True,
        "skipLibCheck": True,
        "allowImportingTsExtensions": True,
        "target": "esnext",
        "module": "preserve",
        "types": ["bun"],
        "typeRoots": [str(omp.modules / "@types")],
        "paths": {"@oh-my-pi/pi-coding-agent": [str(types)]},
    }
    include = [f"{extensions}/*.ts", f"{aiwg_omp.__path__[0]}/**/*.ts"]
    config = {"compilerOptions": options, "include": include}
    (project / "tsconfig.json").write_text(json.dumps(config))

    tsc = [omp.bun, omp.modules / "typescript" / "lib" / "tsc.js", "--pretty", "false"]
    with omp.offline() as offline:
        done = subprocess.run(tsc, cwd=project, env=offline.env, capture_output=True, text=True)

    errors = set(re.findall(r"([\w.-]+)\((\d+),\d+\): error", done.stdout))
    lines = enumerate(WRONG.splitlines(), 1)
    wrong = {("wrong.ts", str(number)) for number, line in lines if line.endswith("// wrong")}
    assert errors == wrong, done.stdout + done.stderr
