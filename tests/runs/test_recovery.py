"""Kills and takeovers, in the real OMP."""

import signal

import psutil
import pytest

from tests.runs.owner import DONE, MORE, bash, eventually, hops, processes_of

LONG_CALL = bash("touch began; sleep 300")


def in_a_long_call(me, *options):
    """The run, its supervisor and its OMP, in the middle of a turn."""
    run_id = me.start(*options)
    eventually(lambda: me.project.has("began"))
    run = me.show(run_id)
    supervisor = psutil.Process(run["supervisor"]["pid"])
    (omp,) = (child for child in supervisor.children() if "rpc" in child.cmdline())
    return run, supervisor, omp


@pytest.mark.parametrize("victims", ["omp", "supervisor", "both"])
def test_after_a_kill_the_same_session_goes_on_and_no_turn_counts_twice(owner, victims):
    me = owner([MORE, LONG_CALL, DONE])
    before, supervisor, omp = in_a_long_call(me)
    run_id = before["id"]
    if victims == "both":
        omp.suspend()  # or it would tidy up when its stdin closes
    for process in {"omp": [omp], "supervisor": [supervisor], "both": [supervisor, omp]}[victims]:
        process.kill()
    if victims != "omp":
        interrupted = me.until(run_id, "interrupted")
        assert (interrupted["seconds"], hops(interrupted, "turn")[1]) == (None, None)
        assert "time unavailable" in me.auto("wait", run_id, code=1).out
        me.auto("resume", run_id)

    run = me.auto("wait", run_id, "--json").json
    assert run["session"] == before["session"]
    assert "Not yet" in me.conversation()
    assert [turn["attempts"] for turn in hops(run, "turn")] == [1, 2]
    assert run["cost"] == pytest.approx(3 * 0.0012)
    eventually(lambda: not processes_of(run_id))


def test_a_kill_in_the_first_turn_keeps_the_session_too(owner):
    me = owner([LONG_CALL, DONE])
    before, _, omp = in_a_long_call(me)
    omp.kill()
    run = me.auto("wait", before["id"], "--json").json
    assert (run["turns"], run["session"]) == (1, before["session"])


def test_a_kill_during_the_check_repeats_the_check_and_not_the_turn(scripted, project, home):
    project.write({".gitignore": "began\n"})
    me = scripted("touch work")
    check = "test -e work && { test -e began || { touch began; sleep 300; }; }"
    before, supervisor, _ = in_a_long_call(me, "--verify", check)
    supervisor.kill()
    me.until(before["id"], "interrupted")
    run = me.auto("resume", before["id"], "--wait", "--json").json
    assert (run["verdict"], (home / "prompts").read_text()) == ("verified", "p")
    eventually(lambda: not processes_of(run["id"]))


def test_a_stale_supervisor_neither_dispatches_nor_writes(owner):
    me = owner([MORE, LONG_CALL, DONE, DONE])
    before, stale, _ = in_a_long_call(me)
    stale.send_signal(signal.SIGSTOP)
    try:
        me.until(before["id"], "interrupted")
        me.auto("resume", before["id"], "--wait")
        finished = me.show(before["id"])
    finally:
        stale.send_signal(signal.SIGCONT)
    eventually(lambda: not processes_of(before["id"]))
    assert me.show(before["id"]) == finished
    assert (finished["supervisor"]["generation"], len(me.model.requests)) == (2, 3)


def test_a_lost_session_is_not_replaced_by_an_empty_one(scripted, home):
    me = scripted("true", "touch began; sleep 300")
    before, supervisor, omp = in_a_long_call(me)
    omp.suspend()
    supervisor.kill()
    omp.kill()
    assert me.auto("stop", before["id"], "--json").json["state"] == "stopped"
    eventually(lambda: not processes_of(before["id"]))
    (home / before["session"]["file"]).unlink()
    assert "session file" in me.auto("retry", before["id"], code=1).err
