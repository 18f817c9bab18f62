import json
import time

import psutil
import pytest

from tests.doctor.examining import doctor, edit
from tests.support.folders import Folder, skill

EXTENSIONS = ".omp/extensions"


def is_running(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_starter_is_healthy_without_any_model_or_credentials(project, home, offline):
    project.deploy("starter", "--policy", "guard")
    (home / ".omp/agent/models.yml").unlink()

    assert doctor(project) == {}
    report = project.aiwg("doctor", "--live", "--json").json
    assert report["findings"] == []
    assert report["live"]["loaded"] == {
        "agent": len(project.names(".omp/agents")),
        "prompt": len(project.names(".omp/prompts")),
        "rule": len(project.names(".omp/rules")),
        "skill": len(project.names(".agents/skills")),
        "extension": 2,
        "context file": 3,
    }


def test_the_whole_corpus_is_healthy_fits_a_screen_and_costs_what_we_say(
    project, corpora, omp, offline
):
    def request_bytes():
        request = omp.run(project, "hello", []).requests[0]
        texts = [request["messages"][0]["content"]]
        texts += [tool["function"]["description"] for tool in request["tools"]]
        return len("".join(texts).encode())

    project.write({".omp/config.yml": "task: {maxRecursionDepth: 2}"}).commit()
    bare = request_bytes()
    project.deploy(corpora / "aiwg", "--copy-all", "--on-collision", "prefix")

    assert doctor(project) == doctor(project, "--live") == {}
    costs = project.aiwg("doctor", "--json").json["cost"]
    estimated = 4 * sum(kind["tokens"] for kind in costs.values())
    assert estimated == pytest.approx(request_bytes() - bare, rel=0.1)

    project.write({".gitignore": "*.md\n", ".omp/config.yml": "skills: {enabled: false}"})
    assert len(project.aiwg("doctor", code=1).out.splitlines()) <= 24


def test_only_a_live_omp_shows_what_fails_at_run_time(project, stocked, offline, tmp_path):
    project.deploy(stocked.write({"commands/taken.md": "Take it\n"}), "--policy", "guard")
    guard = f"{EXTENSIONS}/aiwg-guard.ts"
    project.write({guard: project.read(guard) + 'throw new Error("typo");\n'})
    pid = tmp_path / "pid"
    extension = f"""export default pi => {{
      pi.registerCommand("taken", {{ handler() {{}} }});
      const child = require("node:child_process").spawn("sleep", ["60"], {{ detached: true, stdio: "ignore" }});
      require("node:fs").writeFileSync({json.dumps(str(pid))}, String(child.pid));
    }};"""  # fmt: skip  # noqa: E501
    project.write({f"{EXTENSIONS}/mine.ts": extension})

    assert doctor(project) == {}
    assert not pid.exists()
    assert doctor(project, "--live") == {
        "guard-off": {guard},
        "extension-failed": {guard},
        "shadowed": {".omp/prompts/taken.md"},
    }
    assert not is_running(pid)


def test_a_guard_that_does_not_parse_is_off(project, offline):
    project.deploy("starter", "--policy", "guard")
    edit(project, f"{EXTENSIONS}/aiwg-guard.ts", "export function decide", "export ((( decide")

    report = project.aiwg("doctor", "--live", "--json", code=1).json
    assert report["live"]["loaded"]["extension"] == 1
    assert {(each["code"], each["subject"]) for each in report["findings"]} == {
        ("guard-off", f"{EXTENSIONS}/aiwg-guard.ts"),
        ("extension-failed", f"{EXTENSIONS}/aiwg-guard.ts"),
    }


def test_a_live_omp_calls_no_model_in_the_background(project, library, offline):
    project.deploy(library.write({"skills/a/SKILL.md": skill("a", "kernel: true\n")}))
    wait = 'export default pi => pi.on("session_shutdown", () => Bun.sleep(500))'
    project.write({".omp/config.yml": "modelRoles: {smol: mock/beta}", f"{EXTENSIONS}/w.ts": wait})

    assert doctor(project, "--live") == {}
    assert offline.model.requests == []


def test_any_extension_that_fails_to_load_is_an_error(project, home, offline):
    project.deploy("starter")
    project.write(
        {
            f"{EXTENSIONS}/throws.ts": 'export default () => { throw new Error("no luck") }',
            f"{EXTENSIONS}/fine.ts": "export default () => {}",
            ".omp/hooks/pre/typo.ts": "export ((( default",
        }
    )
    Folder(home).write({".omp/agent/extensions/empty.ts": "export const x = 1"})

    findings = project.aiwg("doctor", "--live", "--json", code=1).json["findings"]

    failed = {each["subject"]: each for each in findings if each["code"] == "extension-failed"}
    assert failed.keys() == {
        f"{EXTENSIONS}/throws.ts",
        ".omp/hooks/pre/typo.ts",
        "~/.omp/agent/extensions/empty.ts",
    }
    assert failed[f"{EXTENSIONS}/throws.ts"]["detail"] == "no luck"
    assert not any("aiwg restore" in each["fix"] for each in failed.values())


def test_settings_that_stop_omp_stay_where_they_are(project, omp, offline):
    project.deploy("starter")
    project.write({".omp/config.yml": "skills: [\n"})
    assert doctor(project, "--live").keys() == {"settings-damaged", "live-skipped"}

    # Only OMP's parser objects to this one.
    project.write({".omp/config.yml": 'a: "b\nc"\nd: [e,\nf]\ng: "h"#i\n'})
    assert doctor(project, "--live").keys() == {"settings-damaged", "live-skipped"}
    assert omp.run(project, "hello", []).returncode != 0
    assert not project.has(".omp/config.yml")


def test_a_hanging_extension_is_a_finding_in_time(project, offline, tmp_path):
    project.deploy("starter")
    pid = tmp_path / "pid"
    note = f'require("node:fs").writeFileSync({json.dumps(str(pid))}, String(process.pid))'
    hang = f"export default () => new Promise(() => {{ {note}; setInterval(() => 0, 999) }})"
    project.write({f"{EXTENSIONS}/hang.ts": hang})

    start = time.monotonic()
    found = doctor(project, "--live", "--timeout", "8")

    assert found == {"omp-failed": {"OMP did not get ready within 8 s"}}
    assert time.monotonic() - start < 30
    assert not is_running(pid)


@pytest.mark.parametrize(
    ("behaviour", "code", "message"),
    [
        ({"body": "sys.exit('Error: no luck')"}, "not-asked", "status 1 (Error: no luck)"),
        ({"body": "time.sleep(60)"}, "not-asked", "did not answer within 2 s"),
        ({"version": "time.sleep(60)"}, "omp-failed", "did not give its version within 2 s"),
        ({"version": "sys.exit(3)"}, "omp-failed", "gave no version, and exited with status 3"),
    ],
)
def test_a_misbehaving_omp_is_a_finding(project, fake_omp, behaviour, code, message):
    project.deploy("starter")
    fake_omp(**behaviour)

    result = project.aiwg("doctor", "--live", "--timeout", "2", code=1)

    assert f"error[live-skipped]: see {code}" in result.out
    assert message in result.out
