"""Outages, deadlines, messages and the log. Most of these use the real OMP."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from aiwg_omp.runs.record import Record
from aiwg_omp.runs.store import Store
from aiwg_omp.runs.supervisor import supervise
from aiwg_omp.runs.supervisor.outage import is_temporary
from tests.runs.owner import DONE, MORE, bash, eventually, hops
from tests.support.mock_model import Reply

NOTIFY = 'echo "$AIWG_RUN_STATE|$AIWG_RUN_TITLE|$AIWG_RUN_REASON|$AIWG_RUN_REPLY" >> ~/told'


def limited(milliseconds):
    return Reply("Rate limit reached", status=429, headers={"retry-after-ms": milliseconds})


def told(home, count):
    file = home / "told"
    eventually(lambda: file.exists() and file.read_text().count("|") >= 3 * count)
    return file.read_text()


def test_a_429_that_omp_retries_in_silence_is_off_the_turns_clock(owner, home):
    me = owner([limited(7000), DONE])
    run_id = me.start("--turn-timeout", 5, "--notify", NOTIFY, "--title", "$(touch ~/x)")
    run = me.auto("wait", run_id, "--json").json
    assert (run["state"], run["turns"]) == ("completed", 1)
    assert told(home, 2).startswith("waiting-for-provider|$(touch ~/x)|HTTP 429|\ncompleted|")
    assert not (home / "x").exists()


@pytest.mark.parametrize("omp_retries", [False, True])
def test_a_429_is_waited_out_after_omp_gives_up(owner, home, omp_retries):
    settings = {"retry": {"enabled": omp_retries, "maxRetries": 1}}
    me = owner(lambda _: DONE if (home / "up").exists() else limited(10), settings=settings)
    run_id = me.start()
    eventually(lambda: "Rate limit reached" in me.until(run_id, "waiting-for-provider")["reason"])
    assert "at most: " in me.auto("list").out
    (home / "up").touch()
    run = me.auto("wait", run_id, "--json").json
    assert (run["turns"], run["waitsUntil"]) == (1, None)


def test_the_wait_has_a_bound_and_a_pause_ends_it_at_once(owner):
    down = Reply("Down", status=503, headers={"retry-after-ms": 10})
    me = owner(lambda request: DONE if request["model"] == "beta" else down)
    run = me.finish("--max-wait", 1, code=1)
    assert run["reason"].startswith("the provider was not available for 1 s: ")
    run_id = me.auto("retry", run["id"], "--max-wait", 600, "--turn-cap", 1).out.strip()
    me.until(run_id, "waiting-for-provider")
    me.auto("pause", run_id)
    me.until(run_id, "paused")
    me.auto("handoff", run_id, "--model", "mock/beta")
    me.auto("resume", run_id, "--wait")


@pytest.mark.parametrize(
    ("status", "text", "waits"),
    [
        (None, "Unable to connect", True),
        (529, "Overloaded", True),
        (429, "insufficient_quota", False),
        (400, "The field timeout is unknown", False),
        (None, "No API key", False),
    ],
)
def test_only_what_time_can_cure_is_waited_for(status, text, waits):
    message = {"stopReason": "error", "errorStatus": status, "errorMessage": text}
    assert is_temporary(message) == waits


def test_a_turn_that_times_out_with_progress_is_followed_by_another(owner):
    me = owner([bash("touch work; sleep 300"), DONE])
    run = me.finish("--verify", "ls | grep work", "--turn-timeout", 5)
    assert [turn["status"] for turn in hops(run, "turn")] == ["timed_out", "answered"]
    assert [check["outcome"] for check in hops(run, "verification")] == ["passed", "passed"]
    assert "cancelled after 5 seconds" in me.conversation()


def test_a_stall_is_three_turns_in_a_row(scripted):
    run = scripted("true", "true", "touch a", "true", "true", "true", "true").finish(code=1)
    assert (run["state"], run["turns"]) == ("stalled", 6)


def test_a_blocked_model_gets_an_answer_and_another_model(owner, home):
    me = owner([Reply("Which database?\nSTATUS: blocked"), DONE])
    result = me.auto("start", "x", "--wait", "--notify", NOTIFY, code=1)
    run_id = result.out.split()[0]
    assert f"retry {run_id} --message" in result.out
    assert "|Which database?" in told(home, 1)
    assert "keeps mock/alpha" in me.auto("retry", run_id, "--model", "mock/bta", code=1).err
    me.auto("retry", run_id, "--message", "Use staging", "--model", "mock/beta", "--wait")
    assert me.model.requests[-1]["model"] == "beta"
    assert "Use staging" in str(me.model.requests[-1]["messages"][-1])


def test_say_reaches_a_live_turn_and_the_log_follows_it(owner, project, home):
    work = bash("touch began; until test -e go; do sleep 0.1; done; sleep 0.5; echo whole")
    # The log has the message before OMP does, so the model works on until it has read it.
    me = owner(lambda request: DONE if "/exit is not meant" in str(request) else work)
    run_id = me.start()
    command = [sys.executable, "-m", "aiwg_omp", "auto", "log", run_id, "-f"]
    with subprocess.Popen(command, env=me.env, stdout=subprocess.PIPE, text=True) as log:
        assert "turn     1, with mock/alpha" in log.stdout.readline()
        assert "tool     bash touch began" in log.stdout.readline()
        me.auto("say", run_id, "/exit is not meant")
        assert "owner    /exit is not meant" in log.stdout.readline()
        project.write({"go": ""})
        assert "reply    All set." in log.stdout.read()
    run = me.auto("wait", run_id, "--json").json
    assert (run["turns"], run["messages"][0]["turn"]) == (1, 1)
    assert me.conversation().count("/exit is not meant") == 1
    assert "Backgrounded" not in me.conversation()


def test_a_message_that_comes_during_the_last_check_gets_a_turn(scripted, project, home):
    me = scripted("touch work")
    check = "ls | grep work && touch ~/checking && until test -e ~/go; do sleep 0.1; done"
    run_id = me.start("--verify", check)
    eventually((home / "checking").exists)
    me.auto("say", run_id, "One more thing")
    (home / "go").touch()
    assert "One more thing" in hops(me.auto("wait", run_id, "--json").json, "turn")[1]["prompt"]


def test_the_objective_may_be_a_deployed_prompt(owner, project, library):
    project.deploy(
        library.write({"commands/fix-bug.md": "Repair $ARGUMENTS, and keep {{this}}.\n"})
    )
    me = owner([MORE, DONE])
    assert "did you mean /fix-bug" in me.auto("start", "/fix-bgu parse.py", code=1).err
    me.auto("start", "/fix-bug parse.py", "--wait")
    first, second = (request["messages"] for request in me.model.requests)
    for text in (str(first[1:]), str(second[-1])):
        assert "Repair parse.py, and keep {{this}}." in text
        assert "STATUS: done" in text


def test_a_model_without_prices_reads_cost_unknown(owner, home):
    me = owner([DONE])
    models = home / ".omp/agent/models.yml"
    models.write_text(
        models.read_text().replace('"input": 1, "output": 2', '"input": 0, "output": 0')
    )
    result = me.auto("start", "x", "--wait")
    assert "the cost cap of $10 cannot hold" in result.err
    assert "cost unknown" in result.out


def test_a_notify_command_that_fails_is_noted(fake):
    me = fake()
    run_id = me.finish("--notify", "exit 3")["id"]
    assert "status 3" in eventually(lambda: me.show(run_id)["notes"])[0]["text"]


def test_a_full_disk_is_named(fake, tmp_path, monkeypatch):
    me = fake()
    run_id = me.finish()["id"]
    monkeypatch.setenv("TIMES", "0")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with Store(str(tmp_path / "data/runs"), writes=True) as store:
        supervise(Record(store, run_id, 1))
    assert me.show(run_id)["reason"] == f"the disk that holds {me.project} is full"
