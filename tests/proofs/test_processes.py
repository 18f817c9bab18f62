"""Real processes: killed, interrupted, and racing each other or an editor."""

import itertools
import random
import signal
import time

import pytest

from aiwg_omp.deploy import apply as applying
from aiwg_omp.receipts.ledger import ledger_of, locked
from tests.support.deployments import (
    CONTEXT,
    EFFORT,
    HELPER,
    JOURNAL,
    PACK,
    actions,
    helper_source,
    start,
    states,
)
from tests.support.folders import Folder, agent, skill


def many_skills(version):
    files = {f"skills/s{n}/SKILL.md": skill(f"s{n}", body=version) for n in range(25)}
    return files | {f"skills/s{n}/{version}/notes.md": version for n in range(25)}


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored


def run_until(project, command, stop, delay):
    """Send `stop` when the journal is `delay` seconds old. Returns how long the journal lived."""
    process = start(project, *command, preexec_fn=hear_ctrl_c)
    while process.poll() is None and not project.has(JOURNAL):
        time.sleep(0.0005)
    began = time.monotonic()
    while process.poll() is None and time.monotonic() - began < delay:
        time.sleep(0.0005)
    lived = time.monotonic() - began
    process.send_signal(stop)
    _, err = process.communicate()
    if project.has(JOURNAL) and stop == signal.SIGINT:
        assert (process.returncode, "Traceback" in err) == (130, False), err
    return lived


@pytest.mark.parametrize("story", ["deploy", "refresh", "remove"])
def test_a_run_that_is_stopped_at_a_random_moment_is_finished_or_removed(tmp_path, story):
    versions = [Folder(tmp_path / name).write(many_skills(name)) for name in ("old", "new")]
    library = tmp_path / "library"
    deploy = ["deploy", "omp", "--source", library, "--copy-all"]
    command = {"deploy": deploy, "refresh": ["refresh"], "remove": ["remove", "omp"]}[story]
    numbers, chance = itertools.count(), random.Random(story)

    def prepared():
        project = Folder(tmp_path / str(next(numbers))).write({CONTEXT: "mine\n"})
        for version in versions:
            library.unlink(missing_ok=True)
            library.symlink_to(version)
            if story != "deploy" and version is versions[0]:
                project.aiwg(*deploy)
        return project

    unbroken = prepared()
    duration = run_until(unbroken, command, signal.SIGKILL, delay=60)
    for stop, then in [
        (signal.SIGKILL, command),
        (signal.SIGINT, command),
        (signal.SIGKILL, None),
    ] * EFFORT:
        for attempt in range(1, 20):  # until the signal comes in time
            project = prepared()
            run_until(project, command, stop, chance.uniform(0, duration / attempt))
            caught = project.has(JOURNAL)
            if then:
                project.aiwg(*then)
                assert project.tree() == unbroken.tree()
            else:
                project.write({CONTEXT: "since\n" + project.read(CONTEXT)}).aiwg("remove", "omp")
                assert project.tree() == {".omp": None, CONTEXT: b"since\nmine\n"}
            if caught:
                break
        assert caught


def test_eight_processes_at_once_end_consistent(project, library):
    names = [f"agent-{number}" for number in range(8)]
    library.write({f"agents/{name}.md": agent(name) for name in names})
    deploy = ["deploy", "omp", "--source", library, "--only"]
    for _ in range(EFFORT):
        processes = [start(project, *deploy, name) for name in names]
        results = [(process.communicate()[1], process.returncode) for process in processes]
        assert [code for _, code in results] == [0] * 8, results
        assert project.names(".omp/agents") == names
        project.aiwg("status", "--strict")
        processes = [start(project, "remove", "omp") for _ in names[:3]]
        results = [(process.communicate()[1], process.returncode) for process in processes]
        assert [code for _, code in results] == [0] * 3, results
        assert project.tree() == {}


def test_a_run_says_that_it_waits_and_then_keeps_an_edit_made_meanwhile(project, library):
    project.deploy(library.write(helper_source()))
    library.write(helper_source(first="newer"))
    with locked(ledger_of(str(project / ".omp"))):
        process = start(project, "refresh")
        assert "waiting for another aiwg run" in process.stderr.readline()
        project.write({HELPER: "mine\n"})
    assert f"kept  {HELPER}" in process.communicate()[0]
    assert project.read(HELPER) == "mine\n"


@pytest.fixture
def between_plan_and_apply(project, monkeypatch):
    def write_then(files):
        def late(plan, ledger):
            monkeypatch.setattr(applying, "apply", real)
            project.write(files)
            return real(plan, ledger)

        real = applying.apply
        monkeypatch.setattr(applying, "apply", late)

    return write_then


@pytest.mark.parametrize("command", ["deploy", "refresh", "remove"])
def test_a_file_written_between_plan_and_apply_is_kept(
    project, stocked, between_plan_and_apply, command
):
    if command != "deploy":
        project.deploy(stocked)
    stocked.write(helper_source() | {"skills/pack/SKILL.md": skill("pack", "kernel: true\n", "x")})
    project.write({"CLAUDE.md": "A root file, which the block now imports.\n"})
    mine = dict.fromkeys((HELPER, CONTEXT, f"{PACK}/SKILL.md"), "mine\n")
    between_plan_and_apply(mine)
    words = {"deploy": ["omp", "--source", stocked], "refresh": [], "remove": ["omp"]}[command]
    done = actions(project.aiwg(command, *words, "--json"))
    assert {path: (done[path], project.read(path)) for path in mine} == dict.fromkeys(
        mine, ("keep", "mine\n")
    )
    assert project.has(f"{PACK}/references/list.md") == (command != "deploy")
    if command != "remove":
        assert states(project)[HELPER] in ("blocked", "edited-and-outdated")


def test_a_config_edited_between_plan_and_apply_is_kept(project, stocked, between_plan_and_apply):
    project.deploy(stocked)
    mine = project.read(".omp/aiwg.yml") + "# mine\n"
    between_plan_and_apply({".omp/aiwg.yml": mine})
    assert "changed just now" in project.aiwg("deploy", "omp", "--copy-all", code=1).err
    assert project.read(".omp/aiwg.yml") == mine
