"""What a run tells OMP at its start, compared with what the installed OMP knows."""

import json
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

from aiwg_omp.omp.rpc import client
from aiwg_omp.runs.actions import control
from aiwg_omp.runs.agent import session
from aiwg_omp.runs.agent.model_choice import THINKING_LEVELS
from aiwg_omp.runs.agent.setup import COST_CAP_SETTING

# The settings that a run reads, to name its model and its permissions.
READ = {"modelRoles", "tools.approval", "bash.patterns"}
READ_SINCE_19 = {"modelPreset", "modelPresets", "tools.restrictedFolders"}
GONE_IN_19 = {"async.enabled", "bash.autoBackground.enabled"}
NEW_IN_19 = {"prewalk.auto", "task.crossInstance", "task.workerThreads", COST_CAP_SETTING}
NEW_IN_19 |= READ_SINCE_19


def output_of(omp, project, *command, **env):
    with omp.offline(env=env) as offline:
        return json.loads(
            subprocess.check_output(command, cwd=project, env=offline.env, timeout=90)
        )


def test_omp_takes_each_setting_that_a_run_overrides(omp, project, tmp_path):
    overlay = tmp_path / "overlay.yml"
    run = SimpleNamespace(cost_before=2, max_cost=3, setup={})
    overlay.write_text(json.dumps(session.overlay_for(run)))
    known = output_of(omp, project, omp.bin, "config", "list", "--json", PI_CONFIG_FILES=overlay)
    wanted = session.OVERRIDES | {COST_CAP_SETTING: 5}
    assert {*wanted, *READ, *READ_SINCE_19} - set(known) == (
        GONE_IN_19 if omp.major >= 19 else NEW_IN_19
    )
    wanted = {key: value for key, value in wanted.items() if key in known}
    assert {key: known[key]["value"] for key in wanted} == wanted


def test_omp_knows_each_flag_that_a_run_passes_and_no_other_thinking_level(omp, project):
    code = "".join(
        Path(module.__file__).read_text("utf-8") for module in (client, session, control)
    )
    flags = sorted(set(re.findall(r'"(--[a-z-]+)', code)))
    assert {"--mode", "--resume", "--no-session"} < set(flags)
    source = omp.modules / "@oh-my-pi/pi-coding-agent/src"
    ask = """const { parseArgs } = await import(`${process.env.SOURCE}/cli/args.ts`);
      const { CLI_THINKING_LEVELS } = await import(`${process.env.SOURCE}/${process.env.LEVELS}`);
      const isUnknown = flag => parseArgs([flag, "/value"]).unrecognizedFlags.length > 0;
      const unknown = JSON.parse(process.env.FLAGS).filter(isUnknown);
      console.log(JSON.stringify([unknown, CLI_THINKING_LEVELS]));"""
    env = {"SOURCE": source, "FLAGS": json.dumps([*flags, "--no-such-flag"])}
    env["LEVELS"] = "thinking/cli-levels.ts" if omp.major >= 19 else "cli/thinking-levels.ts"
    unknown, levels = output_of(omp, project, omp.bun, "-e", ask, **env)
    assert unknown == ["--no-such-flag"]
    assert set(levels) ^ set(THINKING_LEVELS) == (set() if omp.major >= 19 else {"persistent"})
